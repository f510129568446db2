#include "solver/analysis/ladder.h"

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
	return (struct vacuum_problem){
		count,	 curve,	      curve + count,   curve + 2 * count,
		mesh->n, mesh->m_low, mesh->harmonics, &analysis->options->wall};
}

/* Widens the vacuum to cover a mesh, and a second one that is about to be solved. */
static bool cover(struct ladder *ladder, struct analysis *analysis, const struct mesh *mesh,
		  const struct mesh *next)
{
	int low = int_min(mesh->m_low, next->m_low);
	int size = int_max(mesh->m_low + mesh->harmonics, next->m_low + next->harmonics) - low;
	if (low >= ladder->open.m_low && low + size <= ladder->open.m_low + ladder->open.size) {
		return true;
	}
	struct arena scratch = analysis->work;
	struct vacuum_problem problem = ladder_vacuum_problem(analysis, next, &scratch);
	problem.m_low = low;
	problem.harmonics = size;
	ladder->open = (struct edge_form){low, size, dense_take(&analysis->kept, size, size)};
	ladder->walled = ladder->open;
	if (problem.wall && problem.wall->kind != MARGIN_WALL_NONE) {
		ladder->walled.entries = dense_take(&analysis->kept, size, size);
	}
	if (scratch.exhausted || analysis->kept.exhausted) {
		return equilibrium_refuse_memory(analysis->verdict);
	}
	bool made = vacuum_energy(&problem, analysis->team, scratch, ladder->open.entries,
				  ladder->walled.entries, analysis->verdict);
	model_add_vacuum(analysis->host, size, &analysis->modelled[MARGIN_IN_CACHE]);
	analysis_lap(analysis, MARGIN_STAGE_VACUUM);
	return made;
}

const struct rung *ladder_result(const struct ladder *ladder)
{
	return ladder->given ? ladder->given : ladder->finest;
}

const struct solution *ladder_deciding(const struct analysis *analysis, const struct rung *rung)
{
	return analysis->options->tolerate_sawtooth && rung->pinned.exists ? &rung->pinned
									   : &rung->free;
}

static struct rung *plan(struct ladder *ladder, struct analysis *analysis,
			 struct resolution resolution, const struct rung *coarser)
{
	ladder->late = deadline_passed(&analysis->deadline);
	return ladder->late
		       ? NULL
		       : rung_plan(analysis, ladder->n, ladder->edge_rho, &resolution, coarser);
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

/* A rung that was cut short may already have failed the factorisation that a coarser one passed. */
static void heed_unfinished(struct ladder *ladder, const struct analysis *analysis,
			    const struct rung *rung)
{
	bool pinned = ladder_deciding(analysis, ladder->finest) == &ladder->finest->pinned;
	const struct solution *solution = pinned ? &rung->pinned : &rung->free;
	if (ladder->judgement.verdict == MARGIN_STABLE && solution->exists && !solution->definite) {
		ladder->judgement.verdict = MARGIN_UNKNOWN;
		ladder->judgement.reason = MARGIN_REASON_UNRESOLVED;
	}
}

static void refine(struct ladder *ladder, struct analysis *analysis, struct rung *rung)
{
	if (!solve(ladder, analysis, rung)) {
		if (rung) {
			heed_unfinished(ladder, analysis, rung);
		}
		stop_refining(ladder, analysis);
		return;
	}
	ladder->judgement = judgement_of_refined(
		ladder_deciding(analysis, rung), ladder_deciding(analysis, ladder->finest),
		ladder->judged ? &ladder->judgement : NULL, ladder->level < RESOLUTION_USUAL);
	ladder->judged = true;
	ladder->finest = rung;
	ladder->level++;
	if (ladder->judgement.settled || analysis->skip_refinement ||
	    ladder->level + 1 == RESOLUTION_LEVELS) {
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
	ladder->judgement =
		judgement_of_given(ladder_deciding(analysis, rung),
				   ladder_deciding(analysis, ladder->finest), &ladder->judgement);
}

bool ladder_plan(struct ladder *ladder, struct analysis *analysis, int n, int level)
{
	*ladder = (struct ladder){.n = n, .level = level};
	const struct q_profile *profile = analysis_surfaces(analysis, 0, 0);
	if (!profile) {
		return false;
	}
	ladder->edge_rho = analysis_edge_rho(analysis, profile, n);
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
	if (!ladder->late && cover(ladder, analysis, &coarse->layout.mesh, &fine->layout.mesh) &&
	    solve(ladder, analysis, coarse)) {
		ladder->finest = coarse;
		refine(ladder, analysis, fine);
	} else {
		ladder->finished = true;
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
