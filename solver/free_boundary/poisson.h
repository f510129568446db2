/* The flux of a current distribution in free space: a direct solver for
 * R d/dR (1/R dpsi/dR) + d2psi/dZ2 = -mu0 R J, with no condition on the lattice's border. */
#ifndef SOLVER_FREE_BOUNDARY_POISSON_H
#define SOLVER_FREE_BOUNDARY_POISSON_H

#include "solver/free_boundary/lattice.h"
#include "solver/support/arena.h"

struct poisson;

/* NULL when the arena is too small. */
struct poisson *poisson_create(const struct lattice *lattice, struct arena *arena);

/* Both are maps. current_a is the current in each node's cell, and is zero in the rim. */
void poisson_solve(struct poisson *poisson, const double *current_a, double *psi);

#endif
