#include "daemon/verdicts/limit_search.h"

#include "daemon/system/spare_thread.h"
#include "daemon/system/times.h"
#include "daemon/verdicts/origin.h"
#include "protocol/codec/text.h"
#include "solver/snapshot_copy.h"

#include <math.h>
#include <stdlib.h>

/* A limit is dropped this long after the next two were due: by then nothing is following it. */
static const int64_t GRACE_NS = 2 * SECOND;

struct found {
	struct origin origin;
	struct margin_least_limit limit;
};

struct limit_search {
	struct spare_thread spare;
	int64_t period_ns;
	_Atomic int64_t replaced_mono_ns;

	pthread_mutex_t finder_lock;
	struct margin_limit_finder *finder;

	/* The spare thread's while it is busy. */
	struct origin offered;
	struct margin_verdict verdict;
	struct margin_snapshot snapshot;
	double storage[SNAPSHOT_VALUES_MAX];

	pthread_mutex_t found_lock;
	struct found found, known; /* the second is the event loop's copy */
};

static void find_limit(void *context)
{
	struct limit_search *search = context;
	struct margin_least_limit last = {0};
	if (origin_is_same_plasma(&search->found.origin, &search->offered)) {
		last = search->found.limit;
	}
	pthread_mutex_lock(&search->finder_lock);
	struct margin_least_limit limit =
		margin_limit_follow(search->finder, &search->snapshot, &search->verdict,
				    &(struct margin_call){.cancel = &search->spare.cancel}, last);
	pthread_mutex_unlock(&search->finder_lock);

	pthread_mutex_lock(&search->found_lock);
	search->found = (struct found){search->offered, limit};
	pthread_mutex_unlock(&search->found_lock);
}

struct margin_limit_finder *limit_search_make_finder(const struct settings *settings,
						     char why[MARGIN_DETAIL_SIZE])
{
	struct margin_options options;
	if (!settings_load_solver(settings, &options, why)) {
		return NULL;
	}
	options = margin_options_plain(options);
	options.threads = 1;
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
		if (spare_thread_start(&search->spare, "limit", find_limit, search)) {
			return search;
		}
	}
	text_fail(why, "cannot start the search for the beta limit");
	margin_limit_finder_destroy(finder);
	free(search);
	return NULL;
}

void limit_search_destroy(struct limit_search *search)
{
	if (!search) {
		return;
	}
	if (spare_thread_stop(&search->spare)) {
		margin_limit_finder_destroy(search->finder);
		free(search);
	}
}

void limit_search_replace_finder(struct limit_search *search, struct margin_limit_finder *finder)
{
	spare_thread_interrupt(&search->spare);
	pthread_mutex_lock(&search->finder_lock);
	margin_limit_finder_destroy(search->finder);
	search->finder = finder;
	atomic_store(&search->replaced_mono_ns, clock_mono_ns());
	spare_thread_resume(&search->spare);
	pthread_mutex_unlock(&search->finder_lock);
}

void limit_search_offer(struct limit_search *search, const struct margin_snapshot *snapshot,
			const struct margin_verdict *verdict, const struct snapshot_label *label)
{
	bool has_figures =
		verdict->verdict != MARGIN_UNKNOWN || verdict->reason == MARGIN_REASON_MARGINAL;
	if (!has_figures || atomic_load(&search->spare.busy)) {
		return;
	}
	struct origin origin = origin_now(label, verdict);
	if (origin.mono_ns < search->offered.mono_ns + search->period_ns &&
	    origin_is_same_plasma(&origin, &search->offered)) {
		return;
	}
	search->offered = origin;
	search->verdict = *verdict;
	search->snapshot = margin_snapshot_copy(snapshot, search->storage);
	spare_thread_wake(&search->spare);
}

void limit_search_annotate(struct limit_search *search, struct verdict_message *message)
{
	if (pthread_mutex_trylock(&search->found_lock) == 0) {
		search->known = search->found;
		pthread_mutex_unlock(&search->found_lock);
	}
	const struct found *known = &search->known;
	struct origin now = origin_now(&message->label, &message->result);
	int64_t age_ns = now.mono_ns - known->origin.mono_ns;
	bool recent = known->origin.mono_ns > atomic_load(&search->replaced_mono_ns) &&
		      age_ns < 2 * search->period_ns + GRACE_NS;
	if (recent && origin_is_same_plasma(&known->origin, &now) && !isnan(known->limit.beta_n)) {
		message->beta_n_limit = known->limit.beta_n;
		message->beta_n_limit_error = known->limit.beta_n_error;
		message->beta_n_limit_age_ms = ms_of_ns(age_ns);
	}
}
