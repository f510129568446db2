/* One surface of a fixed-boundary solution, and the averages over it. */
#ifndef SOLVER_LIMIT_FIXED_SURFACE_H
#define SOLVER_LIMIT_FIXED_SURFACE_H

#include "solver/limit/fixed_boundary.h"

/* The reach and its derivatives, at each angle. */
struct fixed_surface {
	double reach[FIXED_ANGLES_MAX], by_s[FIXED_ANGLES_MAX], by_theta[FIXED_ANGLES_MAX];
};

/* Means over theta, per unit psi and per radian of theta and phi. */
struct fixed_averages {
	double volume;
	double q_over_f;
	double mu0_current; /* enclosed, over 2 pi */
};

/* Writes the theta derivative of every spline's coefficients, laid out as they are. */
void fixed_turn_reach(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
		      double *turned);

void fixed_surface_sample(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
			  const double *turned, const struct radial_sample *basis,
			  struct fixed_surface *surface);

struct fixed_averages fixed_surface_average(const struct fixed_mesh *mesh,
					    const struct fixed_solution *solution, double s,
					    const struct fixed_surface *surface);

/* F on each of the nodes, from force balance. F = q / q_over_f is right as well, but its slope
 * magnifies the mesh's error by (B / B_poloidal)^2, so only its mean is used. */
void fixed_balance_field(const struct fixed_node *nodes, const struct fixed_averages *averages,
			 int count, double pressure_scale, double *f_tm);

#endif
