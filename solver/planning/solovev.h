/* Solovev's exact equilibria, for checks and calibration that need no file. */
#ifndef SOLVER_PLANNING_SOLOVEV_H
#define SOLVER_PLANNING_SOLOVEV_H

#include "solver/snapshot.h"

#include <stdbool.h>

/* psi is proportional to (R^2 - R_x^2) Z^2 / elongation^2 + (R^2 - R_0^2)^2 / 4, with the axis at
 * R_0 = 3 m and 2 T there. On the boundary R^2 runs over R_0^2 (1 +- 2 epsilon). A diverted one has
 * two X-points at its innermost R; otherwise R_x is 0. */
struct solovev {
	double epsilon, elongation, q0;
	bool diverted;
	int r_count, z_count;
};

/* The profiles have r_count points. */
struct solovev_arrays {
	double *psi, *f_tm, *pressure_pa, *ff_prime, *p_prime;
};

/* Fills the arrays, and returns a snapshot that borrows them. */
struct margin_snapshot solovev_make(struct solovev shape, struct solovev_arrays arrays);

#endif
