#include "solver/limit/limit.h"

#include "solver/limit/bracket.h"
#include "solver/limit/pressure_scan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const size_t ARENA_BYTES = (size_t)256 << 20; /* the largest snapshot's splines and a scan */

/* In beta_N: the range that is searched, and the longest step up. */
static const double BETA_N_FLOOR = 0.05, BETA_N_CEILING = 12, BETA_N_STRIDE = 1.2;

static const double MARGIN_ERROR_USEFUL = 0.1; /* of 1 + |margin|, for finding its root */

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
	struct margin_limits *limits;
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

/* The limit is where the margin crosses zero, so within its error of zero its sign decides. Any
 * other doubt counts against the plasma. */
static struct trial trial_from(const struct margin_mode *mode, double scale)
{
	struct trial trial = {scale, TRIAL_UNRESOLVED, NAN, MARGIN_KIND_NONE};
	double margin = mode->margin;
	bool marginal = mode->reason == MARGIN_REASON_MARGINAL;
	if (mode->verdict == MARGIN_STABLE ||
	    (marginal && margin > 0 && margin <= mode->margin_error)) {
		trial.result = TRIAL_STABLE;
		trial.margin = margin > 0 ? margin : NAN;
	} else if (mode->verdict == MARGIN_UNSTABLE || marginal || margin <= 0) {
		trial.result = TRIAL_UNSTABLE;
		trial.margin = margin <= 0 ? margin : NAN;
		trial.kind = mode->kind || !(margin <= 0) ? mode->kind : MARGIN_KIND_EXTERNAL;
	}
	if (mode->margin_error > MARGIN_ERROR_USEFUL * (1 + fabs(margin))) {
		trial.margin = NAN;
	}
	return trial;
}

/* A rough margin will do: the root moves by its error over its slope, which is steep. */
static bool needs_refinement(const struct margin_mode *mode)
{
	return mode->verdict == MARGIN_UNKNOWN &&
	       (mode->reason != MARGIN_REASON_MARGINAL || mode->margin_error > MARGIN_ERROR_USEFUL);
}

static struct trial try_scale(struct search *search, struct margin_solver *solver, double scale)
{
	search->limits->trials++;
	const struct margin_snapshot *snapshot = pressure_scan_at(search->scan, scale);
	if (!snapshot) {
		return (struct trial){scale, TRIAL_NO_EQUILIBRIUM, NAN, MARGIN_KIND_NONE};
	}
	struct margin_verdict *verdict = &search->finder->trial;
	struct margin_call call = search->call;
	margin_solve(solver, snapshot, &call, verdict);
	if (verdict->mode_count > 0 && needs_refinement(&verdict->modes[0])) {
		call.skip_refinement = false;
		margin_solve(solver, snapshot, &call, verdict);
	}
	struct margin_mode mode = verdict->mode_count ? verdict->modes[0] : margin_mode_blank(0);
	return trial_from(&mode, scale);
}

static void explain(struct margin_limit *limit, struct bracket_step step, double beta_n)
{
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
	} else if (step.outcome == MARGIN_LIMIT_FOUND && step.kind == MARGIN_KIND_NONE) {
		snprintf(text, size, "above this the verdict is marginal, rather than unstable");
	} else if (step.outcome == MARGIN_LIMIT_UNKNOWN) {
		snprintf(text, size, "stability could not be decided at beta_N %.2f",
			 (step.above ? step.above : step.stable)->scale * beta_n);
	}
}

/* `own` is this solver's result for the snapshot itself, or NULL. Unknown if the deadline passes.
 */
static struct margin_limit search_limit(struct search *search, struct margin_solver *solver,
					const struct margin_mode *own)
{
	double beta_n = search->limits->beta_n;
	struct bracket bracket = {.floor = fmin(BETA_N_FLOOR / beta_n, 0.5),
				  .ceiling = BETA_N_CEILING / beta_n,
				  .stride = BETA_N_STRIDE / beta_n};
	if (own && !needs_refinement(own)) {
		bracket.trials[bracket.count++] = trial_from(own, 1);
	}
	struct bracket_step step;
	while (!(step = bracket_next(&bracket)).finished && !deadline_passed(&search->deadline)) {
		bracket.trials[bracket.count++] = try_scale(search, solver, step.scale);
	}
	if (deadline_passed(&search->deadline)) {
		return (struct margin_limit){.beta_n = NAN, .beta_n_stable = NAN};
	}
	struct margin_limit limit = {
		.outcome = step.outcome,
		.beta_n = step.scale * beta_n,
		.beta_n_stable = step.stable ? step.stable->scale * beta_n : NAN,
		.kind = step.kind,
	};
	explain(&limit, step, beta_n);
	return limit;
}

static struct margin_mode_limit search_mode(struct search *search, const struct margin_mode *own)
{
	search->call.only_n = own->n;
	search->call.edge_psi_n = own->edge_psi_n;
	struct margin_solver *walled = search->finder->walled;
	struct margin_limit no_wall =
		search_limit(search, search->finder->open, walled ? NULL : own);
	struct margin_limit limit = walled ? search_limit(search, walled, own) : no_wall;

	/* The search with the wall may land in a window of instability that the other stepped over.
	 */
	return (struct margin_mode_limit){own->n, limit,
					  limit.beta_n < no_wall.beta_n ? limit : no_wall};
}

static double least_limit(const struct margin_limits *limits, bool no_wall)
{
	double least = NAN;
	bool unknown = false;
	for (int i = 0; i < limits->mode_count; i++) {
		const struct margin_limit *limit =
			no_wall ? &limits->modes[i].no_wall : &limits->modes[i].limit;
		least = fmin(least,
			     limit->outcome == MARGIN_LIMIT_ALWAYS_UNSTABLE ? 0 : limit->beta_n);
		unknown |= limit->outcome == MARGIN_LIMIT_UNKNOWN;
	}
	return unknown ? NAN : least;
}

static void give_up(struct margin_limits *limits, enum margin_reason reason, const char *detail)
{
	limits->reason = reason;
	snprintf(limits->detail, sizeof limits->detail, "%s", detail);
}

static void search_modes(struct search *search, const struct margin_verdict *own,
			 struct margin_limits *limits)
{
	limits->mode_count = own->mode_count;
	for (int i = 0; i < own->mode_count; i++) {
		struct margin_mode_limit *mode = &limits->modes[i];
		*mode = search_mode(search, &own->modes[i]);
		if (!mode->limit.outcome || !mode->no_wall.outcome) {
			give_up(limits, MARGIN_REASON_UNRESOLVED,
				mode->limit.outcome ? mode->no_wall.detail : mode->limit.detail);
		}
	}
	limits->beta_n_limit = least_limit(limits, false);
	limits->beta_n_limit_no_wall = least_limit(limits, true);
}

/* The snapshot's own verdict gives its refusal, or its beta_N and each n's edge cut. */
static void find(struct search *search, const struct margin_snapshot *snapshot)
{
	struct margin_limits *limits = search->limits;
	struct margin_verdict *own = &search->finder->own, *scratch = &search->finder->trial;
	margin_solve(search->finder->walled ? search->finder->walled : search->finder->open,
		     snapshot, &search->call, own);
	limits->beta_n = own->equilibrium.beta_n;
	if (own->mode_count == 0 || own->reason == MARGIN_REASON_BAD_INPUT) {
		give_up(limits, own->reason, own->detail);
		return;
	}
	if (!(limits->beta_n > 1e-6)) {
		give_up(limits, MARGIN_REASON_BAD_INPUT, "the plasma has no pressure to scale");
		return;
	}
	struct arena arena = search->finder->arena;
	margin_verdict_clear(scratch);
	search->scan = pressure_scan_begin(snapshot, &search->deadline, &arena, scratch);
	if (!search->scan) {
		give_up(limits, scratch->reason, scratch->detail);
		return;
	}
	search_modes(search, own, limits);
}

void margin_limit_find(struct margin_limit_finder *finder, const struct margin_snapshot *snapshot,
		       const struct margin_call *call, struct margin_limits *limits)
{
	int64_t start_ns = clock_mono_ns();
	const struct deadline deadline = {call ? call->deadline_mono_ns : 0,
					  call ? call->cancel : NULL};
	struct search search = {.finder = finder,
				.limits = limits,
				.deadline = deadline,
				.call = {.deadline_mono_ns = deadline.mono_ns,
					 .cancel = deadline.cancel,
					 .skip_refinement = true}};
	*limits = (struct margin_limits){
		.beta_n_limit = NAN, .beta_n_limit_no_wall = NAN, .has_wall = finder->walled};
	find(&search, snapshot);
	if (limits->reason != MARGIN_REASON_NONE && deadline_passed(&deadline)) {
		give_up(limits, MARGIN_REASON_LATE, "the search was stopped before its end");
	}
	limits->elapsed_ms = (clock_mono_ns() - start_ns) / 1e6;
}
