#include "solver/reconstruction/uncertainty.h"

#include "solver/driver/sketch.h"
#include "solver/judging/fit_rule.h"
#include "solver/reconstruction/directions.h"

struct pushing {
	struct uncertainty *memory;
	struct fit *fit;
	const struct fit_solution *solution;
	struct margin_solver *solver;
	int mode_count, sketches;
	double centre[MARGIN_MODES_MAX]; /* the best fit's margins, as sketched */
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

static bool sketch_at(struct pushing *pushing, const struct direction *direction, double sigmas,
		      double margins[MARGIN_MODES_MAX])
{
	const struct fit *fit = pushing->fit;
	struct free_snapshot *record = &pushing->memory->record;
	const struct fit_solution *solution = push_profiles(pushing, direction, sigmas);
	double r_bt_tm = fit->magnetics->r_bt_tm.value * exp(sigmas * direction->log_field);
	pushing->sketches++;
	return solution && fit_record(fit, solution, r_bt_tm, record) &&
	       solver_sketch(pushing->solver, &record->snapshot, fit->deadline, margins);
}

/* The margins so many standard deviations along a direction. Where no equilibrium lies that far,
 * they are extrapolated from halfway, and failing that they are NaN. */
static void margins_at(struct pushing *pushing, const struct direction *direction, double sigmas,
		       double margins[MARGIN_MODES_MAX])
{
	if (sketch_at(pushing, direction, sigmas, margins)) {
		return;
	}
	bool halfway = sigmas != 0 && sketch_at(pushing, direction, sigmas / 2, margins);
	for (int m = 0; m < pushing->mode_count; m++) {
		margins[m] = halfway ? 2 * margins[m] - pushing->centre[m] : NAN;
	}
}

static void explore(struct pushing *pushing, const struct direction *direction,
		    struct fit_spread spreads[MARGIN_MODES_MAX])
{
	double forward[MARGIN_MODES_MAX] = {0}, backward[MARGIN_MODES_MAX] = {0};
	margins_at(pushing, direction, FIT_PUSH_SIGMAS, forward);
	if (direction->both_ways) {
		margins_at(pushing, direction, -FIT_PUSH_SIGMAS, backward);
	}
	for (int m = 0; m < pushing->mode_count; m++) {
		fit_rule_add(&spreads[m], (struct fit_excursion){.centre = pushing->centre[m],
								 .forward = forward[m],
								 .both_ways = direction->both_ways,
								 .backward = backward[m]});
	}
}

int uncertainty_apply(struct uncertainty *uncertainty, struct fit *fit,
		      const struct fit_solution *solution, struct margin_solver *solver,
		      struct margin_verdict *verdict)
{
	struct direction directions[DIRECTIONS];
	directions_find(fit, solution, directions);
	struct pushing pushing = {.memory = uncertainty,
				  .fit = fit,
				  .solution = solution,
				  .solver = solver,
				  .mode_count = verdict->mode_count};
	margins_at(&pushing, &(struct direction){0}, 0, pushing.centre);
	struct fit_spread spreads[MARGIN_MODES_MAX] = {0};
	for (int d = 0; d < DIRECTIONS && !deadline_passed(&fit->deadline); d++) {
		explore(&pushing, &directions[d], spreads);
	}
	if (deadline_passed(&fit->deadline)) {
		fit_rule_give_up(verdict);
	} else {
		fit_rule_widen(spreads, verdict);
	}
	return pushing.sketches;
}
