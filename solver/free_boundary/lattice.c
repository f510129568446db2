#include "solver/free_boundary/lattice.h"

#include "solver/support/numeric.h"

enum { SPARE_CELLS = 4 };

struct lattice lattice_around(struct box box)
{
	int cells = LATTICE_SIDE - 1 - 2 * SPARE_CELLS;
	double dr = 2 * box.half_width_m / cells, dz = 2 * box.half_height_m / cells;
	double inner = box.centre.r_m - box.half_width_m;
	double r_min = fmax(inner - SPARE_CELLS * dr, 0.2 * inner);
	double r_max = box.centre.r_m + box.half_width_m + SPARE_CELLS * dr;
	return (struct lattice){.r_min_m = r_min,
				.z_min_m = box.centre.z_m - box.half_height_m - SPARE_CELLS * dz,
				.dr_m = (r_max - r_min) / (LATTICE_SIDE - 1),
				.dz_m = dz};
}

/* Rounds down into [low, high]. NaN gives low. */
INLINED int index_within(double position, int low, int high)
{
	return position >= high ? high : position > low ? (int)position : low;
}

int lattice_nearest_node(const struct lattice *lattice, struct point point)
{
	int last = LATTICE_SIDE - 1 - LATTICE_RIM;
	int i = index_within((point.r_m - lattice->r_min_m) / lattice->dr_m + 0.5, LATTICE_RIM,
			     last);
	int j = index_within((point.z_m - lattice->z_min_m) / lattice->dz_m + 0.5, LATTICE_RIM,
			     last);
	return i + LATTICE_SIDE * j;
}

/* Four nodes from `first`, with their weights for the value and its two derivatives. */
struct stencil {
	int first;
	double weight[3][4];
};

INLINED struct stencil stencil_at(double position)
{
	int cell = index_within(position, 1, LATTICE_SIDE - 3);
	double t = position - cell;
	return (struct stencil){
		cell - 1,
		{{t * (t * (1 - 0.5 * t) - 0.5), t * t * (1.5 * t - 2.5) + 1,
		  t * (t * (2 - 1.5 * t) + 0.5), 0.5 * t * t * (t - 1)},
		 {t * (2 - 1.5 * t) - 0.5, t * (4.5 * t - 5), t * (4 - 4.5 * t) + 0.5,
		  t * (1.5 * t - 1)},
		 {2 - 3 * t, 9 * t - 5, 4 - 9 * t, 3 * t - 1}},
	};
}

INLINED double derivative(const double *map, const struct stencil *r, int r_order,
			  const struct stencil *z, int z_order)
{
	const double *corner = map + r->first + LATTICE_SIDE * z->first;
	double sum = 0;
	for (int i = 0; i < 4; i++) {
		double column = 0;
		for (int j = 0; j < 4; j++) {
			column += z->weight[z_order][j] * corner[i + LATTICE_SIDE * j];
		}
		sum += r->weight[r_order][i] * column;
	}
	return sum;
}

VECTORISED double lattice_value(const struct lattice *lattice, const double *map,
				struct point point)
{
	struct stencil r = stencil_at((point.r_m - lattice->r_min_m) / lattice->dr_m);
	struct stencil z = stencil_at((point.z_m - lattice->z_min_m) / lattice->dz_m);
	return derivative(map, &r, 0, &z, 0);
}

struct lattice_sample lattice_sample(const struct lattice *lattice, const double *map,
				     struct point point)
{
	double per_r = 1 / lattice->dr_m, per_z = 1 / lattice->dz_m;
	struct stencil r = stencil_at((point.r_m - lattice->r_min_m) * per_r);
	struct stencil z = stencil_at((point.z_m - lattice->z_min_m) * per_z);
	return (struct lattice_sample){
		.value = derivative(map, &r, 0, &z, 0),
		.d_r = derivative(map, &r, 1, &z, 0) * per_r,
		.d_z = derivative(map, &r, 0, &z, 1) * per_z,
		.d_rr = derivative(map, &r, 2, &z, 0) * per_r * per_r,
		.d_rz = derivative(map, &r, 1, &z, 1) * per_r * per_z,
		.d_zz = derivative(map, &r, 0, &z, 2) * per_z * per_z,
	};
}

struct box limiter_box(const struct margin_outline *limiter)
{
	struct point low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
	for (int k = 0; k < limiter->count; k++) {
		double r = limiter->r_m[k], z = limiter->z_m[k];
		low = (struct point){fmin(low.r_m, r), fmin(low.z_m, z)};
		high = (struct point){fmax(high.r_m, r), fmax(high.z_m, z)};
	}
	return (struct box){.centre = {(low.r_m + high.r_m) / 2, (low.z_m + high.z_m) / 2},
			    .half_width_m = (high.r_m - low.r_m) / 2,
			    .half_height_m = (high.z_m - low.z_m) / 2};
}

bool limiter_contains(const struct margin_outline *limiter, struct point point)
{
	const double *r = limiter->r_m, *z = limiter->z_m;
	bool inside = false;
	for (int a = limiter->count - 1, b = 0; b < limiter->count; a = b++) {
		if ((z[a] > point.z_m) != (z[b] > point.z_m)) {
			double along = (point.z_m - z[a]) / (z[b] - z[a]);
			inside ^= point.r_m < r[a] + along * (r[b] - r[a]);
		}
	}
	return inside;
}
