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

/* At no finer a resolution than a fit's own error deserves, unless that leaves an n unresolved. */
static void solve_best_fit(struct margin_solver *solver, const struct margin_snapshot *snapshot,
			   const struct deadline *deadline, struct margin_verdict *verdict)
{
	struct margin_call call = {.deadline_mono_ns = deadline->mono_ns,
				   .cancel = deadline->cancel,
				   .skip_refinement = true};
	margin_solve(solver, snapshot, &call, verdict);
	for (int m = 0; m < verdict->mode_count; m++) {
		if (verdict->modes[m].reason == MARGIN_REASON_UNRESOLVED) {
			call.skip_refinement = false;
			margin_solve(solver, snapshot, &call, verdict);
			return;
		}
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
	solve_best_fit(solver, reconstructor->report.snapshot, &reconstructor->fit.deadline,
		       verdict);
	merge_assumed(fitted, verdict);
	if (verdict->verdict == MARGIN_UNSTABLE && call && call->on_unstable) {
		call->on_unstable(verdict, call->context);
	}
	if (verdict->mode_count > 0) {
		reconstructor->report.extra_solves =
			uncertainty_apply(&reconstructor->uncertainty, &reconstructor->fit,
					  &reconstructor->solution, solver, verdict);
	}
	verdict->elapsed_ms = 1e-6 * (double)(clock_mono_ns() - start_ns);
}
