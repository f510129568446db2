/* Flux surfaces as the places where rays from the magnetic axis meet them. */
#ifndef SOLVER_EQUILIBRIUM_CONTOUR_H
#define SOLVER_EQUILIBRIUM_CONTOUR_H

#include "solver/equilibrium/flux_map.h"

enum {
	RAY_BUNDLE = 32, /* rays that are traced together; every count is a multiple */
	PILOT_RAYS = 128,
	SPACING_TERMS = 24,
	FAN_ARRAYS = 4,
	CONTOUR_ARRAYS = 4,
};
#define PILOT_PSI_N 0.995

/* What one trace of the edge at equal angles teaches: how far it is, and where rays are needed. */
struct pilot {
	double length_m[PILOT_RAYS];
	/* The ray angle alpha(t) has slope 1 + the sum over k >= 1 of these times cos and sin k t.
	 */
	double spacing_cos[SPACING_TERMS], spacing_sin[SPACING_TERMS];
};

/* Rays at equal steps of t, anticlockwise from the outboard midplane. */
struct fan {
	const struct flux_map *map; /* borrowed; psi_N */
	struct flux_point axis;
	int count;
	double *cosine, *sine;
	double *weight;	 /* d alpha / dt */
	double *reach_m; /* roughly, to the edge */
};

/* On each ray: the distance to the surface, the first and second derivatives of psi_N along the
 * ray there, and the first derivative across it. */
struct contour {
	double rho;
	double *length_m, *slope, *bend, *across;
};

/* False when the surface PILOT_PSI_N is not closed, or is not met once by every ray. */
bool pilot_trace(const struct flux_map *map, struct flux_point axis, struct pilot *pilot);

/* Both borrow memory: FAN_ARRAYS or CONTOUR_ARRAYS times count numbers. */
struct fan fan_spread(const struct flux_map *map, struct flux_point axis, const struct pilot *pilot,
		      int count, double *memory);
struct contour contour_blank(int count, double *memory);

/* Moves the contour to rho > 0, which is quickest from a surface just inside it. False when some
 * ray does not meet that surface. */
bool contour_move(struct contour *contour, const struct fan *fan, double rho);

/* The cosine and sine of angles from 0 to 2 pi, to 1e-13, in a form that vectorises. */
INLINED void unit_vector(double angle, double *cosine, double *sine)
{
	double x = (angle - M_PI) / 8, xx = x * x, c = 1, s = 1;
#pragma GCC unroll 6
	for (int k = 12; k > 0; k -= 2) {
		c = 1 - xx * c * (1.0 / (k * (k - 1)));
		s = 1 - xx * s * (1.0 / (k * (k + 1)));
	}
	s *= x;
#pragma GCC unroll 3
	for (int doubling = 0; doubling < 3; doubling++) {
		double product = s * c;
		c = c * c - s * s;
		s = 2 * product;
	}
	*cosine = -c;
	*sine = -s;
}

#endif
