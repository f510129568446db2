/* The rectangular lattice on which a free-boundary equilibrium is computed. A map on it is stored
 * as map[i + LATTICE_SIDE * j] at (R_i, Z_j). */
#ifndef SOLVER_FREE_BOUNDARY_LATTICE_H
#define SOLVER_FREE_BOUNDARY_LATTICE_H

#include "solver/geometry/polygon.h"

enum {
	LATTICE_SIDE = 65,
	LATTICE_NODES = LATTICE_SIDE * LATTICE_SIDE,
	LATTICE_RIM = 2, /* nodes on each side that never carry plasma current */
};

struct lattice {
	double r_min_m, z_min_m, dr_m, dz_m;
};

struct lattice_sample {
	double value, d_r, d_z, d_rr, d_rz, d_zz;
};

static inline struct point lattice_point(const struct lattice *lattice, int node)
{
	int i = node % LATTICE_SIDE, j = node / LATTICE_SIDE;
	return (struct point){lattice->r_min_m + i * lattice->dr_m,
			      lattice->z_min_m + j * lattice->dz_m};
}

/* Covers the box with a few cells to spare. */
struct lattice lattice_around(struct box box);

/* The closest node that is not in the rim. */
int lattice_nearest_node(const struct lattice *lattice, struct point point);

/* Catmull-Rom interpolation: the value and the gradient are continuous. */
double lattice_value(const struct lattice *lattice, const double *map, struct point point);
struct lattice_sample lattice_sample(const struct lattice *lattice, const double *map,
				     struct point point);

/* Adds to a map `scale` times the weight of each node in the d_r of a sample at the point. */
void lattice_add_d_r_weights(const struct lattice *lattice, struct point point, double scale,
			     double *map);

#endif
