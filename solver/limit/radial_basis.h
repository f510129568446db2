/* Clamped B-splines in s = sqrt(psi_N), on elements that shrink towards the edge. */
#ifndef SOLVER_LIMIT_RADIAL_BASIS_H
#define SOLVER_LIMIT_RADIAL_BASIS_H

enum {
	RADIAL_DEGREE = 4,
	RADIAL_SUPPORT = RADIAL_DEGREE + 1, /* splines alive on an element */
	RADIAL_ELEMENTS_MAX = 40,
	RADIAL_SPLINES_MAX = RADIAL_ELEMENTS_MAX + RADIAL_DEGREE,
};

struct radial_basis {
	int elements;
	double breaks[RADIAL_ELEMENTS_MAX + 1];

	/* On element e, spline e + k is the sum over i of powers[e][k][i] (s - breaks[e])^i. */
	double powers[RADIAL_ELEMENTS_MAX][RADIAL_SUPPORT][RADIAL_SUPPORT];
};

/* The splines first to first + RADIAL_DEGREE at one s. */
struct radial_sample {
	double s;
	int first;
	double value[RADIAL_SUPPORT], slope[RADIAL_SUPPORT];
};

/* The widths of elements, roughly: from the edge inwards they grow, up to that of the core. */
struct radial_grading {
	double edge_width, growth, core_width;
};

void radial_basis_build(struct radial_basis *basis, struct radial_grading grading);
struct radial_sample radial_basis_sample(const struct radial_basis *basis, double s);

/* The s that a spline's coefficient stands for: these coefficients give the function s. */
double radial_basis_centre(const struct radial_basis *basis, int spline);

#endif
