#include "solver/reconstruction/pushes.h"

#include <pthread.h>

bool pusher_create(struct pusher *pusher, struct arena *arena)
{
	pusher->pushed = ARENA_ARRAY(arena, struct pushed_fit, SKETCHERS_MAX);
	return sketchers_create(pusher->sketchers) && pusher->pushed;
}

void pusher_destroy(struct pusher *pusher)
{
	sketchers_destroy(pusher->sketchers);
}

struct pushing {
	struct pusher *pusher;
	struct best_fit best;
	pthread_mutex_t fit_lock; /* a sixth of a push's work is done in the one fit's memory */
	struct push *const *pushes;
};

static bool push_profiles(struct pushing *pushing, const struct direction *direction, double sigmas,
			  struct fit_solution *pushed)
{
	double push[AMPLITUDES];
	for (int a = 0; a < AMPLITUDES; a++) {
		push[a] = sigmas * direction->amplitudes[a];
	}
	*pushed = *pushing->best.solution;
	pthread_mutex_lock(&pushing->fit_lock);
	enum fit_status status = fit_converge(pushing->best.fit, pushed, SCREEN_AS_BEFORE, push);
	pthread_mutex_unlock(&pushing->fit_lock);
	return status == FIT_CONVERGED;
}

static bool sketch_at(struct pushing *pushing, const struct sketcher *sketcher, struct push *push,
		      double share)
{
	const struct direction *direction = push->direction;
	if (!direction) {
		return sketch_make(sketcher, NULL, push->margins);
	}
	const struct fit *fit = pushing->best.fit;
	struct pushed_fit *pushed = &pushing->pusher->pushed[sketcher->index];
	double sigmas = share * push->sigmas;
	double r_bt_tm = fit->magnetics->r_bt_tm.value * exp(sigmas * direction->log_field);
	bool same_map = direction->log_field != 0;
	const struct fit_solution *solution = same_map ? pushing->best.solution : &pushed->solution;
	return (same_map || push_profiles(pushing, direction, sigmas, &pushed->solution)) &&
	       fit_record(fit, solution, r_bt_tm, &pushed->record) &&
	       sketch_make(sketcher, &pushed->record.snapshot, push->margins);
}

static void make_push(void *context, int task, const struct sketcher *sketcher)
{
	struct pushing *pushing = context;
	struct push *push = pushing->pushes[task];
	if (sketch_at(pushing, sketcher, push, 1)) {
		push->share = 1;
	} else if (push->direction && sketch_at(pushing, sketcher, push, 0.5)) {
		push->share = 0.5;
	}
}

void pushes_make(struct pusher *pusher, struct best_fit best, struct push *const *pushes, int count)
{
	for (int k = 0; k < count; k++) {
		pushes[k]->share = NAN;
	}
	struct pushing pushing = {pusher, best, PTHREAD_MUTEX_INITIALIZER, pushes};
	sketchers_run(pusher->sketchers, best.solver, best.fit->deadline, count, make_push,
		      &pushing);
}
