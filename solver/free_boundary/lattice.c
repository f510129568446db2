#include "solver/free_boundary/lattice.h"

#include "solver/support/numeric.h"

enum { SPARE_CELLS = 4 };

struct lattice lattice_around(struct box box)
{
	int cells = LATTICE_SIDE - 1 - 2 * SPARE_CELLS;
	double dr = 2 * box_half_width_m(box) / cells, dz = 2 * box_half_height_m(box) / cells;
	double inner = box.low.r_m;
	double r_min = fmax(inner - SPARE_CELLS * dr, 0.2 * inner);
	double r_max = box.high.r_m + SPARE_CELLS * dr;
	return (struct lattice){.r_min_m = r_min,
				.z_min_m = box.low.z_m - SPARE_CELLS * dz,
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

void lattice_add_d_r_weights(const struct lattice *lattice, struct point point, double scale,
			     double *map)
{
	struct stencil r = stencil_at((point.r_m - lattice->r_min_m) / lattice->dr_m);
	struct stencil z = stencil_at((point.z_m - lattice->z_min_m) / lattice->dz_m);
	double *corner = map + r.first + LATTICE_SIDE * z.first;
	for (int j = 0; j < 4; j++) {
		for (int i = 0; i < 4; i++) {
			corner[i + LATTICE_SIDE * j] +=
				scale / lattice->dr_m * r.weight[1][i] * z.weight[0][j];
		}
	}
}
