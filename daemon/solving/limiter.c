#include "daemon/solving/limiter.h"

#include "daemon/system/threads.h"
#include "daemon/system/times.h"
#include "protocol/snapshot_message.h"
#include "protocol/text.h"

#include <math.h>
#include <semaphore.h>
#include <stdlib.h>

struct found {
	double beta_n_limit;
	int64_t shot, offered_mono_ns;
};

struct limiter {
	pthread_t thread;
	sem_t woken;
	atomic_bool searching, stopping, cancel;
	int64_t period_ns;
	_Atomic int64_t replaced_mono_ns;

	pthread_mutex_t finder_lock;
	struct margin_limit_finder *finder;

	/* The solving thread's until it sets `searching`, then the searching thread's. */
	int64_t offered_mono_ns;
	size_t size;
	char offered[WIRE_SNAPSHOT_BYTES_MAX];
	double storage[WIRE_SNAPSHOT_BYTES_MAX / sizeof(double)];

	pthread_mutex_t found_lock;
	struct found found, known; /* the second is the event loop's copy */
};

static void search(struct limiter *limiter)
{
	char why[MARGIN_DETAIL_SIZE];
	struct snapshot_message snapshot;
	struct margin_limits limits;
	if (!snapshot_message_decode(limiter->offered, limiter->size, limiter->storage, &snapshot,
				     why)) {
		return;
	}
	pthread_mutex_lock(&limiter->finder_lock);
	margin_limit_find(limiter->finder, &snapshot.equilibrium,
			  &(struct margin_call){.cancel = &limiter->cancel}, &limits);
	pthread_mutex_unlock(&limiter->finder_lock);

	pthread_mutex_lock(&limiter->found_lock);
	limiter->found = (struct found){limits.reason ? NAN : limits.beta_n_limit,
					snapshot.label.shot, limiter->offered_mono_ns};
	pthread_mutex_unlock(&limiter->found_lock);
}

static void *run(void *argument)
{
	struct limiter *limiter = argument;
	thread_take_role(ROLE_SPARE, 0);
	for (;;) {
		while (sem_wait(&limiter->woken) != 0) {
		}
		if (atomic_load(&limiter->stopping)) {
			return NULL;
		}
		search(limiter);
		atomic_store(&limiter->searching, false);
	}
}

struct margin_limit_finder *limiter_make_finder(const struct settings *settings,
						char why[MARGIN_DETAIL_SIZE])
{
	struct margin_options options;
	if (!settings_load_solver(settings, &options, why)) {
		return NULL;
	}
	options.threads = 1;
	options.backend = MARGIN_BACKEND_CPU;
	struct margin_limit_finder *finder = margin_limit_finder_create(&options, why);
	settings_release_solver(&options);
	return finder;
}

struct limiter *limiter_create(const struct settings *settings, char why[MARGIN_DETAIL_SIZE])
{
	struct margin_limit_finder *finder = limiter_make_finder(settings, why);
	if (!finder) {
		return NULL;
	}
	struct limiter *limiter = calloc(1, sizeof *limiter);
	if (limiter) {
		limiter->finder = finder;
		limiter->period_ns = ns_of_ms(1000 * settings->limit_every_s);
		pthread_mutex_init(&limiter->finder_lock, NULL);
		pthread_mutex_init(&limiter->found_lock, NULL);
		sem_init(&limiter->woken, 0, 0);
		if (thread_start(&limiter->thread, "limit", run, limiter)) {
			return limiter;
		}
	}
	text_fail(why, "cannot start the search for the beta limit");
	margin_limit_finder_destroy(finder);
	free(limiter);
	return NULL;
}

/* On a busy machine a spare thread might never get far enough to see that it is cancelled. */
static void schedule_as(struct limiter *limiter, int policy)
{
	pthread_setschedparam(limiter->thread, policy, &(struct sched_param){0});
}

void limiter_destroy(struct limiter *limiter)
{
	if (!limiter) {
		return;
	}
	atomic_store(&limiter->stopping, true);
	atomic_store(&limiter->cancel, true);
	schedule_as(limiter, SCHED_BATCH);
	sem_post(&limiter->woken);
	if (thread_join_within(limiter->thread, 2 * SECOND)) {
		margin_limit_finder_destroy(limiter->finder);
		free(limiter);
	}
}

void limiter_replace_finder(struct limiter *limiter, struct margin_limit_finder *finder)
{
	atomic_store(&limiter->cancel, true);
	schedule_as(limiter, SCHED_BATCH);
	pthread_mutex_lock(&limiter->finder_lock);
	schedule_as(limiter, SCHED_IDLE);
	margin_limit_finder_destroy(limiter->finder);
	limiter->finder = finder;
	atomic_store(&limiter->replaced_mono_ns, clock_mono_ns());
	atomic_store(&limiter->cancel, false);
	pthread_mutex_unlock(&limiter->finder_lock);
}

void limiter_offer(struct limiter *limiter, const struct margin_snapshot *snapshot, int64_t shot)
{
	int64_t now = clock_mono_ns();
	if (atomic_load(&limiter->searching) ||
	    (limiter->offered_mono_ns && now < limiter->offered_mono_ns + limiter->period_ns)) {
		return;
	}
	struct snapshot_message message = {.label.shot = shot, .equilibrium = *snapshot};
	struct wire_buffer copy = {.bytes = limiter->offered, .capacity = sizeof limiter->offered};
	if (snapshot_message_encode(&message, &copy)) {
		limiter->size = copy.size;
		limiter->offered_mono_ns = now;
		atomic_store(&limiter->searching, true);
		sem_post(&limiter->woken);
	}
}

double limiter_latest(struct limiter *limiter, int64_t shot)
{
	if (pthread_mutex_trylock(&limiter->found_lock) == 0) {
		limiter->known = limiter->found;
		pthread_mutex_unlock(&limiter->found_lock);
	}
	const struct found *known = &limiter->known;
	bool recent =
		known->offered_mono_ns > atomic_load(&limiter->replaced_mono_ns) &&
		clock_mono_ns() < known->offered_mono_ns + 2 * limiter->period_ns + 2 * SECOND;
	return recent && known->shot == shot ? known->beta_n_limit : NAN;
}
