/* The few independent directions, among a fit's uncertainties, that matter to stability. */
#ifndef SOLVER_RECONSTRUCTION_DIRECTIONS_H
#define SOLVER_RECONSTRUCTION_DIRECTIONS_H

#include "solver/reconstruction/fit.h"

enum { DIRECTIONS = 7 };

/* One standard deviation, towards the side that is usually less stable. */
struct direction {
	double amplitudes[AMPLITUDES];
	double log_field; /* of R*Bt, which scales q and leaves the flux map as it is */
	bool both_ways;	  /* the margin may fall on either side */
};

/* For the solution that was converged last. */
void directions_find(const struct fit *fit, const struct fit_solution *solution,
		     struct direction directions[DIRECTIONS]);

#endif
