/* The field of currents in the wall. The current's stream function is linear on each panel, so it
 * has one unknown at each vertex; it is also the jump in the magnetic potential across the wall. */
#ifndef SOLVER_VACUUM_WALL_FIELD_H
#define SOLVER_VACUUM_WALL_FIELD_H

#include "solver/vacuum/edge.h"

/* Writes a matrix whose symmetric part is the energy of those currents in empty space (vertices by
 * vertices), and their potential on the edge (points by vertices), both column-major. False when
 * the arena is full or the deadline passes. */
bool wall_field_matrices(const struct polygon *wall, const struct vacuum_edge *edge, int n,
			 struct team *team, const struct deadline *deadline, struct arena scratch,
			 double *inductance, double *potential);

#endif
