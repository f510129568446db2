#include "solver/reconstruction/reconstructor.h"

#include <string.h>

/* The fit's lines come first: they name the sensors left out, and the list may fill up. */
static void merge_assumed(struct margin_equilibrium fitted, struct margin_verdict *verdict)
{
	struct margin_equilibrium solved = verdict->equilibrium;
	memcpy(verdict->equilibrium.assumed, fitted.assumed, sizeof fitted.assumed);
	verdict->equilibrium.assumed_count = fitted.assumed_count;
	for (int k = 0; k < solved.assumed_count; k++) {
		margin_verdict_assume(verdict, "%s", solved.assumed[k]);
	}
}

void margin_solve_magnetics(struct margin_reconstructor *reconstructor,
			    struct margin_solver *solver, const struct margin_magnetics *magnetics,
			    const struct margin_call *call, struct margin_verdict *verdict)
{
	int64_t start_ns = clock_mono_ns();
	if (!margin_reconstruct(reconstructor, magnetics, call, verdict)) {
		return;
	}
	struct margin_equilibrium fitted = verdict->equilibrium;
	const struct deadline *deadline = &reconstructor->fit.deadline;
	const struct margin_snapshot *snapshot = reconstructor->report.snapshot;
	uncertainty_solve(solver, snapshot, deadline, verdict);
	merge_assumed(fitted, verdict);

	struct uncertainty *uncertainty = &reconstructor->uncertainty;
	int solves = uncertainty_apply(uncertainty, &reconstructor->fit, &reconstructor->solution,
				       solver, call, verdict);
	if (solves > 0) {
		/* The solver's picture must be of this fit and not of a pushed one. */
		uncertainty_solve(solver, snapshot, deadline, &uncertainty->verdict);
		reconstructor->report.extra_solves = solves + 1;
	}
	verdict->elapsed_ms = 1e-6 * (double)(clock_mono_ns() - start_ns);
}
