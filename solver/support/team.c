#include "solver/support/team.h"

#include "solver/options.h"
#include "solver/support/clock.h"
#include "solver/support/numeric.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Waking a sleeping core takes as long as a small stage, so a waiting thread first stays awake for
 * longer than the serial gaps of a solve. */
enum { SPIN_NS = 400000 };

/* A counter that threads can wait on. */
struct event {
	_Alignas(64) atomic_int count;
	atomic_int sleepers;
};

/* Tasks first to end - 1, in one word so that it changes atomically. */
struct run {
	_Alignas(8) int first;
	int end;
};

struct member {
	_Alignas(64) _Atomic struct run unclaimed;
	struct team *team;
	int index;
	pthread_t thread;
};

/* An errand for the first member that comes. */
struct offer {
	_Alignas(64) _Atomic(team_errand *) unclaimed;
	void *context;
};

struct team {
	struct event started, finished;
	_Alignas(64) atomic_int unfinished;
	_Alignas(64) team_task *task;
	void *context;
	atomic_int caller_core;
	bool has_core_each;
	atomic_bool stopping;
	int size, threads; /* fewer threads only if some could not be started */

	struct offer loan, aside;
	int asides_before;
	struct event asides_done;

	struct member members[MARGIN_THREADS_MAX];
};

static void event_raise(struct event *event)
{
	atomic_fetch_add(&event->count, 1);
	if (atomic_load(&event->sleepers)) {
		syscall(SYS_futex, &event->count, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
	}
}

static void event_wait(struct event *event, int seen)
{
	int64_t sleep_at = clock_mono_ns() + SPIN_NS;
	while (atomic_load(&event->count) == seen) {
		if (clock_mono_ns() < sleep_at) {
			/* The thread that we wait for may be queued on this very core. */
			sched_yield();
			continue;
		}
		atomic_fetch_add(&event->sleepers, 1);
		syscall(SYS_futex, &event->count, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
		atomic_fetch_sub(&event->sleepers, 1);
	}
}

/* Tasks are claimed one by one, so a member that the system holds up delays only its own task.
 * Returns whether that was the last of all the work. */
static bool work_off(struct team *team, struct member *owner, bool from_end, int member)
{
	int done = 0;
	struct run left = atomic_load(&owner->unclaimed);
	while (left.first < left.end) {
		struct run rest = {left.first + !from_end, left.end - from_end};
		if (atomic_compare_exchange_weak(&owner->unclaimed, &left, rest)) {
			team->task(team->context, from_end ? rest.end : left.first, member);
			done++;
			left = atomic_load(&owner->unclaimed);
		}
	}
	bool was_last = done > 0 && atomic_fetch_sub(&team->unfinished, done) == done;
	if (was_last) {
		event_raise(&team->finished);
	}
	return was_last;
}

/* Members 0 and 1 work towards each other, as do 2 and 3, and help each other first. So the tasks
 * that one takes stay together, however uneven their cost. */
static void work(struct team *team, int member)
{
	int size = team->size, way = member % 2 ? -1 : 1;
	for (int step = 0; step < size; step++) {
		int owner = (member + way * step + size) % size;
		bool from_end = (owner % 2 == 1) == (owner == member);
		if (work_off(team, &team->members[owner], from_end, member)) {
			return;
		}
	}
}

static void offer_make(struct offer *offer, team_errand *errand, void *context)
{
	offer->context = context;
	atomic_store(&offer->unclaimed, errand);
}

/* Runs its errand. False if there was none to claim. */
static bool offer_take(struct offer *offer)
{
	team_errand *errand = atomic_load(&offer->unclaimed);
	bool claimed = errand && atomic_compare_exchange_strong(&offer->unclaimed, &errand, NULL);
	if (claimed) {
		errand(offer->context);
	}
	return claimed;
}

static void work_aside(struct team *team)
{
	if (offer_take(&team->aside)) {
		event_raise(&team->asides_done);
	}
}

/* While any other thread runs, however briefly, Linux may wake a worker on the caller's own core,
 * and leave it there for many solves. Forbidding that core for a moment moves it. */
static void leave_callers_core(const struct team *team)
{
	int core = sched_getcpu();
	cpu_set_t usable;
	if (team->has_core_each && core >= 0 && core == atomic_load(&team->caller_core) &&
	    sched_getaffinity(0, sizeof usable, &usable) == 0) {
		cpu_set_t others = usable;
		CPU_CLR(core, &others);
		sched_setaffinity(0, sizeof others, &others);
		sched_setaffinity(0, sizeof usable, &usable);
	}
}

static void *serve(void *argument)
{
	const struct member *member = argument;
	struct team *team = member->team;
	for (;;) {
		int seen = atomic_load(&team->started.count);
		if (atomic_load(&team->stopping)) {
			return NULL;
		}
		leave_callers_core(team);
		offer_take(&team->loan);
		work_aside(team);
		work(team, member->index);
		event_wait(&team->started, seen);
	}
}

int team_usable_cores(void)
{
	cpu_set_t cores;
	return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

struct team *team_create(int size)
{
	struct team *team = aligned_alloc(_Alignof(struct team), sizeof *team);
	if (!team) {
		return NULL;
	}
	size = int_min(size > 0 ? size : team_usable_cores(), MARGIN_THREADS_MAX);
	*team = (struct team){.size = size,
			      .threads = 1,
			      .caller_core = -1,
			      .has_core_each = size <= team_usable_cores()};

	/* Signals belong to the program's own threads. */
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	for (; team->threads < size; team->threads++) {
		struct member *member = &team->members[team->threads];
		member->team = team;
		member->index = team->threads;
		if (pthread_create(&member->thread, NULL, serve, member) != 0) {
			break;
		}
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (team->threads < size) {
		team_destroy(team);
		return NULL;
	}
	return team;
}

void team_destroy(struct team *team)
{
	if (!team) {
		return;
	}
	atomic_store(&team->stopping, true);
	event_raise(&team->started);
	for (int i = 1; i < team->threads; i++) {
		pthread_join(team->members[i].thread, NULL);
	}
	free(team);
}

int team_size(const struct team *team)
{
	return team ? team->size : 1;
}

static void start_workers(struct team *team)
{
	atomic_store(&team->caller_core, sched_getcpu());
	event_raise(&team->started);
}

void team_rouse(struct team *team)
{
	if (team_size(team) > 1) {
		start_workers(team);
		sched_yield(); /* to a worker that has woken on this core, so that it can leave */
	}
}

void team_run(struct team *team, int count, team_task *task, void *context)
{
	if (team_size(team) == 1 || count <= 1) {
		for (int i = 0; i < count; i++) {
			task(context, i, 0);
		}
		return;
	}
	int seen = atomic_load(&team->finished.count);
	team->task = task;
	team->context = context;
	atomic_store(&team->unfinished, count);
	for (int member = 0, first = 0; member < team->size; member++) {
		int end = (int)(((int64_t)count * (member + 1) + team->size - 1) / team->size);
		atomic_store_explicit(&team->members[member].unclaimed, ((struct run){first, end}),
				      memory_order_release);
		first = end;
	}
	start_workers(team);
	work(team, 0);
	event_wait(&team->finished, seen);
}

void team_begin_aside(struct team *team, team_errand *errand, void *context)
{
	team->asides_before = atomic_load(&team->asides_done.count);
	offer_make(&team->aside, errand, context);
	start_workers(team);
}

void team_end_aside(struct team *team)
{
	work_aside(team);
	event_wait(&team->asides_done, team->asides_before);
}

void team_lend(struct team *team, team_errand *errand, void *context)
{
	offer_make(&team->loan, errand, context);
	event_raise(&team->started);
}

struct timed_run {
	team_task *task;
	void *context;
	const struct deadline *deadline;
	atomic_bool late;
};

static void run_unless_late(void *context, int task, int member)
{
	struct timed_run *run = context;
	if (deadline_passed(run->deadline)) {
		atomic_store(&run->late, true);
	} else {
		run->task(run->context, task, member);
	}
}

bool team_run_until(struct team *team, int count, team_task *task, void *context,
		    const struct deadline *deadline)
{
	struct timed_run run = {.task = task, .context = context, .deadline = deadline};
	team_run(team, count, run_unless_late, &run);
	return !atomic_load(&run.late);
}
