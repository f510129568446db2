/* The inside of a solver, shared by the files that implement margin.h and plan.h. */
#ifndef SOLVER_DRIVER_SOLVER_H
#define SOLVER_DRIVER_SOLVER_H

#include "solver/analysis/lanes.h"

struct margin_solver {
	struct margin_options options;
	double wall_r_m[MARGIN_OUTLINE_MAX], wall_z_m[MARGIN_OUTLINE_MAX];
	struct team *team;
	struct backend *backend;
	struct backend *sketch_backend; /* always the CPU's: a sketch is too small to send away */
	struct lanes *lanes;
	struct arena kept, work;

	/* All that one snapshot hands to the next. It steers the plan, never the figures. */
	struct margin_host host;
	double last_margins[MARGIN_N_MAX + 1];

	/* The last solve. */
	struct margin_options call_options;
	struct analysis analysis;
	struct schedule schedule;
	struct margin_verdict early;
};

/* Starts an analysis with the call's options, reads the equilibrium and makes the schedule. False,
 * with the cause in the verdict, when the snapshot is refused. */
bool solver_prepare(struct margin_solver *solver, const struct margin_snapshot *snapshot,
		    const struct margin_host *host, struct deadline deadline, double budget_ms,
		    struct margin_verdict *verdict);

/* margin_solve() with solver->call_options already set, and without correcting the model. */
void solver_run(struct margin_solver *solver, const struct margin_snapshot *snapshot,
		const struct margin_call *call, struct margin_verdict *verdict);

#endif
