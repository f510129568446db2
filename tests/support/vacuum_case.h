/* Plasma edges given by formulae, and their vacuum energy, for tests and benchmarks. */
#ifndef TESTS_SUPPORT_VACUUM_CASE_H
#define TESTS_SUPPORT_VACUUM_CASE_H

#include "solver/vacuum/vacuum.h"

enum { VACUUM_CASE_POINTS = 256, VACUUM_CASE_HARMONICS_MAX = 128 };

/* Minor radius 0.6 m. The shaped edges have a distorted angle and no symmetry in Z. */
enum edge_shape { EDGE_CIRCLE, EDGE_DEE, EDGE_BEAN };

struct vacuum_case {
	double r_m[VACUUM_CASE_POINTS], z_m[VACUUM_CASE_POINTS], nu[VACUUM_CASE_POINTS];
	struct margin_wall wall;
	struct vacuum_problem problem;
	struct margin_verdict verdict;
	double complex open[VACUUM_CASE_HARMONICS_MAX * VACUUM_CASE_HARMONICS_MAX];
	double complex walled[VACUUM_CASE_HARMONICS_MAX * VACUUM_CASE_HARMONICS_MAX];
};

/* With no wall, n = 1, and m from -4 to 11. */
void vacuum_case_start(struct vacuum_case *c, enum edge_shape shape, double major_m);

bool vacuum_case_solve(struct vacuum_case *c, struct team *team);

/* The least and greatest value of one energy over another, over all displacements. */
struct energy_ratio {
	double least, greatest;
};
struct energy_ratio energy_ratio(int harmonics, const double complex *energy,
				 const double complex *base);

#endif
