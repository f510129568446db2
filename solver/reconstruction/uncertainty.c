#include "solver/reconstruction/uncertainty.h"

#include "solver/driver/sketch.h"
#include "solver/judging/fit_rule.h"
#include "solver/reconstruction/directions.h"

struct pushing {
	struct uncertainty *memory;
	struct fit *fit;
	const struct fit_solution *solution;
	struct margin_solver *solver;
	int sketches;
};

static const struct fit_solution *push_profiles(struct pushing *pushing,
						const struct direction *direction, double sigmas)
{
	double push[AMPLITUDES];
	bool moves = false;
	for (int a = 0; a < AMPLITUDES; a++) {
		push[a] = sigmas * direction->amplitudes[a];
		moves |= push[a] != 0;
	}
	if (!moves) {
		return pushing->solution;
	}
	struct fit_solution *pushed = &pushing->memory->pushed;
	*pushed = *pushing->solution;
	enum fit_status status = fit_converge(pushing->fit, pushed, SCREEN_AS_BEFORE, push);
	return status == FIT_CONVERGED ? pushed : NULL;
}

/* The margins so many standard deviations along a direction: NaN where the push loses the plasma.
 */
static void sketch_at(struct pushing *pushing, const struct direction *direction, double sigmas,
		      double margins[MARGIN_MODES_MAX])
{
	const struct fit *fit = pushing->fit;
	struct free_snapshot *record = &pushing->memory->record;
	const struct fit_solution *solution = push_profiles(pushing, direction, sigmas);
	double r_bt_tm = fit->magnetics->r_bt_tm.value * exp(sigmas * direction->log_field);
	bool sketched = solution && fit_record(fit, solution, r_bt_tm, record) &&
			solver_sketch(pushing->solver, &record->snapshot, fit->deadline, margins);
	for (int m = 0; !sketched && m < MARGIN_MODES_MAX; m++) {
		margins[m] = NAN;
	}
	pushing->sketches++;
}

int uncertainty_apply(struct uncertainty *uncertainty, struct fit *fit,
		      const struct fit_solution *solution, struct margin_solver *solver,
		      struct margin_verdict *verdict)
{
	struct direction directions[DIRECTIONS];
	directions_find(fit, solution, directions);
	struct pushing pushing = {uncertainty, fit, solution, solver, 0};
	struct fit_spread spreads[MARGIN_MODES_MAX] = {0};
	double centre[MARGIN_MODES_MAX], forward[MARGIN_MODES_MAX],
		backward[MARGIN_MODES_MAX] = {0};
	sketch_at(&pushing, &(struct direction){0}, 0, centre);
	for (int d = 0; d < DIRECTIONS && !deadline_passed(&fit->deadline); d++) {
		const struct direction *direction = &directions[d];
		sketch_at(&pushing, direction, FIT_PUSH_SIGMAS, forward);
		if (direction->both_ways) {
			sketch_at(&pushing, direction, -FIT_PUSH_SIGMAS, backward);
		}
		for (int m = 0; m < verdict->mode_count; m++) {
			struct fit_excursion excursion = {.centre = centre[m],
							  .forward = forward[m],
							  .both_ways = direction->both_ways,
							  .backward = backward[m]};
			fit_rule_add(&spreads[m], excursion);
		}
	}
	if (deadline_passed(&fit->deadline)) {
		fit_rule_give_up(verdict);
	} else {
		fit_rule_widen(spreads, verdict);
	}
	return pushing.sketches;
}
