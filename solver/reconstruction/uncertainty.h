/* Carries a fit's uncertainty into the margins: chooses which pushes to make and which to take from
 * a history. judging/carry_rule.h and judging/fit_rule.h have the rules. */
#ifndef SOLVER_RECONSTRUCTION_UNCERTAINTY_H
#define SOLVER_RECONSTRUCTION_UNCERTAINTY_H

#include "solver/reconstruction/pushes.h"

/* Takes the best fit's verdict, widens its errors, and makes marginal whatever they no longer
 * decide. The history may be NULL. Returns the count of sketches that it made. */
int uncertainty_apply(struct pusher *pusher, struct best_fit best, struct margin_history *history,
		      struct margin_verdict *verdict);

#endif
