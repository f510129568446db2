#include "solver/free_boundary/refine.h"

/* After three, the margin is within 0.005 of that of a whole solve on the fine grid. */
enum { SWEEPS = 3 };

/* Where a node of the lattice lies. The sweeps cover the plasma and the nodes beside it. */
enum region { FAR, BESIDE, INSIDE };

struct relaxation {
	const struct plasma *plasma;
	const struct sources *sources;
	struct lattice grid; /* the fine one */
	unsigned char region[LATTICE_NODES];
	double *psi;
};

/* Fills in the odd entries of a line, from cubics through the even ones. */
static void interpolate_line(double *line, int step)
{
	for (int k = 3; k < FINE_SIDE - 3; k += 2) {
		double *at = line + k * step;
		*at = (9 * (at[-step] + at[step]) - at[-3 * step] - at[3 * step]) / 16;
	}
	double *first = line + step, *last = line + (FINE_SIDE - 2) * step;
	*first = (3 * first[-step] + 6 * first[step] - first[3 * step]) / 8;
	*last = (3 * last[step] + 6 * last[-step] - last[-3 * step]) / 8;
}

static void interpolate(const double *coarse, double *fine)
{
	for (int j = 0; j < LATTICE_SIDE; j++) {
		double *row = fine + 2 * j * FINE_SIDE;
		for (int i = 0; i < LATTICE_SIDE; i++) {
			row[2 * i] = coarse[i + LATTICE_SIDE * j];
		}
		interpolate_line(row, 1);
	}
	for (int i = 0; i < FINE_SIDE; i++) {
		interpolate_line(fine + i, FINE_SIDE);
	}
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

/* The innermost region among the nodes of the lattice around a fine node. */
INLINED int region_of(const struct relaxation *self, int i, int j)
{
	const unsigned char *below = self->region + LATTICE_SIDE * (j / 2);
	const unsigned char *above = self->region + LATTICE_SIDE * ((j + 1) / 2);
	return int_max(int_max(below[i / 2], below[(i + 1) / 2]),
		       int_max(above[i / 2], above[(i + 1) / 2]));
}

/* mu0 R J = mu0 R^2 p' + FF', over the share of the node's cell that is inside the boundary. */
INLINED double source_at(const struct relaxation *self, const double *at, double r_m)
{
	const struct plasma *plasma = self->plasma;
	double psi_n = (plasma->psi_axis - *at) / plasma_span(plasma);
	double place = (double)unit_clamp((float)psi_n) * (SOURCE_POINTS - 1);
	int below = int_min((int)place, SOURCE_POINTS - 2);
	const double *p = self->sources->p_prime + below, *ff = self->sources->ff_prime + below;
	double inner = MU0 * square(r_m) * p[0] + ff[0], outer = MU0 * square(r_m) * p[1] + ff[1];
	return plasma_share_inside(at, FINE_SIDE, plasma->psi_boundary) *
	       (inner + (place - below) * (outer - inner));
}

/* Moves every other node of a column a share of the way to where Delta* psi = -mu0 R J. */
INLINED void relax_column(const struct relaxation *self, int i, int colour, double share)
{
	double dr = self->grid.dr_m, r = self->grid.r_min_m + i * dr;
	double inward = r / ((r - dr / 2) * dr * dr), outward = r / ((r + dr / 2) * dr * dr);
	double vertical = 1 / square(self->grid.dz_m);
	double per_diagonal = 1 / (inward + outward + 2 * vertical);
	for (int j = 1 + (i + colour) % 2; j < FINE_SIDE - 1; j += 2) {
		int region = region_of(self, i, j);
		if (region == FAR) {
			continue;
		}
		double *at = self->psi + i + FINE_SIDE * j;
		double source = region == INSIDE ? source_at(self, at, r) : 0;
		double neighbours = inward * at[-1] + outward * at[1] +
				    vertical * (at[-FINE_SIDE] + at[FINE_SIDE]);
		*at += share * (per_diagonal * (neighbours + source) - *at);
	}
}

VECTORISED void refine_map(const struct lattice *lattice, const struct picard *picard,
			   const struct sources *sources, double fine[FINE_NODES])
{
	struct relaxation self = {
		.plasma = &picard->plasma, .sources = sources, .grid = *lattice, .psi = fine};
	self.grid.dr_m /= 2;
	self.grid.dz_m /= 2;
	interpolate(picard->psi, fine);
	mark_regions(&self);
	for (int half_sweep = 0; half_sweep <= 2 * SWEEPS; half_sweep++) {
		/* A whole last step would leave all that is unbalanced on one colour, as a ripple.
		 */
		double share = half_sweep < 2 * SWEEPS ? 1 : 0.5;
		for (int i = 1; i < FINE_SIDE - 1; i++) {
			relax_column(&self, i, half_sweep % 2, share);
		}
	}
}
