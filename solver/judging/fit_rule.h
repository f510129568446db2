/* What the uncertainty of a fit to sensors does to a verdict.
 *
 * The fit is pushed along independent directions, each by FIT_PUSH_SIGMAS standard deviations, and
 * the margin is found again. Its moves add in quadrature, downwards and upwards apart. */
#ifndef SOLVER_JUDGING_FIT_RULE_H
#define SOLVER_JUDGING_FIT_RULE_H

#include "solver/verdict.h"

/* Far enough to meet a mode that the margin gives no warning of, when the odds of it are 1 in 40.
 */
#define FIT_PUSH_SIGMAS 2.0

/* One n's margin along one direction, all at the same resolution. NaN where there is none: the
 * plasma is then unstable with its edge held, or could not be solved. */
struct fit_excursion {
	double centre, forward;
	bool both_ways; /* otherwise the way back is taken to mirror the way forward */
	double backward;
};

/* The excursions of one n so far. All zero: none. */
struct fit_spread {
	double fall_squared, rise_squared; /* of the margin, and of fit_rule.c's level */
	bool cliff;			   /* some push left no margin */
	bool relief;			   /* some push was stable */
};

void fit_rule_add(struct fit_spread *spread, struct fit_excursion way);

/* Widens the error of each mode by its spread, and makes marginal whatever is no longer decided. */
void fit_rule_widen(const struct fit_spread *spreads, struct margin_verdict *verdict);

/* For when the deadline came first: no error is known, so nothing is stable. */
void fit_rule_give_up(struct margin_verdict *verdict);

#endif
