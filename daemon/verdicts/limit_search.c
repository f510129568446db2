#include "daemon/verdicts/limit_search.h"

#include "daemon/system/times.h"
#include "daemon/verdicts/origin.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* A limit is dropped this long after the next two were due: by then nothing is following it. */
static const int64_t GRACE_NS = 2 * SECOND;

struct found {
	struct origin origin;
	struct margin_least_limit limit;
};

struct limit_search {
	struct spare_process *spare;
	int64_t period_ns;

	/* For one solving thread at a time. */
	int64_t serial;
	struct origin offered;
	bool searching;

	pthread_mutex_t found_lock;
	struct found found, known; /* the second is the event loop's copy */
};

void limit_search_work(struct spare_job *job)
{
	static struct margin_limit_finder *finder;
	char why[MARGIN_DETAIL_SIZE];
	if (job->options_changed || !finder) {
		margin_limit_finder_destroy(finder);
		finder = margin_limit_finder_create(&job->options.solver, why);
	}
	const struct margin_call call = {.cancel = &job->cancel};
	job->limit = finder ? margin_limit_follow(finder, &job->snapshot, &job->verdict, &call,
						  job->limit)
			    : (struct margin_least_limit){.beta_n = NAN};
}

struct limit_search *limit_search_create(struct spare_process *spare, double period_s)
{
	struct limit_search *search = malloc(sizeof *search);
	if (search) {
		*search = (struct limit_search){.spare = spare,
						.period_ns = ns_of_ms(1000 * period_s),
						.found_lock = PTHREAD_MUTEX_INITIALIZER};
	}
	return search;
}

void limit_search_destroy(struct limit_search *search)
{
	free(search);
}

static void set_found(struct limit_search *search, struct found found)
{
	pthread_mutex_lock(&search->found_lock);
	search->found = found;
	pthread_mutex_unlock(&search->found_lock);
	search->searching = false;
}

void limit_search_collect(struct limit_search *search, const struct spare_options *options)
{
	const struct spare_job *job = spare_process_job(search->spare, options);
	if (search->serial != options->serial) {
		search->serial = options->serial;
		search->offered = (struct origin){0};
		set_found(search, (struct found){.limit.beta_n = NAN});
	} else if (job && search->searching) {
		set_found(search, (struct found){search->offered, job->limit});
	}
}

void limit_search_offer(struct limit_search *search, const struct spare_options *options,
			const struct margin_snapshot *snapshot,
			const struct margin_verdict *verdict, const struct snapshot_label *label)
{
	bool has_figures =
		verdict->verdict != MARGIN_UNKNOWN || verdict->reason == MARGIN_REASON_MARGINAL;
	limit_search_collect(search, options);
	struct spare_job *job = spare_process_job(search->spare, options);
	if (!has_figures || !job || search->searching) {
		return;
	}
	struct origin origin = origin_now(label, verdict);
	if (origin.mono_ns < search->offered.mono_ns + search->period_ns &&
	    origin_is_same_plasma(&origin, &search->offered)) {
		return;
	}
	bool follows = origin_is_same_plasma(&search->found.origin, &origin);
	job->limit = follows ? search->found.limit : (struct margin_least_limit){0};
	job->verdict = *verdict;
	search->offered = origin;
	search->searching = true;
	spare_process_give(search->spare, options, snapshot);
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
	bool recent = age_ns < 2 * search->period_ns + GRACE_NS;
	if (recent && origin_is_same_plasma(&known->origin, &now) && !isnan(known->limit.beta_n)) {
		message->beta_n_limit = known->limit.beta_n;
		message->beta_n_limit_error = known->limit.beta_n_error;
		message->beta_n_limit_age_ms = ms_of_ns(age_ns);
	}
}
