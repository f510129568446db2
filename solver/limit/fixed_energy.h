/* Derivatives of the energy that an equilibrium makes least at fixed q(psi) and p(psi):
 *     W = integral of (B^2 / 2 - mu0 p) dV.
 * Unknowns are the reach's coefficients, less the first and last spline's. */
#ifndef SOLVER_LIMIT_FIXED_ENERGY_H
#define SOLVER_LIMIT_FIXED_ENERGY_H

#include "solver/limit/fixed_surface.h"

/* The solution on the Gauss nodes. */
struct fixed_state {
	struct fixed_surface surfaces[FIXED_NODES_MAX];
	struct fixed_averages averages[FIXED_NODES_MAX];
	double f_exact[FIXED_NODES_MAX];    /* the F that gives q */
	double f_balanced[FIXED_NODES_MAX]; /* the F that balances forces; the same in the end */
};

/* A derivative by each unknown; the fixed splines have their places too. */
struct fixed_vector {
	double reach[RADIAL_SPLINES_MAX * FIXED_ANGLES_MAX];
};

/* The gradient's derivatives: by the reach, in LAPACK's lower band storage with fixed_band_rows,
 * and by the axis's R and Z. */
struct fixed_hessian {
	double *band;
	struct fixed_vector by_axis[2];
};

static inline int fixed_band_rows(const struct fixed_mesh *mesh)
{
	/* One is spare, so that BLAS takes a whole element. */
	return RADIAL_SUPPORT * mesh->angles + 1;
}

static inline int fixed_unknowns(const struct fixed_mesh *mesh)
{
	return (mesh->splines - 2) * mesh->angles;
}

/* False when surfaces cross. */
bool fixed_state_sample(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
			struct fixed_state *state);

void fixed_energy_gradient(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
			   const struct fixed_state *state, struct fixed_vector *gradient);

/* damping, from 0, stiffens the surfaces against squeezing. False when the scratch is too small. */
bool fixed_energy_hessian(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
			  const struct fixed_state *state, double damping,
			  struct fixed_hessian *hessian, struct arena scratch);

#endif
