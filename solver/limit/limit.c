#include "solver/limit/limit.h"

#include "solver/limit/bracket.h"
#include "solver/limit/pressure_scan.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const size_t ARENA_BYTES = (size_t)256 << 20; /* the largest snapshot's splines and a scan */

/* In beta_N: the range that is searched, and the longest step up. */
static const double BETA_N_FLOOR = 0.05, BETA_N_CEILING = 12, BETA_N_STRIDE = 1.2;

static const double BETA_N_LEAST = 1e-6; /* below this there is no pressure to scale */

/* In a stream, a bracket may stay this share of the way to it wide. Half of that is a sixth of the
 * limit's error. */
static const double STREAM_SLACK = 0.1;
static const double STREAM_STRIDE = 0.51; /* of the way: just over half */

struct margin_limit_finder {
	struct margin_solver *open, *walled; /* walled is NULL when there is no wall */
	struct arena arena;
	struct margin_verdict own, trial; /* of the snapshot itself, and the latest on the scan */
};

struct search {
	struct margin_limit_finder *finder;
	struct pressure_scan *scan;
	struct margin_call call;
	struct deadline deadline;
	double beta_n; /* of the snapshot */
	int trials;
};

struct margin_limit_finder *margin_limit_finder_create(const struct margin_options *options,
						       char why[MARGIN_DETAIL_SIZE])
{
	struct margin_limit_finder *finder = calloc(1, sizeof *finder);
	if (!finder || !arena_create(&finder->arena, ARENA_BYTES)) {
		snprintf(why, MARGIN_DETAIL_SIZE, "out of memory");
		free(finder);
		return NULL;
	}
	struct margin_options open = *options;
	open.wall = (struct margin_wall){.kind = MARGIN_WALL_NONE};
	finder->open = margin_solver_create(&open, why);
	bool has_wall = options->wall.kind != MARGIN_WALL_NONE;
	if (!finder->open || (has_wall && !(finder->walled = margin_solver_create(options, why)))) {
		margin_limit_finder_destroy(finder);
		return NULL;
	}
	return finder;
}

void margin_limit_finder_destroy(struct margin_limit_finder *finder)
{
	if (finder) {
		margin_solver_destroy(finder->walled);
		margin_solver_destroy(finder->open);
		arena_destroy(&finder->arena);
		free(finder);
	}
}

static struct trial try_scale(struct search *search, struct margin_solver *solver, double scale)
{
	search->trials++;
	const struct margin_snapshot *snapshot = pressure_scan_at(search->scan, scale);
	struct margin_verdict *verdict = &search->finder->trial;
	if (snapshot) {
		margin_solve(solver, snapshot, &search->call, verdict);
	}
	if (!snapshot || verdict->mode_count == 0) {
		return (struct trial){
			.scale = scale, .result = TRIAL_NO_EQUILIBRIUM, .margin = NAN};
	}
	return trial_from(&verdict->modes[0], scale);
}

static void explain(struct margin_limit *limit, struct bracket_step step, double beta_n)
{
	assert(step.above || step.stable);
	char *text = limit->detail;
	size_t size = sizeof limit->detail;
	if (step.outcome == MARGIN_LIMIT_ALWAYS_UNSTABLE) {
		snprintf(text, size, "not stable at any pressure tried, down to beta_N %.2f%s",
			 step.above->scale * beta_n,
			 limit->kind == MARGIN_KIND_SAWTOOTH ? ": q is below 1 in the core" : "");
	} else if (step.outcome == MARGIN_LIMIT_NONE) {
		snprintf(text, size, "no limit: stable up to beta_N %.2f, %s", limit->beta_n_stable,
			 step.above ? "past which no equilibrium of this shape and q was found"
				    : "where the search ends");
	} else if (step.outcome == MARGIN_LIMIT_UNKNOWN) {
		snprintf(text, size, "stability could not be decided at beta_N %.2f",
			 (step.above ? step.above : step.stable)->scale * beta_n);
	}
}

static struct margin_solver *deciding_solver(const struct margin_limit_finder *finder)
{
	return finder->walled ? finder->walled : finder->open;
}

static struct bracket whole_range(const struct search *search)
{
	return (struct bracket){.floor = fmin(BETA_N_FLOOR / search->beta_n, 0.5),
				.ceiling = BETA_N_CEILING / search->beta_n,
				.stride = BETA_N_STRIDE / search->beta_n};
}

/* `own` is the deciding solver's result for the snapshot itself. Unknown if the deadline passes. */
static struct margin_limit search_limit(struct search *search, struct margin_solver *solver,
					const struct margin_mode *own, struct bracket bracket)
{
	search->call.only_n = own->n;
	if (solver == deciding_solver(search->finder)) {
		bracket.trials[bracket.count++] = trial_from(own, 1);
	}
	struct bracket_step step = bracket_next(&bracket);
	while (!step.finished && !deadline_passed(&search->deadline)) {
		bracket.trials[bracket.count++] = try_scale(search, solver, step.scale);
		step = bracket_next(&bracket);
	}
	if (deadline_passed(&search->deadline)) {
		return (struct margin_limit){
			.beta_n = NAN, .beta_n_stable = NAN, .beta_n_error = NAN};
	}
	struct limit_doubts doubts = {.scale = step.scale,
				      .search_error = step.error,
				      .slope = step.slope,
				      .own_margin_error = own->margin_error};
	struct margin_limit limit = {
		.outcome = step.outcome,
		.beta_n = step.scale * search->beta_n,
		.beta_n_error =
			isnan(step.scale) ? NAN : trial_limit_error(doubts) * search->beta_n,
		.beta_n_stable = step.stable ? step.stable->scale * search->beta_n : NAN,
		.kind = step.kind,
	};
	explain(&limit, step, search->beta_n);
	return limit;
}

static struct margin_mode_limit search_mode(struct search *search, const struct margin_mode *own)
{
	struct margin_limit_finder *finder = search->finder;
	struct margin_limit no_wall = search_limit(search, finder->open, own, whole_range(search));
	struct margin_limit limit = no_wall;
	if (finder->walled) {
		limit = search_limit(search, finder->walled, own, whole_range(search));
	}

	/* The search with the wall may land in an unstable window that the other stepped over. */
	return (struct margin_mode_limit){own->n, limit,
					  limit.beta_n < no_wall.beta_n ? limit : no_wall};
}

/* The least limit of the n so far, and how far all those that are unknown were found stable. */
struct tally {
	struct margin_least_limit least;
	double known_up_to;
};

static const struct tally EMPTY_TALLY = {{.beta_n = NAN, .beta_n_error = NAN}, INFINITY};

static void tally_add(struct tally *tally, int n, const struct margin_limit *limit)
{
	double beta_n = limit->outcome == MARGIN_LIMIT_ALWAYS_UNSTABLE ? 0 : limit->beta_n;
	if (limit->outcome == MARGIN_LIMIT_UNKNOWN) {
		tally->known_up_to = fmin(tally->known_up_to, fmax(limit->beta_n_stable, 0));
	} else if (!isnan(beta_n) && !(tally->least.beta_n <= beta_n)) {
		tally->least = (struct margin_least_limit){beta_n, limit->beta_n_error, n};
	}
}

static struct margin_least_limit tally_least(const struct tally *tally)
{
	return tally->least.beta_n <= tally->known_up_to ? tally->least : EMPTY_TALLY.least;
}

static void give_up(struct margin_limits *limits, enum margin_reason reason, const char *detail)
{
	limits->reason = reason;
	snprintf(limits->detail, sizeof limits->detail, "%s", detail);
}

static void search_modes(struct search *search, const struct margin_verdict *own,
			 struct margin_limits *limits)
{
	struct tally with_wall = EMPTY_TALLY, no_wall = EMPTY_TALLY;
	limits->mode_count = own->mode_count;
	for (int i = 0; i < own->mode_count; i++) {
		struct margin_mode_limit *mode = &limits->modes[i];
		*mode = search_mode(search, &own->modes[i]);
		tally_add(&with_wall, mode->n, &mode->limit);
		tally_add(&no_wall, mode->n, &mode->no_wall);
		if (!mode->limit.outcome || !mode->no_wall.outcome) {
			give_up(limits, MARGIN_REASON_UNRESOLVED,
				mode->limit.outcome ? mode->no_wall.detail : mode->limit.detail);
		}
	}
	limits->beta_n_limit = tally_least(&with_wall).beta_n;
	limits->beta_n_limit_error = tally_least(&with_wall).beta_n_error;
	limits->beta_n_limit_no_wall = tally_least(&no_wall).beta_n;
	limits->beta_n_limit_error_no_wall = tally_least(&no_wall).beta_n_error;
}

static struct search search_for(struct margin_limit_finder *finder, const struct margin_call *call)
{
	struct deadline deadline = {call ? call->deadline_mono_ns : 0, call ? call->cancel : NULL};
	return (struct search){.finder = finder,
			       .deadline = deadline,
			       .call = {.deadline_mono_ns = deadline.mono_ns,
					.cancel = deadline.cancel,
					.skip_refinement = true}};
}

/* The scan goes on borrowing the arena. On failure the finder's trial holds the cause. */
static bool begin_scan(struct search *search, const struct margin_snapshot *snapshot,
		       const struct margin_verdict *own, struct arena *arena)
{
	struct margin_verdict *refusal = &search->finder->trial;
	margin_verdict_clear(refusal);
	search->beta_n = own->equilibrium.beta_n;
	if (own->mode_count == 0 || own->reason == MARGIN_REASON_BAD_INPUT) {
		return margin_verdict_refuse(refusal, own->reason, "%s", own->detail);
	}
	if (!(search->beta_n > BETA_N_LEAST)) {
		return margin_verdict_refuse(refusal, MARGIN_REASON_BAD_INPUT,
					     "the plasma has no pressure to scale");
	}
	search->scan = pressure_scan_begin(snapshot, &search->deadline, arena, refusal);
	return search->scan;
}

void margin_limit_find(struct margin_limit_finder *finder, const struct margin_snapshot *snapshot,
		       const struct margin_call *call, struct margin_limits *limits)
{
	int64_t start_ns = clock_mono_ns();
	struct search search = search_for(finder, call);
	struct arena arena = finder->arena;
	*limits = margin_limits_blank();
	limits->has_wall = finder->walled;

	/* Unlike the trials, the snapshot gets a whole verdict: its error is part of the limit's.
	 */
	struct margin_call whole = search.call;
	whole.skip_refinement = false;
	margin_solve(deciding_solver(finder), snapshot, &whole, &finder->own);
	limits->beta_n = finder->own.equilibrium.beta_n;
	if (begin_scan(&search, snapshot, &finder->own, &arena)) {
		search_modes(&search, &finder->own, limits);
	} else {
		give_up(limits, finder->trial.reason, finder->trial.detail);
	}
	if (limits->reason != MARGIN_REASON_NONE && deadline_passed(&search.deadline)) {
		give_up(limits, MARGIN_REASON_LATE, "the search was stopped before its end");
	}
	limits->trials = search.trials;
	limits->elapsed_ms = (clock_mono_ns() - start_ns) / 1e6;
}

/* Either beta_N may be NaN. A far limit is reached in two steps: whatever they pass over is found
 * when the plasma comes nearer. */
static struct bracket stream_range(const struct search *search, double expected_beta_n,
				   double least_beta_n)
{
	struct bracket bracket = whole_range(search);
	double far_end = fmin(expected_beta_n, least_beta_n) / search->beta_n;
	bracket.ceiling = fmin(bracket.ceiling, least_beta_n / search->beta_n);
	bracket.stride = fmax(bracket.stride, STREAM_STRIDE * (far_end - 1));
	bracket.hint = fmax(expected_beta_n, 0) / search->beta_n;
	bracket.slack = STREAM_SLACK;
	return bracket;
}

/* The n that set the last limit goes first. Each of the others need then only be shown stable as
 * far as the least limit so far. */
struct margin_least_limit margin_limit_follow(struct margin_limit_finder *finder,
					      const struct margin_snapshot *snapshot,
					      const struct margin_verdict *own,
					      const struct margin_call *call,
					      struct margin_least_limit last)
{
	struct search search = search_for(finder, call);
	struct arena arena = finder->arena;
	struct tally tally = EMPTY_TALLY;
	if (!begin_scan(&search, snapshot, own, &arena)) {
		return tally.least;
	}
	int first = 0;
	for (int i = 0; i < own->mode_count; i++) {
		first = own->modes[i].n == last.n ? i : first;
	}
	for (int i = 0; i < own->mode_count && tally.least.beta_n != 0; i++) {
		const struct margin_mode *mode = &own->modes[(first + i) % own->mode_count];
		struct bracket bracket =
			stream_range(&search, i == 0 ? last.beta_n : NAN, tally.least.beta_n);
		struct margin_limit limit =
			search_limit(&search, deciding_solver(finder), mode, bracket);
		tally_add(&tally, mode->n, &limit);
	}
	return tally_least(&tally);
}

struct margin_limits margin_limits_blank(void)
{
	return (struct margin_limits){.beta_n = NAN,
				      .beta_n_limit = NAN,
				      .beta_n_limit_error = NAN,
				      .beta_n_limit_no_wall = NAN,
				      .beta_n_limit_error_no_wall = NAN};
}
