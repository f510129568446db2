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

/* A fit's grid leaves up to this much at a pedestal, which fit_rule.c allows for. More comes from a
 * plasma that the sensors place where the coils would not hold it. */
static const double USUAL_IMBALANCE = 0.015;

static bool is_unresolved(const struct margin_verdict *verdict)
{
	bool unresolved = false;
	for (int m = 0; m < verdict->mode_count; m++) {
		unresolved |= verdict->modes[m].reason == MARGIN_REASON_UNRESOLVED;
	}
	return unresolved && verdict->verdict == MARGIN_UNKNOWN;
}

static void add_fit_error(struct margin_reconstructor *self, const struct margin_solver *solver,
			  struct margin_history *history, struct margin_verdict *verdict)
{
	if (verdict->mode_count > 0) {
		struct best_fit best = {&self->fit, &self->solution, self->directions, solver};
		self->report.extra_solves +=
			uncertainty_apply(&self->pusher, best, history, verdict);
	}
}

/* As a rule the best fit is solved no more finely than its own error deserves. */
void margin_solve_magnetics(struct margin_reconstructor *reconstructor,
			    struct margin_solver *solver, const struct margin_magnetics *magnetics,
			    const struct margin_call *call, struct margin_verdict *verdict)
{
	int64_t start_ns = clock_mono_ns();
	if (!margin_reconstruct(reconstructor, magnetics, call, verdict)) {
		return;
	}
	directions_find(&reconstructor->fit, &reconstructor->solution, reconstructor->directions);
	const struct margin_snapshot *snapshot = reconstructor->report.snapshot;
	struct margin_equilibrium fitted = verdict->equilibrium;
	struct deadline deadline = reconstructor->fit.deadline;
	struct margin_call full = {.deadline_mono_ns = deadline.mono_ns, .cancel = deadline.cancel};
	struct margin_call quick = full;
	quick.skip_refinement = true;
	quick.history = call ? call->history : NULL;

	margin_solve(solver, snapshot, &quick, verdict);
	bool imbalanced = verdict->equilibrium.force_balance_error > USUAL_IMBALANCE;
	if (imbalanced) {
		margin_solve(solver, snapshot, &full, verdict);
	}
	merge_assumed(fitted, verdict);
	if (verdict->verdict == MARGIN_UNSTABLE && call && call->on_unstable) {
		call->on_unstable(verdict, call->context);
	}
	add_fit_error(reconstructor, solver, quick.history, verdict);
	if (!imbalanced && is_unresolved(verdict)) {
		margin_solve(solver, snapshot, &full, verdict);
		merge_assumed(fitted, verdict);
		add_fit_error(reconstructor, solver, quick.history, verdict);
	}
	verdict->elapsed_ms = 1e-6 * (double)(clock_mono_ns() - start_ns);
}
