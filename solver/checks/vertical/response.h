/* How the plasma's current answers a small change of the flux, cell by cell on a machine's lattice.
 * It stays in equilibrium with the same Ip, and p' and FF' keep their shapes in psi_N. As in
 * plasma.h the current is taken as positive, so psi peaks on the axis. */
#ifndef SOLVER_CHECKS_VERTICAL_RESPONSE_H
#define SOLVER_CHECKS_VERTICAL_RESPONSE_H

#include "solver/equilibrium/equilibrium.h"
#include "solver/free_boundary/tables.h"

struct response {
	int count;
	int node[LATTICE_NODES];
	float psi_n[LATTICE_NODES];
	float slope_a[LATTICE_NODES]; /* of the cell's current against psi_N, over psi's span */
	float share[LATTICE_NODES];   /* of Ip */

	/* Weights that read the flux on the axis, and where the boundary is set. */
	float on_axis[LATTICE_NODES], on_boundary[LATTICE_NODES];

	/* The changes of flux that shift the plasma rigidly. */
	float upwards[LATTICE_NODES], outwards[LATTICE_NODES];
};

/* NULL, or why the plasma does not belong in this machine. */
const char *response_make(struct response *response, const struct equilibrium *equilibrium,
			  double ip_a, const struct tables *tables);

void response_current(const struct response *response, const float *flux, float *current_a);

#endif
