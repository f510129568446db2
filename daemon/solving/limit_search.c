#include "daemon/solving/limit_search.h"

#include "daemon/system/threads.h"
#include "daemon/system/times.h"
#include "protocol/codec/text.h"
#include "protocol/snapshot_message.h"

#include <math.h>
#include <semaphore.h>
#include <stdlib.h>

struct found {
	double beta_n_limit;
	int64_t shot, offered_mono_ns;
};

struct limit_search {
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

static void find_limit(struct limit_search *search)
{
	char why[MARGIN_DETAIL_SIZE];
	struct snapshot_message snapshot;
	struct margin_limits limits;
	if (!snapshot_message_decode(search->offered, search->size, search->storage, &snapshot,
				     why)) {
		return;
	}
	pthread_mutex_lock(&search->finder_lock);
	margin_limit_find(search->finder, &snapshot.equilibrium,
			  &(struct margin_call){.cancel = &search->cancel}, &limits);
	pthread_mutex_unlock(&search->finder_lock);

	pthread_mutex_lock(&search->found_lock);
	search->found = (struct found){limits.reason ? NAN : limits.beta_n_limit,
				       snapshot.label.shot, search->offered_mono_ns};
	pthread_mutex_unlock(&search->found_lock);
}

static void *run(void *argument)
{
	struct limit_search *search = argument;
	thread_take_role(ROLE_SPARE, 0);
	for (;;) {
		while (sem_wait(&search->woken) != 0) {
		}
		if (atomic_load(&search->stopping)) {
			return NULL;
		}
		find_limit(search);
		atomic_store(&search->searching, false);
	}
}

struct margin_limit_finder *limit_search_make_finder(const struct settings *settings,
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

struct limit_search *limit_search_create(const struct settings *settings,
					 char why[MARGIN_DETAIL_SIZE])
{
	struct margin_limit_finder *finder = limit_search_make_finder(settings, why);
	if (!finder) {
		return NULL;
	}
	struct limit_search *search = calloc(1, sizeof *search);
	if (search) {
		search->finder = finder;
		search->period_ns = ns_of_ms(1000 * settings->limit_every_s);
		pthread_mutex_init(&search->finder_lock, NULL);
		pthread_mutex_init(&search->found_lock, NULL);
		sem_init(&search->woken, 0, 0);
		if (thread_start(&search->thread, "limit", run, search)) {
			return search;
		}
	}
	text_fail(why, "cannot start the search for the beta limit");
	margin_limit_finder_destroy(finder);
	free(search);
	return NULL;
}

/* On a busy machine a spare thread might never get far enough to see that it is cancelled. */
static void schedule_as(struct limit_search *search, int policy)
{
	pthread_setschedparam(search->thread, policy, &(struct sched_param){0});
}

void limit_search_destroy(struct limit_search *search)
{
	if (!search) {
		return;
	}
	atomic_store(&search->stopping, true);
	atomic_store(&search->cancel, true);
	schedule_as(search, SCHED_BATCH);
	sem_post(&search->woken);
	if (thread_join_within(search->thread, 2 * SECOND)) {
		margin_limit_finder_destroy(search->finder);
		free(search);
	}
}

void limit_search_replace_finder(struct limit_search *search, struct margin_limit_finder *finder)
{
	atomic_store(&search->cancel, true);
	schedule_as(search, SCHED_BATCH);
	pthread_mutex_lock(&search->finder_lock);
	schedule_as(search, SCHED_IDLE);
	margin_limit_finder_destroy(search->finder);
	search->finder = finder;
	atomic_store(&search->replaced_mono_ns, clock_mono_ns());
	atomic_store(&search->cancel, false);
	pthread_mutex_unlock(&search->finder_lock);
}

void limit_search_offer(struct limit_search *search, const struct margin_snapshot *snapshot,
			int64_t shot)
{
	int64_t now = clock_mono_ns();
	if (atomic_load(&search->searching) ||
	    (search->offered_mono_ns && now < search->offered_mono_ns + search->period_ns)) {
		return;
	}
	struct snapshot_message message = {.label.shot = shot, .equilibrium = *snapshot};
	struct wire_buffer copy = {.bytes = search->offered, .capacity = sizeof search->offered};
	if (snapshot_message_encode(&message, &copy)) {
		search->size = copy.size;
		search->offered_mono_ns = now;
		atomic_store(&search->searching, true);
		sem_post(&search->woken);
	}
}

void limit_search_annotate(struct limit_search *search, struct verdict_message *message)
{
	if (pthread_mutex_trylock(&search->found_lock) == 0) {
		search->known = search->found;
		pthread_mutex_unlock(&search->found_lock);
	}
	const struct found *known = &search->known;
	bool recent = known->offered_mono_ns > atomic_load(&search->replaced_mono_ns) &&
		      clock_mono_ns() < known->offered_mono_ns + 2 * search->period_ns + 2 * SECOND;
	if (recent && known->shot == message->label.shot && !isnan(known->beta_n_limit)) {
		message->beta_n_limit = known->beta_n_limit;
		message->beta_n_limit_age_ms = ms_of_ns(clock_mono_ns() - known->offered_mono_ns);
	}
}
