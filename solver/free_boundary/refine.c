#include "solver/free_boundary/refine.h"

/* After three, the margin is within 0.005 of that of a whole solve on the fine grid. */
enum { SWEEPS = 3 };

/* Where a node of the lattice lies. The sweeps cover the plasma and the nodes beside it. */
enum region { FAR, BESIDE, INSIDE };

struct relaxation {
	const struct plasma *plasma;
	const struct sources *sources;
	unsigned char region[LATTICE_NODES];
	double *psi;

	/* The difference equation at each R of the fine grid, divided by its diagonal. */
	double inward[FINE_SIDE], outward[FINE_SIDE], vertical[FINE_SIDE];
	double per_p_prime[FINE_SIDE], per_ff_prime[FINE_SIDE];

	int first[FINE_SIDE], end[FINE_SIDE]; /* in each row, around the nodes that are swept */
	unsigned char fine_region[FINE_NODES];
};

/* Fills in the odd ones of FINE_SIDE items, from cubics through the even ones. An item is `step`
 * numbers: one node of a row, or one row of the map. */
INLINED void fill_odd(double *items, int step)
{
	for (int k = 3; k < FINE_SIDE - 3; k += 2) {
#pragma omp simd
		for (int i = 0; i < step; i++) {
			double *at = items + k * step + i;
			*at = (9 * (at[-step] + at[step]) - at[-3 * step] - at[3 * step]) / 16;
		}
	}
	for (int i = 0; i < step; i++) {
		double *first = items + step + i, *last = items + (FINE_SIDE - 2) * step + i;
		*first = (3 * first[-step] + 6 * first[step] - first[3 * step]) / 8;
		*last = (3 * last[step] + 6 * last[-step] - last[-3 * step]) / 8;
	}
}

INLINED void interpolate(const double *coarse, double *fine)
{
	for (int j = 0; j < LATTICE_SIDE; j++) {
		double *row = fine + 2 * j * FINE_SIDE;
		for (int i = 0; i < LATTICE_SIDE; i++) {
			row[2 * i] = coarse[i + LATTICE_SIDE * j];
		}
		fill_odd(row, 1);
	}
	fill_odd(fine, FINE_SIDE);
}

static void mark_regions(struct relaxation *self)
{
	const struct plasma *plasma = self->plasma;
	for (int cell = 0; cell < plasma->cell_count; cell++) {
		for (int k = 0; k < 9; k++) {
			self->region[plasma->node[cell] + k % 3 - 1 + LATTICE_SIDE * (k / 3 - 1)] =
				BESIDE;
		}
	}
	for (int cell = 0; cell < plasma->cell_count; cell++) {
		if (plasma->cell_area_m2[cell] > 0) {
			self->region[plasma->node[cell]] = INSIDE;
		}
	}
}

/* A fine node takes the innermost region among the nodes of the lattice around it. */
INLINED void mark_row(struct relaxation *self, int j)
{
	const unsigned char *below = self->region + LATTICE_SIDE * (j / 2);
	const unsigned char *above = self->region + LATTICE_SIDE * ((j + 1) / 2);
	unsigned char *row = self->fine_region + FINE_SIDE * j;
	for (int i = 0; i + 1 < LATTICE_SIDE; i++) {
		int here = int_max(below[i], above[i]), next = int_max(below[i + 1], above[i + 1]);
		row[2 * i] = (unsigned char)here;
		row[2 * i + 1] = (unsigned char)int_max(here, next);
	}
	int first = 1, end = FINE_SIDE - 1;
	while (first < end && row[first] == FAR) {
		first++;
	}
	while (first < end && row[end - 1] == FAR) {
		end--;
	}
	self->first[j] = first;
	self->end[j] = end;
}

/* Delta* psi = -mu0 R J, and mu0 R J = mu0 R^2 p' + FF'. */
static void weigh_stencil(struct relaxation *self, const struct lattice *lattice)
{
	double dr = lattice->dr_m / 2, vertical = 1 / square(lattice->dz_m / 2);
	for (int i = 1; i < FINE_SIDE - 1; i++) {
		double r = lattice->r_min_m + i * dr;
		double inward = r / ((r - dr / 2) * dr * dr),
		       outward = r / ((r + dr / 2) * dr * dr);
		double per_diagonal = 1 / (inward + outward + 2 * vertical);
		self->inward[i] = inward * per_diagonal;
		self->outward[i] = outward * per_diagonal;
		self->vertical[i] = vertical * per_diagonal;
		self->per_p_prime[i] = MU0 * square(r) * per_diagonal;
		self->per_ff_prime[i] = per_diagonal;
	}
}

/* Moves every other node of a row a share of the way to its balance. The first loop takes both
 * colours, since that vectorises. */
INLINED void relax_row(const struct relaxation *self, int j, int colour, double share)
{
	const double *p = self->sources->p_prime, *ff = self->sources->ff_prime;
	const unsigned char *region = self->fine_region + FINE_SIDE * j;
	double *row = self->psi + FINE_SIDE * j;
	double axis = self->plasma->psi_axis, edge = self->plasma->psi_boundary;
	double per_span = 1 / (axis - edge);
	int first = self->first[j], end = self->end[j];
	float place[FINE_SIDE], inside[FINE_SIDE];
	double balance[FINE_SIDE];
#pragma omp simd
	for (int i = first; i < end; i++) {
		const double *at = row + i;
		place[i] = unit_clamp((float)((axis - *at) * per_span)) * (SOURCE_POINTS - 1);
		inside[i] = plasma_share_inside(at, FINE_SIDE, edge);
		balance[i] = self->inward[i] * at[-1] + self->outward[i] * at[1] +
			     self->vertical[i] * (at[-FINE_SIDE] + at[FINE_SIDE]);
	}
	for (int i = first + (first + j + colour + 1) % 2; i < end; i += 2) {
		int below = int_min((int)place[i], SOURCE_POINTS - 2);
		double outer = place[i] - (float)below;
		double source =
			self->per_p_prime[i] * (p[below] + outer * (p[below + 1] - p[below])) +
			self->per_ff_prime[i] * (ff[below] + outer * (ff[below + 1] - ff[below]));
		source *= region[i] == INSIDE ? inside[i] : 0;
		row[i] += region[i] == FAR ? 0 : share * (balance[i] + source - row[i]);
	}
}

VECTORISED void refine_map(const struct lattice *lattice, const struct picard *picard,
			   const struct sources *sources, double fine[FINE_NODES])
{
	struct relaxation self = {.plasma = &picard->plasma, .sources = sources, .psi = fine};
	interpolate(picard->psi, fine);
	mark_regions(&self);
	weigh_stencil(&self, lattice);
	for (int j = 1; j < FINE_SIDE - 1; j++) {
		mark_row(&self, j);
	}
	for (int half_sweep = 0; half_sweep <= 2 * SWEEPS; half_sweep++) {
		/* A whole last step would leave all that is unbalanced on one colour, as a ripple.
		 */
		double share = half_sweep < 2 * SWEEPS ? 1 : 0.5;
		for (int j = 1; j < FINE_SIDE - 1; j++) {
			relax_row(&self, j, half_sweep % 2, share);
		}
	}
}
