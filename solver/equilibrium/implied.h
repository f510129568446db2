/* The p' and FF' that the flux map itself implies, as corrections to those that came with it.
 *
 * The residual Delta* psi + R^2 mu0 p' + F F' on the nodes is fitted by a(psi) + R^2 b(psi). A
 * wrong profile, or a grid too coarse for it, shows in the fit; the map's rounding mostly averages
 * out. Second differences are used and not the spline, because they are what EFIT and its like
 * solve. */
#ifndef SOLVER_EQUILIBRIUM_IMPLIED_H
#define SOLVER_EQUILIBRIUM_IMPLIED_H

#include "solver/equilibrium/balance.h"

enum { IMPLIED_KNOTS = 24 };
#define IMPLIED_OUTERMOST_PSI_N 0.998

/* What to add; a prime is d/dpsi. */
struct correction {
	double mu0_p_prime, ff_prime;
};

struct implied {
	struct correction knots[IMPLIED_KNOTS];
	struct misfit misfit;
};

/* The nodes reach to IMPLIED_OUTERMOST_PSI_N. */
struct implied implied_fit(const struct balance_nodes *nodes, const struct profile *f_tm,
			   const struct profile *mu0_p, double psi_span);

struct correction implied_correction(const struct implied *implied, double psi_n);

#endif
