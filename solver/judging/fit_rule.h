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

/* Past the limit a margin runs off to minus infinity, so its rises there cannot be added: two would
 * carry it far above zero. Its level ends at -1 instead, where there is no margin left, and rises
 * evenly enough. */
double fit_rule_level(double margin);
double fit_rule_margin_at(double level);

/* One n's margin along one direction, all at the same resolution. NaN where there is none: the
 * plasma is then unstable with its edge held, or could not be solved. */
struct fit_excursion {
	double centre, forward;
	bool both_ways; /* otherwise the way back is taken to mirror the way forward */
	double backward;
};

/* The excursions of one n so far. All zero: none. */
struct fit_spread {
	double centre;
	double fall_squared, rise_squared; /* of the margin, and of its level */
	bool cliff;			   /* some push left no margin */
};

void fit_rule_add(struct fit_spread *spread, struct fit_excursion way);

/* Whether every mode, not yet widened, is so far from its limit that a rough spread will do. */
bool fit_rule_is_clear(const struct fit_spread *spreads, const struct margin_verdict *verdict);

/* Widens the error of each mode by its spread, and makes marginal whatever is no longer decided. */
void fit_rule_widen(const struct fit_spread *spreads, struct margin_verdict *verdict);

/* For when the deadline came first: no error is known, so nothing is stable. */
void fit_rule_give_up(struct margin_verdict *verdict);

#endif
