/* Normalised flux on a box of nodes around the plasma, and the bicubic spline through it. */
#ifndef SOLVER_EQUILIBRIUM_FLUX_MAP_H
#define SOLVER_EQUILIBRIUM_FLUX_MAP_H

#include "solver/equilibrium/spline.h"

struct flux_map {
	int r_count, z_count;
	double r_min_m, z_min_m, r_step_m, z_step_m;
	double *nodes;	      /* [i + r_count * j] */
	double *coefficients; /* [j + (z_count + 2) * i] */
};

/* The value and its derivatives along R and Z. */
struct flux_sample {
	double value, r, z, rr, rz, zz;
};

struct flux_point {
	double r_m, z_m, value;
};

/* Makes the coefficients from the nodes, in the arena. False when that is full. */
bool flux_map_fit(struct flux_map *map, struct arena *arena);

/* Changes nodes and spline alike, so that `zero` becomes 0 and `one` becomes 1. */
void flux_map_normalise(struct flux_map *map, double zero, double one);

/* Moves the point to where the gradient vanishes. False when there is no such place nearby. */
bool flux_map_settle(const struct flux_map *map, struct flux_point *point);

/* The value at the lowest saddle that is seen from the axis, uphill all the way, and that lies
 * within a fifth of the boundary's flux. INFINITY when there is none. */
double flux_map_lowest_saddle(const struct flux_map *map, struct flux_point axis);

INLINED bool flux_map_contains(const struct flux_map *map, double r_m, double z_m)
{
	double r = r_m - map->r_min_m, z = z_m - map->z_min_m;
	return (r_m > 0) & (r >= 0) & (r <= map->r_step_m * (map->r_count - 1)) & (z >= 0) &
	       (z <= map->z_step_m * (map->z_count - 1));
}

/* A point outside the box reads as the nearest one inside. */
INLINED struct flux_sample flux_map_sample(const struct flux_map *map, double r_m, double z_m)
{
	double per_r = 1 / map->r_step_m, per_z = 1 / map->z_step_m;
	struct spline_weights r = spline_weights((r_m - map->r_min_m) * per_r, map->r_count);
	struct spline_weights z = spline_weights((z_m - map->z_min_m) * per_z, map->z_count);
	double value[4], slope[4], bend[4];
#pragma GCC unroll 4
	for (int i = 0; i < 4; i++) {
		int at = z.first + (map->z_count + 2) * (r.first + i);
		const double *c = map->coefficients;
		double column[4] = {c[at], c[at + 1], c[at + 2], c[at + 3]};
		value[i] = spline_sum(z.value, column);
		slope[i] = spline_sum(z.slope, column);
		bend[i] = spline_sum(z.bend, column);
	}
	return (struct flux_sample){
		.value = spline_sum(r.value, value),
		.r = spline_sum(r.slope, value) * per_r,
		.z = spline_sum(r.value, slope) * per_z,
		.rr = spline_sum(r.bend, value) * (per_r * per_r),
		.rz = spline_sum(r.slope, slope) * (per_r * per_z),
		.zz = spline_sum(r.value, bend) * (per_z * per_z),
	};
}

static inline double flux_sample_determinant(struct flux_sample sample)
{
	return sample.rr * sample.zz - sample.rz * sample.rz;
}

#endif
