/* From the lattice to a grid of half its spacing.
 *
 * A pedestal is about one cell of the lattice wide. The lattice has its flux right at long range,
 * but a spline through the nodes is out of balance there, which can take 0.1 off the margin. What
 * is missing has short waves only, and a few Gauss-Seidel sweeps supply it, as in multigrid. */
#ifndef SOLVER_FREE_BOUNDARY_REFINE_H
#define SOLVER_FREE_BOUNDARY_REFINE_H

#include "solver/free_boundary/picard.h"

enum { FINE_SIDE = 2 * LATTICE_SIDE - 1, FINE_NODES = FINE_SIDE * FINE_SIDE };

/* At equal steps of psi_N, for a positive current and a psi that peaks on the axis. */
enum { SOURCE_POINTS = 2 * FINE_SIDE - 1 };
struct sources {
	double p_prime[SOURCE_POINTS], ff_prime[SOURCE_POINTS];
};

/* For J = (r0 / R) current + (R / r0 - r0 / R) pressure. */
static inline void sources_set(struct sources *sources, int point, double current, double pressure,
			       double r0_m)
{
	sources->p_prime[point] = pressure / r0_m;
	sources->ff_prime[point] = MU0 * r0_m * (current - pressure);
}

/* Takes a converged map and its sources, and writes fine[i + FINE_SIDE * j]. */
void refine_map(const struct lattice *lattice, const struct picard *picard,
		const struct sources *sources, double fine[FINE_NODES]);

#endif
