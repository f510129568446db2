/* Grad-Shafranov inside a given boundary, with q and the pressure given as functions of the flux.
 *
 * The unknowns are the surfaces themselves. With s = sqrt(psi_N), a point is
 *     axis + reach(s, theta) * (boundary(theta) - axis),
 * where the reach is a spline in s and a trigonometric polynomial in theta. */
#ifndef SOLVER_LIMIT_FIXED_BOUNDARY_H
#define SOLVER_LIMIT_FIXED_BOUNDARY_H

#include "solver/limit/radial_basis.h"
#include "solver/support/arena.h"
#include "solver/support/clock.h"

enum {
	FIXED_OUTLINE_POINTS = 512,
	FIXED_ANGLES_MAX = 97,
	FIXED_PROFILE_POINTS = 513,
	FIXED_NODES_MAX = RADIAL_ELEMENTS_MAX * RADIAL_SUPPORT,
};

struct fixed_profiles {
	double q, mu0_p_prime; /* per Wb/rad; the pressure is zero on the boundary */
};

struct fixed_problem {
	/* FIXED_OUTLINE_POINTS anticlockwise, at equal steps of any smooth angle. Every ray from
	 * the axis must cross it once. */
	const double *r_m, *z_m;
	double axis_r_m, axis_z_m; /* a first guess */
	double psi_span;	   /* Wb/rad; it sets the strength of the field */
	struct fixed_profiles (*profiles)(double psi_n, const void *context);
	const void *context;

	int angles; /* odd, up to FIXED_ANGLES_MAX */
	struct radial_grading grading;
};

/* A surface on which the profiles are sampled. */
struct fixed_node {
	struct radial_sample basis;
	double weight; /* for integrals over s */
	double q, mu0_p, mu0_p_prime;
};

/* The discrete problem; read-only once it is built. */
struct fixed_mesh {
	int angles, splines, node_count;
	double psi_span, first_axis_r_m, first_axis_z_m;
	struct radial_basis basis;
	struct fixed_node nodes[FIXED_NODES_MAX];	 /* Gauss points */
	struct fixed_node profile[FIXED_PROFILE_POINTS]; /* equal steps of psi */

	/* The boundary at each angle, and its derivative in theta. */
	double r_m[FIXED_ANGLES_MAX], z_m[FIXED_ANGLES_MAX];
	double r_theta[FIXED_ANGLES_MAX], z_theta[FIXED_ANGLES_MAX];

	/* Row by row: angles x angles, and FIXED_OUTLINE_POINTS x angles. */
	double derivative[FIXED_ANGLES_MAX * FIXED_ANGLES_MAX];
	double interpolation[FIXED_OUTLINE_POINTS * FIXED_ANGLES_MAX];
};

/* Plain data. */
struct fixed_solution {
	double pressure_scale; /* the factor on the problem's pressure */
	double axis_r_m, axis_z_m;
	double reach[RADIAL_SPLINES_MAX * FIXED_ANGLES_MAX]; /* [spline * angles + angle] */
};

void fixed_mesh_build(struct fixed_mesh *mesh, const struct fixed_problem *problem);

/* The fewest angles that follow the outline to within `tolerance` of its mean radius. */
int fixed_angles_needed(const double *r_m, const double *z_m, double tolerance);

/* Surfaces shaped like the boundary, with no pressure. */
void fixed_solution_guess(const struct fixed_mesh *mesh, struct fixed_solution *solution);

/* Iterates from the solution given, at its pressure_scale. False, with the solution spoilt, when
 * that does not converge or the deadline passes. */
bool fixed_boundary_solve(const struct fixed_mesh *mesh, struct fixed_solution *solution,
			  const struct deadline *deadline, struct arena scratch);

#endif
