/* The vertical mode. A change of flux moves the plasma's current; that current, and the currents
 * which it induces, change the flux again. A mode is a pattern that this loop returns with gain 1.
 * At the growth rate gamma a decay mode opposes gamma / (gamma + its rate) of the flux through it.
 */
#ifndef SOLVER_CHECKS_VERTICAL_GROWTH_H
#define SOLVER_CHECKS_VERTICAL_GROWTH_H

#include "solver/checks/vertical/subspace.h"
#include "solver/support/clock.h"

enum growth_unknown {
	GROWTH_RATE,  /* in 1/s */
	GROWTH_SHARE, /* of the flux, the same for every decay mode: 1 / (1 + margin) */
};

/* The least value at which no pattern gains more than 1, with the decay modes in use; so 0 for a
 * stable plasma. Adds the patterns that it needs. NaN when they or the time run out. */
double growth_find(struct subspace *subspace, enum growth_unknown unknown,
		   const struct deadline *deadline, struct arena scratch);

#endif
