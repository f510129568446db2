/* The Grad-Shafranov equation on the grid's own nodes: the judge of signs and units. */
#ifndef SOLVER_EQUILIBRIUM_BALANCE_H
#define SOLVER_EQUILIBRIUM_BALANCE_H

#include "solver/equilibrium/region.h"

/* Sound equilibria have errors below the first, and poor ones above 0.1. */
#define BALANCE_SOUND 0.03
#define BALANCE_LIMIT 0.06
#define CLEARLY_BETTER 0.8 /* one error over another */

/* Nodes inside psi_N = 0.95, with Delta* psi_N on each. */
struct balance_nodes {
	int count;
	double *psi_n, *r_squared, *delta_star;
};

/* The result lives in the arena. False when that is full. */
bool balance_gather(const struct region *region, struct arena *arena, struct balance_nodes *nodes);

/* Sums of products of the three terms, from which the error follows for any units. */
struct balance {
	double map_map, map_p, map_f, p_p, p_f, f_f;
};
struct balance balance_weigh(const struct balance_nodes *nodes, const struct profile *f_tm,
			     const struct profile *mu0_p);

/* The root mean square of Delta* psi + mu0 R^2 p' + F F' over that of Delta* psi, with the pressure
 * multiplied by a factor. INFINITY when that cannot be computed. */
double balance_error(const struct balance *sums, double psi_span, double pressure_factor);

#endif
