#include "solver/driver/sketch.h"

#include "solver/driver/solver.h"

bool solver_sketch(struct margin_solver *solver, const struct margin_snapshot *snapshot,
		   struct deadline deadline, double margins[MARGIN_MODES_MAX])
{
	struct margin_verdict verdict;
	margin_verdict_clear(&verdict);
	struct analysis analysis = {
		.options = &solver->call_options,
		.team = solver->team,
		.backend = solver->sketch_backend,
		.deadline = deadline,
		.margin_only = true,
		.verdict = &verdict,
		.kept = solver->analysis.kept, /* what the last solve left free */
		.work = solver->work,
		.host = &solver->host,
		.last_margins = solver->last_margins,
		.stopwatch = stopwatch_start(),
	};
	if (!equilibrium_build(snapshot, &analysis.kept, &analysis.equilibrium, &verdict) ||
	    !analysis_find_zones(&analysis)) {
		return false;
	}
	for (int i = 0; i < analysis.options->n_count; i++) {
		const struct rung *rung = ladder_solve_first(&analysis, analysis.options->n[i]);
		if (!rung) {
			return false;
		}
		margins[i] = rung_sketched_margin(&analysis, rung);
	}
	return true;
}
