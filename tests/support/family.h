/* A seeded family of equilibria that leans on the cases which trouble a stability code. */
#ifndef TESTS_SUPPORT_FAMILY_H
#define TESTS_SUPPORT_FAMILY_H

#include "solver/snapshot.h"
#include "solver/support/arena.h"

#include <stdint.h>

/* The seed chooses the trait in turn. Shape, aspect ratio and pressure vary in all of them. */
enum family_trait {
	FAMILY_ORDINARY,
	FAMILY_REVERSED_SHEAR,
	FAMILY_Q_MIN_BY_RATIONAL,
	FAMILY_RATIONAL_ON_AXIS,
	FAMILY_PEDESTAL,
	FAMILY_NEGATIVE_TRIANGULARITY,
	FAMILY_SPHERICAL,
	FAMILY_TRAITS,
};

enum { FAMILY_ARENA_BYTES = 64 << 20 };

struct family_recipe {
	enum family_trait trait;
	double aspect_ratio, elongation, triangularity;
	double tilt; /* the top's triangularity less the mean */

	/* 1 / q falls from 1 / q0 to 1 / q_edge as slope x + (1 - slope) x^2, with x = psi_N, so a
	 * negative slope reverses the shear. */
	double q0, q_edge, slope;

	double beta_n;	 /* roughly */
	double peaking;	 /* 0 for a broad core, 1 for a peaked one */
	double pedestal; /* its share of the pressure on the axis */
	int grid_points;
};

struct family_recipe family_recipe(uint64_t seed);
const char *family_trait_name(enum family_trait trait);
double family_q(const struct family_recipe *recipe, double psi_n);

/* The snapshot's arrays are taken from the arena. False when no equilibrium is found. */
bool family_build(const struct family_recipe *recipe, struct arena *arena,
		  struct margin_snapshot *snapshot);

#endif
