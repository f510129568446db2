/* A few patterns of flux over the plasma's cells, with the plasma's answer to each. The vertical
 * mode is sought among them, and what it still lacks becomes the next (Davidson's method), so the
 * cost hardly depends on the number of conductors. */
#ifndef SOLVER_CHECKS_VERTICAL_SUBSPACE_H
#define SOLVER_CHECKS_VERTICAL_SUBSPACE_H

#include "solver/checks/vertical/conductors.h"
#include "solver/checks/vertical/response.h"

enum { PATTERNS_MAX = 40 };

struct subspace {
	const struct conductors *conductors;
	const struct response *response;
	int count;
	float *patterns; /* [pattern][cell], orthonormal */
	float *own_flux; /* [pattern][cell]: from the plasma's current that answers the pattern */
	double own[PATTERNS_MAX][PATTERNS_MAX]; /* pattern i dotted with the own flux of k */

	/* [pattern][circuit]: the pattern's part in the circuit's flux, and the flux that the
	 * plasma's answer puts through the circuit. */
	float *seen, *linked;

	/* The same, [pattern][mode], for the decay modes in use. */
	const struct decay_modes *modes;
	double *mode_seen, *mode_linked;

	double *map_current, *map_flux; /* scratch */
};

/* Empty. False when the arena is too small. */
bool subspace_make(struct subspace *subspace, const struct conductors *conductors,
		   const struct response *response, struct arena *arena);

void subspace_use_modes(struct subspace *subspace, const struct decay_modes *modes);

/* Takes out of the flux what the patterns hold, and returns the size of the rest. */
double subspace_remove_known(const struct subspace *subspace, float *flux);

/* Adds such a rest. There must be room. */
void subspace_add(struct subspace *subspace, const float *rest, double size);

/* The flux from the plasma's answer to a mix of the patterns, and from currents in the modes. */
void subspace_flux(const struct subspace *subspace, const double *mix, const double *mode_currents,
		   float *flux);

#endif
