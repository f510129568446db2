/* The field of a layer of magnetic charge on the plasma's edge, seen from just outside. */
#ifndef SOLVER_VACUUM_LAYER_H
#define SOLVER_VACUUM_LAYER_H

#include "solver/vacuum/edge.h"

/* Column j of each square matrix is the effect of a unit charge at point j: the potential at each
 * point, and the outward flux through its step. False when the deadline passes. */
bool layer_matrices(const struct vacuum_edge *edge, int n, struct team *team,
		    const struct deadline *deadline, double *potential, double *flux);

#endif
