/* The Grad-Shafranov equation on the grid's own nodes: the judge of signs and units. */
#ifndef SOLVER_EQUILIBRIUM_BALANCE_H
#define SOLVER_EQUILIBRIUM_BALANCE_H

#include "solver/equilibrium/region.h"
#include "solver/judging/balance_rule.h"

/* Readings are compared inside this surface, since few grids resolve what lies beyond. */
#define BALANCE_PSI_N 0.95

/* Nodes inside a surface, with Delta* psi_N on each. */
struct balance_nodes {
	int count;
	double *psi_n, *r_squared, *delta_star;
};

/* The result lives in the arena. False when that is full. */
bool balance_gather(const struct region *region, double psi_n, struct arena *arena,
		    struct balance_nodes *nodes);

/* Sums of products of the three terms, from which the error follows for any units. */
struct balance {
	double map_map, map_p, map_f, p_p, p_f, f_f;
};

/* Where the profiles are taken to end, and the surface inside which nodes count. Both are psi_N. */
struct balance_trial {
	double end, evidence;
};

struct balance balance_weigh(const struct balance_nodes *nodes, const struct profile *f_tm,
			     const struct profile *mu0_p, struct balance_trial trial);

/* The root mean square of Delta* psi + mu0 R^2 p' + F F' over that of Delta* psi, with the pressure
 * multiplied by a factor. INFINITY when that cannot be computed. */
double balance_error(const struct balance *sums, double psi_span, double pressure_factor);

/* The error with p and F F' each scaled as suits the map best. */
double balance_error_rescaled(const struct balance *sums);

#endif
