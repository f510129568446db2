/* Carries a fit's uncertainty into the margins. The fit is pushed along each of its directions and
 * converged again, and the margins are sketched there. judging/fit_rule.h says what follows. */
#ifndef SOLVER_RECONSTRUCTION_UNCERTAINTY_H
#define SOLVER_RECONSTRUCTION_UNCERTAINTY_H

#include "solver/reconstruction/fit.h"

/* Working memory: nothing passes from one slice to the next. */
struct uncertainty {
	struct fit_solution pushed;
	struct free_snapshot record;
};

/* Takes the solver's last verdict, which is that of the solution just fitted, widens its errors,
 * and makes marginal whatever they no longer decide. Returns the count of sketches that it made. */
int uncertainty_apply(struct uncertainty *uncertainty, struct fit *fit,
		      const struct fit_solution *solution, struct margin_solver *solver,
		      struct margin_verdict *verdict);

#endif
