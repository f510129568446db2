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
	double value, r, z, rr, rz, zz, rrr, rrz, rzz, zzz;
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

/* Unlike fmin(), this vectorises. It is NaN when b is. */
INLINED double lesser(double a, double b)
{
	return a < b ? a : b;
}

/* How far a point is inside the box and outside R = 0. */
INLINED double flux_map_depth_m(const struct flux_map *map, double r_m, double z_m)
{
	double r = r_m - map->r_min_m, z = z_m - map->z_min_m;
	return lesser(lesser(r_m, lesser(r, map->r_step_m * (map->r_count - 1) - r)),
		      lesser(z, map->z_step_m * (map->z_count - 1) - z));
}

/* A point outside the box reads as the nearest one inside. */
struct flux_place {
	struct spline_place r, z;
};

INLINED struct flux_place flux_map_place(const struct flux_map *map, double r_m, double z_m)
{
	return (struct flux_place){
		spline_place((r_m - map->r_min_m) * (1 / map->r_step_m), map->r_count),
		spline_place((z_m - map->z_min_m) * (1 / map->z_step_m), map->z_count),
	};
}

/* The index of the first of the 4 x 4 coefficients that bear on a place. */
INLINED int flux_map_patch(const struct flux_map *map, struct flux_place place)
{
	return place.z.first + (map->z_count + 2) * place.r.first;
}

/* Reads those coefficients from patch[i * r_stride + j * z_stride]. */
INLINED struct flux_sample flux_map_blend(const struct flux_map *map, struct flux_place place,
					  const double *patch, int r_stride, int z_stride)
{
	double per_r = 1 / map->r_step_m, per_z = 1 / map->z_step_m;
	struct cubic in_z[4];
#pragma GCC unroll 4
	for (int i = 0; i < 4; i++) {
		const double *c = patch + i * r_stride;
		in_z[i] = spline_cubic(c[0], c[z_stride], c[2 * z_stride], c[3 * z_stride],
				       place.z.t);
	}
#define IN_R(part) spline_cubic(in_z[0].part, in_z[1].part, in_z[2].part, in_z[3].part, place.r.t)
	struct cubic value = IN_R(value), slope = IN_R(slope), bend = IN_R(bend),
		     third = IN_R(third);
#undef IN_R
	return (struct flux_sample){
		.value = value.value,
		.r = value.slope * per_r,
		.z = slope.value * per_z,
		.rr = value.bend * (per_r * per_r),
		.rz = slope.slope * (per_r * per_z),
		.zz = bend.value * (per_z * per_z),
		.rrr = value.third * (per_r * per_r * per_r),
		.rrz = slope.bend * (per_r * per_r * per_z),
		.rzz = bend.slope * (per_r * per_z * per_z),
		.zzz = third.value * (per_z * per_z * per_z),
	};
}

INLINED struct flux_sample flux_map_sample(const struct flux_map *map, double r_m, double z_m)
{
	struct flux_place place = flux_map_place(map, r_m, z_m);
	return flux_map_blend(map, place, map->coefficients + flux_map_patch(map, place),
			      map->z_count + 2, 1);
}

static inline double flux_sample_determinant(struct flux_sample sample)
{
	return sample.rr * sample.zz - sample.rz * sample.rz;
}

#endif
