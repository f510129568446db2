/* The few independent directions, among a fit's uncertainties, that matter to stability. */
#ifndef SOLVER_RECONSTRUCTION_DIRECTIONS_H
#define SOLVER_RECONSTRUCTION_DIRECTIONS_H

#include "solver/reconstruction/fit.h"

enum { DIRECTIONS = 7, DIRECTIONS_BOTH_WAYS = 2 }; /* the first ones have no mirror image */

/* One standard deviation, towards the side that is usually less stable. */
struct direction {
	double amplitudes[AMPLITUDES];
	double log_field; /* of R*Bt, which scales q and leaves the flux map as it is */

	double sigma;		  /* of what the direction moves, in that quantity's own units */
	double gauge[AMPLITUDES]; /* weighs a change of the amplitudes into standard deviations
				     along it */
};

/* For the solution that was converged last. */
void directions_find(const struct fit *fit, const struct fit_solution *solution,
		     struct direction directions[DIRECTIONS]);

#endif
