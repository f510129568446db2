#include "daemon/verdicts/limit_search.h"

#include "daemon/system/threads.h"
#include "daemon/system/times.h"
#include "protocol/codec/text.h"
#include "solver/snapshot_copy.h"

#include <math.h>
#include <semaphore.h>
#include <stdlib.h>

/* A limit is dropped this long after the next two were due: by then nothing is following it. */
static const int64_t GRACE_NS = 2 * SECOND;

/* Within one discharge, no figure of a fingerprint changes by this share from slice to slice. */
static const double ALIKE_WITHIN = 0.15;

/* Tells unrelated plasmas apart when their snapshots carry no shot number. */
struct fingerprint {
	double ip_a, q95, li, axis_r_m;
};

/* Where a limit comes from. */
struct origin {
	struct snapshot_label label;
	struct fingerprint plasma;
	int64_t mono_ns;
};

struct found {
	struct origin origin;
	struct margin_least_limit limit;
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
	struct origin offered;
	struct margin_verdict verdict;
	struct margin_snapshot snapshot;
	double storage[SNAPSHOT_VALUES_MAX];

	pthread_mutex_t found_lock;
	struct found found, known; /* the second is the event loop's copy */
};

static struct fingerprint fingerprint_of(const struct margin_equilibrium *plasma)
{
	return (struct fingerprint){plasma->ip_a, plasma->q95, plasma->li, plasma->axis_r_m};
}

static bool alike(double a, double b)
{
	return fabs(a - b) <= ALIKE_WITHIN * fabs(a);
}

static bool same_plasma(const struct origin *a, const struct origin *b)
{
	return a->label.shot == b->label.shot && a->label.replayed == b->label.replayed &&
	       alike(a->plasma.ip_a, b->plasma.ip_a) && alike(a->plasma.q95, b->plasma.q95) &&
	       alike(a->plasma.li, b->plasma.li) && alike(a->plasma.axis_r_m, b->plasma.axis_r_m);
}

static void find_limit(struct limit_search *search)
{
	struct margin_least_limit last = {0};
	if (same_plasma(&search->found.origin, &search->offered)) {
		last = search->found.limit;
	}
	pthread_mutex_lock(&search->finder_lock);
	struct margin_least_limit limit =
		margin_limit_follow(search->finder, &search->snapshot, &search->verdict,
				    &(struct margin_call){.cancel = &search->cancel}, last);
	pthread_mutex_unlock(&search->finder_lock);

	pthread_mutex_lock(&search->found_lock);
	search->found = (struct found){search->offered, limit};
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
	/* A resolution that was chosen for a cluster or a GPU would never finish here. */
	options.elements = options.order = options.harmonics = 0;
	options.preconditioner = MARGIN_PRECONDITIONER_LU;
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
			const struct margin_verdict *verdict, const struct snapshot_label *label)
{
	bool has_figures =
		verdict->verdict != MARGIN_UNKNOWN || verdict->reason == MARGIN_REASON_MARGINAL;
	if (!has_figures || atomic_load(&search->searching)) {
		return;
	}
	struct origin origin = {*label, fingerprint_of(&verdict->equilibrium), clock_mono_ns()};
	if (origin.mono_ns < search->offered.mono_ns + search->period_ns &&
	    same_plasma(&origin, &search->offered)) {
		return;
	}
	search->offered = origin;
	search->verdict = *verdict;
	search->snapshot = margin_snapshot_copy(snapshot, search->storage);
	atomic_store(&search->searching, true);
	sem_post(&search->woken);
}

void limit_search_annotate(struct limit_search *search, struct verdict_message *message)
{
	if (pthread_mutex_trylock(&search->found_lock) == 0) {
		search->known = search->found;
		pthread_mutex_unlock(&search->found_lock);
	}
	const struct found *known = &search->known;
	struct origin now = {message->label, fingerprint_of(&message->result.equilibrium),
			     clock_mono_ns()};
	int64_t age_ns = now.mono_ns - known->origin.mono_ns;
	bool recent = known->origin.mono_ns > atomic_load(&search->replaced_mono_ns) &&
		      age_ns < 2 * search->period_ns + GRACE_NS;
	if (recent && same_plasma(&known->origin, &now) && !isnan(known->limit.beta_n)) {
		message->beta_n_limit = known->limit.beta_n;
		message->beta_n_limit_error = known->limit.beta_n_error;
		message->beta_n_limit_age_ms = ms_of_ns(age_ns);
	}
}
