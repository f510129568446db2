#include "solver/analysis/ladder.h"

#include "solver/analysis/history.h"
#include "solver/eigen/dense.h"
#include "solver/support/numeric.h"

struct vacuum_problem ladder_vacuum_problem(const struct analysis *analysis,
					    const struct mesh *mesh, struct arena *arena)
{
	int count = VACUUM_EDGE_POINTS;
	double *curve = ARENA_ARRAY(arena, double, 3 * count);
	if (!curve) {
		return (struct vacuum_problem){0};
	}
	surfaces_outline(mesh->surfaces, mesh->rho[mesh->count], count, curve, curve + count,
			 curve + 2 * count);
	struct harmonics edge = mesh_edge_harmonics(mesh);
	return (struct vacuum_problem){.count = count,
				       .r_m = curve,
				       .z_m = curve + count,
				       .nu = curve + 2 * count,
				       .n = mesh->n,
				       .m_low = edge.m_low,
				       .harmonics = edge.count,
				       .wall = &analysis->options->wall,
				       .deadline = analysis->deadline};
}

/* Time that runs out in a step ends this ladder alone, and leaves what has been proved. */
static void take_lateness(struct ladder *ladder, struct margin_verdict *verdict)
{
	if (verdict->reason == MARGIN_REASON_LATE) {
		ladder->late = true;
		verdict->reason = MARGIN_REASON_NONE;
		verdict->detail[0] = '\0';
	}
}

/* Widens the vacuum to cover a mesh, and a second one that is about to be solved. */
static bool cover(struct ladder *ladder, struct analysis *analysis, const struct mesh *mesh,
		  const struct mesh *next)
{
	struct harmonics own = mesh_edge_harmonics(mesh), other = mesh_edge_harmonics(next);
	int low = int_min(own.m_low, other.m_low);
	int size = int_max(own.m_low + own.count, other.m_low + other.count) - low;
	if (low >= ladder->open.m_low && low + size <= ladder->open.m_low + ladder->open.size) {
		return true;
	}
	struct arena scratch = analysis->work;
	struct vacuum_problem problem = ladder_vacuum_problem(analysis, next, &scratch);
	problem.m_low = low;
	problem.harmonics = size;
	struct edge_form open = {low, size, dense_take(&analysis->kept, size, size)}, walled = open;
	if (problem.wall && problem.wall->kind != MARGIN_WALL_NONE) {
		walled.entries = dense_take(&analysis->kept, size, size);
	}
	if (scratch.exhausted || analysis->kept.exhausted) {
		return equilibrium_refuse_memory(analysis->verdict);
	}
	bool made = vacuum_energy(&problem, analysis->team, scratch, open.entries, walled.entries,
				  analysis->verdict);
	model_add_vacuum(analysis->host, size, stopwatch_model(&analysis->stopwatch));
	stopwatch_lap(&analysis->stopwatch, MARGIN_STAGE_VACUUM);
	take_lateness(ladder, analysis->verdict);
	if (made) {
		ladder->open = open;
		ladder->walled = walled;
	}
	return made;
}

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
	take_lateness(ladder, analysis->verdict);
	return rung;
}

/* `rung` is NULL if it could not be planned. */
static bool solve(struct ladder *ladder, struct analysis *analysis, struct rung *rung)
{
	if (!rung || !cover(ladder, analysis, &rung->layout.mesh, &rung->layout.mesh)) {
		return false;
	}
	rung->open = ladder->open;
	enum factor_status status = rung_solve(analysis, rung, ladder->walled, ladder->finest);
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
	/* One vacuum serves both rungs, unless the second is unlikely to be needed. */
	const struct rung *widest = history_may_recall(analysis, coarse) ? coarse : fine;
	bool solved = !ladder->late &&
		      cover(ladder, analysis, &coarse->layout.mesh, &widest->layout.mesh) &&
		      solve(ladder, analysis, coarse);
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
