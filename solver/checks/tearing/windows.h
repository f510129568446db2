/* The mesh for tearing: a solved rung's, with two equal elements about each rational surface. Those
 * two are the surface's window, and have the same harmonics. */
#ifndef SOLVER_CHECKS_TEARING_WINDOWS_H
#define SOLVER_CHECKS_TEARING_WINDOWS_H

#include "solver/mesh/mesh.h"

enum { WINDOW_ORDER = 4 };

/* Surfaces beyond outer_rho get no window. False when the arena is too small. */
bool windows_make_mesh(struct mesh *mesh, const struct mesh *solved, double outer_rho,
		       struct arena *arena);

#endif
