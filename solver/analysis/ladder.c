#include "solver/analysis/ladder.h"

#include "solver/analysis/history.h"

const struct rung *ladder_result(const struct ladder *ladder)
{
	return ladder->given ? ladder->given : ladder->finest;
}

/* What no resolution will remove, measured on the first rung. */
static bool measure_doubts(struct ladder *ladder, struct analysis *analysis,
			   const struct rung *first)
{
	struct readings_compared readings = rung_readings(analysis, first, analysis->work);
	if (readings.has_implied) {
		enum factor_status status = rung_sketch_implied(analysis, first, &readings.implied);
		ladder->late = status == FACTOR_LATE;
		if (status != FACTOR_DONE) {
			return false;
		}
	}
	struct held_margins held = {first->deciding.margin, first->held_wider.margin};
	ladder->doubts = analysis_doubts(analysis, held, readings);
	return true;
}

static struct rung *plan(struct ladder *ladder, struct analysis *analysis,
			 struct resolution resolution, const struct rung *coarser)
{
	ladder->late = deadline_passed(&analysis->deadline);
	struct rung *rung =
		ladder->late ? NULL : rung_plan(analysis, ladder->n, resolution, coarser);
	ladder->late |= analysis_take_lateness(analysis);
	return rung;
}

/* `rung` is NULL if it could not be planned. */
static bool solve(struct ladder *ladder, struct analysis *analysis, struct rung *rung)
{
	if (!rung) {
		return false;
	}
	rung->doubts = ladder->doubts;
	enum factor_status status = rung_solve(analysis, rung, &ladder->surround, ladder->finest);
	ladder->late = status == FACTOR_LATE;
	return status == FACTOR_DONE;
}

/* The chosen resolution has run its course. A given one is still to come, and is judged by it. */
static void stop_refining(struct ladder *ladder, const struct analysis *analysis)
{
	ladder->judgement.settled = true;
	ladder->finished = !ladder->judged || !resolution_is_given(analysis->options);
}

static void refine(struct ladder *ladder, struct analysis *analysis, struct rung *rung)
{
	if (!solve(ladder, analysis, rung)) {
		if (rung && rung->deciding.exists && !rung->deciding.definite) {
			ladder->judgement = judgement_contradicted(ladder->judgement);
		}
		stop_refining(ladder, analysis);
		return;
	}
	struct refinement refinement = {.fine = rung_estimate(rung),
					.coarse = rung_estimate(ladder->finest),
					.of_coarse = ladder->judged ? &ladder->judgement : NULL,
					.hurried = ladder->level < RESOLUTION_USUAL};
	ladder->judgement = judgement_of_refined(refinement, ladder->doubts);
	ladder->judged = true;
	ladder->finest = rung;
	ladder->level++;
	if (ladder->judgement.settled || analysis->skip_refinement ||
	    ladder->level + 1 == RESOLUTION_LEVELS) {
		history_remember(analysis, ladder->opening[0], rung, ladder->judgement,
				 ladder->doubts);
		stop_refining(ladder, analysis);
	}
}

static void solve_as_given(struct ladder *ladder, struct analysis *analysis)
{
	struct rung *rung =
		plan(ladder, analysis, resolution_as_given(analysis->options, ladder->level),
		     ladder->finest);
	ladder->finished = true;
	if (!solve(ladder, analysis, rung)) {
		ladder->judged = ladder->late && ladder->judgement.verdict == MARGIN_UNSTABLE;
		return;
	}
	ladder->given = rung;
	struct given_resolution pair = {.given = rung_estimate(rung),
					.chosen = rung_estimate(ladder->finest),
					.of_chosen = ladder->judgement};
	ladder->judgement = judgement_of_given(pair, ladder->doubts);
}

bool ladder_plan(struct ladder *ladder, struct analysis *analysis, int n, int level)
{
	*ladder = (struct ladder){.n = n, .level = level};
	struct rung *coarse = plan(ladder, analysis, resolution_of_level(level), NULL);
	ladder->opening[0] = coarse;
	ladder->opening[1] =
		coarse ? plan(ladder, analysis, resolution_of_level(level + 1), coarse) : NULL;
	ladder->finished = !ladder->opening[1];
	return analysis->verdict->reason == MARGIN_REASON_NONE;
}

static void solve_opening(struct ladder *ladder, struct analysis *analysis)
{
	struct rung *coarse = ladder->opening[0], *fine = ladder->opening[1];
	ladder->late = deadline_passed(&analysis->deadline);
	/* One vacuum serves both rungs, so the first is the same with a history as without. */
	ladder->surround.to_come = &fine->layout.mesh;
	bool solved = !ladder->late && solve(ladder, analysis, coarse);
	if (!solved || !(coarse->recall.stands || measure_doubts(ladder, analysis, coarse))) {
		ladder->finished = true;
		return;
	}
	ladder->finest = coarse;
	if (coarse->recall.stands || history_recall(analysis, coarse, &ladder->doubts)) {
		ladder->judgement = coarse->recall.judgement;
		ladder->judged = ladder->finished = true;
	} else {
		refine(ladder, analysis, fine);
	}
}

/* A rung that cannot be finished in time would only hold back the verdict that is there. */
static void refine_if_time_allows(struct ladder *ladder, struct analysis *analysis)
{
	struct rung *rung =
		plan(ladder, analysis, resolution_of_level(ladder->level + 1), ladder->finest);
	if (rung && ANALYSIS_TIME_SAFETY * rung_predict(analysis, rung, true, NULL) >
			    analysis_left_ms(analysis)) {
		ladder->late = true;
		rung = NULL;
	}
	refine(ladder, analysis, rung);
}

bool ladder_climb(struct ladder *ladder, struct analysis *analysis)
{
	if (!ladder->finest) {
		solve_opening(ladder, analysis);
	} else if (ladder->judgement.settled) {
		solve_as_given(ladder, analysis);
	} else {
		refine_if_time_allows(ladder, analysis);
	}
	return analysis->verdict->reason == MARGIN_REASON_NONE;
}

const struct rung *ladder_solve_alone(struct analysis *analysis, int n, int level)
{
	struct ladder ladder = {.n = n};
	struct rung *rung = plan(&ladder, analysis, resolution_of_level(level), NULL);
	return solve(&ladder, analysis, rung) ? rung : NULL;
}
