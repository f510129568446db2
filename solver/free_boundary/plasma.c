#include "solver/free_boundary/plasma.h"

#include "solver/support/numeric.h"

#include <string.h>

enum {
	SADDLES_MAX = 16,
	CELLS_MIN = 24,
	FIRST = LATTICE_RIM,
	LAST = LATTICE_SIDE - 1 - LATTICE_RIM,
};

/* In psi_N. A hollow current makes the core flat enough for ripples, which are not its edge. An
 * X-point further out than the second figure cuts off no cell. */
static const double CORE_PSI_N = 0.5, FAR_SADDLE_PSI_N = 1.2;

/* An X-point, and the direction back to the axis in cells. */
struct saddle {
	struct point point, inward;
	double psi;
};

struct search {
	const struct lattice *lattice;
	const double *psi;
	struct plasma *plasma;
	int saddle_count;
	struct saddle saddles[SADDLES_MAX];
};

static double core_psi(const struct plasma *plasma)
{
	return plasma->psi_axis - CORE_PSI_N * plasma_span(plasma);
}

static double determinant(const struct lattice_sample *s)
{
	return s->d_rr * s->d_zz - square(s->d_rz);
}

/* Newton's method for a null of the poloidal field within two cells of the point. */
static bool find_null(const struct search *search, struct point *point, struct lattice_sample *s)
{
	const struct lattice *lattice = search->lattice;
	struct point start = *point;
	for (int step = 0; step < 12; step++) {
		*s = lattice_sample(lattice, search->psi, *point);
		double dr = (s->d_rz * s->d_z - s->d_zz * s->d_r) / determinant(s);
		double dz = (s->d_rz * s->d_r - s->d_rr * s->d_z) / determinant(s);
		*point = (struct point){point->r_m + dr, point->z_m + dz};
		if (!(fabs(point->r_m - start.r_m) < 2 * lattice->dr_m &&
		      fabs(point->z_m - start.z_m) < 2 * lattice->dz_m)) {
			return false;
		}
		if (fabs(dr) < 1e-4 * lattice->dr_m && fabs(dz) < 1e-4 * lattice->dz_m) {
			break;
		}
	}
	return true;
}

static bool find_axis(const struct search *search, const struct margin_outline *limiter)
{
	static const int steps[] = {1, -1, LATTICE_SIDE, -LATTICE_SIDE};
	struct plasma *plasma = search->plasma;
	for (int node = -1, best = lattice_nearest_node(search->lattice, plasma->axis);
	     best != node;) {
		node = best;
		plasma->axis = lattice_point(search->lattice, node);
		if (!outline_encloses(*limiter, plasma->axis) ||
		    lattice_nearest_node(search->lattice, plasma->axis) != node) {
			return false;
		}
		for (int k = 0; k < 4; k++) {
			if (search->psi[node + steps[k]] > search->psi[best]) {
				best = node + steps[k];
			}
		}
	}
	struct lattice_sample sample;
	bool found = find_null(search, &plasma->axis, &sample);
	plasma->psi_axis = sample.value;
	return found && determinant(&sample) > 0 && sample.d_rr < 0;
}

/* True when psi stays above the point's own value all the way from the axis. It does not behind
 * an X-point, where the flux is private. */
static bool faces_axis(const struct search *search, struct point point, double psi)
{
	struct point axis = search->plasma->axis;
	double dr = axis.r_m - point.r_m, dz = axis.z_m - point.z_m;
	double cells =
		sqrt(square(dr / search->lattice->dr_m) + square(dz / search->lattice->dz_m));
	double least = psi - 1e-4 * (search->plasma->psi_axis - psi);
	for (int k = 0; k + 1 < cells; k += 1 + k / 4) {
		double along = (k + 0.5) / cells;
		struct point between = {point.r_m + along * dr, point.z_m + along * dz};
		if (lattice_value(search->lattice, search->psi, between) < least) {
			return false;
		}
	}
	return psi < search->plasma->psi_axis;
}

static void try_saddle(struct search *search, int node)
{
	const struct lattice *lattice = search->lattice;
	struct point point = lattice_point(lattice, node), axis = search->plasma->axis;
	point = (struct point){point.r_m + lattice->dr_m / 2, point.z_m + lattice->dz_m / 2};
	struct lattice_sample sample;
	if (search->saddle_count == SADDLES_MAX || !find_null(search, &point, &sample) ||
	    determinant(&sample) >= 0) {
		return;
	}
	for (int k = 0; k < search->saddle_count; k++) {
		struct point known = search->saddles[k].point;
		if (fabs(known.r_m - point.r_m) + fabs(known.z_m - point.z_m) <
		    0.1 * lattice->dr_m) {
			return;
		}
	}
	if (faces_axis(search, point, sample.value)) {
		double dr = axis.r_m - point.r_m, dz = axis.z_m - point.z_m;
		double cell = hypot(dr * lattice->dr_m, dz * lattice->dz_m);
		search->saddles[search->saddle_count++] =
			(struct saddle){point, {dr / cell, dz / cell}, sample.value};
	}
}

/* A null can lie only in a cell whose corners show both signs of both gradients. */
VECTORISED static void find_saddles(struct search *search)
{
	enum { BEGIN = LATTICE_SIDE, END = LATTICE_NODES - 2 * LATTICE_SIDE - 1, ALL_SIGNS = 15 };
	const double *psi = search->psi;
	unsigned char signs[LATTICE_NODES], seen[LATTICE_NODES];
	for (int n = BEGIN; n < LATTICE_NODES - LATTICE_SIDE; n++) {
		signs[n] = (psi[n + 1] > psi[n - 1] ? 1 : 2) |
			   (psi[n + LATTICE_SIDE] > psi[n - LATTICE_SIDE] ? 4 : 8);
	}
	for (int n = BEGIN; n < END; n++) {
		seen[n] = signs[n] | signs[n + 1] | signs[n + LATTICE_SIDE] |
			  signs[n + LATTICE_SIDE + 1];
	}
	for (const unsigned char *hit = seen + BEGIN;
	     (hit = memchr(hit, ALL_SIGNS, seen + END - hit)); hit++) {
		int node = (int)(hit - seen), i = node % LATTICE_SIDE, j = node / LATTICE_SIDE;
		if (i >= FIRST && i < LAST && j >= FIRST && j < LAST) {
			try_saddle(search, node);
		}
	}
}

/* Positive on the plasma's side of the X-point, in cells. */
INLINED double depth(const struct saddle *saddle, double r, double z)
{
	return (r - saddle->point.r_m) * saddle->inward.r_m +
	       (z - saddle->point.z_m) * saddle->inward.z_m;
}

/* psi between two samples of the limiter can peak above both. */
static double peak_between(const struct search *search, struct point a, struct point b)
{
	double start = lattice_value(search->lattice, search->psi, a);
	double end = lattice_value(search->lattice, search->psi, b);
	double middle = lattice_value(search->lattice, search->psi,
				      (struct point){(a.r_m + b.r_m) / 2, (a.z_m + b.z_m) / 2});
	double slope = (end - start) / 2, bend = 2 * middle - start - end;
	return fabs(slope) < bend ? middle + slope * slope / (2 * bend) : start;
}

static void find_boundary(const struct search *search, const struct tables *tables)
{
	struct plasma *plasma = search->plasma;
	double separatrix = -INFINITY;
	for (int k = 0; k < search->saddle_count; k++) {
		separatrix = fmax(separatrix, search->saddles[k].psi);
	}
	int count = tables->limiter_count, touch = -1;
	double highest = separatrix;
	for (int k = 0; k < count; k++) {
		double psi = lattice_value(search->lattice, search->psi, tables->limiter[k]);
		if (psi > highest && faces_axis(search, tables->limiter[k], psi)) {
			highest = psi;
			touch = k;
		}
	}
	for (int side = 0; touch >= 0 && side < 2; side++) {
		struct point next = tables->limiter[(touch + (side ? 1 : count - 1)) % count];
		highest = fmax(highest, peak_between(search, tables->limiter[touch], next));
	}
	plasma->psi_boundary = highest;
	plasma->saddle_psi_n = (plasma->psi_axis - separatrix) / plasma_span(plasma);
}

/* The last column of the plasma in a row, going downhill from the ridge. */
INLINED int row_end(const struct search *search, int j, int ridge, int step)
{
	const double *row = search->psi + LATTICE_SIDE * j;
	double edge = search->plasma->psi_boundary, core = core_psi(search->plasma);
	int i = ridge;
	for (; i != (step > 0 ? LAST : FIRST); i += step) {
		int next = i + step;
		bool climbs_out = row[next] > row[i] && row[i] <= core;
		bool outside = row[next] <= edge &&
			       plasma_share_inside(row + next, LATTICE_SIDE, edge) == 0;
		if (climbs_out || outside) {
			break;
		}
	}
	return i;
}

/* Takes from the cells start to end - 1, which lie at one height, what is behind an X-point. */
INLINED void cut_at_saddles(const struct search *search, double z, int start, int end)
{
	struct plasma *plasma = search->plasma;
	for (int s = 0; s < search->saddle_count; s++) {
		const struct saddle *saddle = &search->saddles[s];
		double psi_n = (plasma->psi_axis - saddle->psi) / plasma_span(plasma);
		bool row_is_clear = depth(saddle, plasma->r_m[start], z) > 0.5 &&
				    depth(saddle, plasma->r_m[end - 1], z) > 0.5;
		if (psi_n > FAR_SADDLE_PSI_N || row_is_clear) {
			continue;
		}
		for (int k = start; k < end; k++) {
			plasma->cell_area_m2[k] *=
				unit_clamp(0.5F + (float)depth(saddle, plasma->r_m[k], z));
		}
	}
}

VECTORISED static void add_row(const struct search *search, int j, int ridge)
{
	const struct lattice lattice = *search->lattice;
	struct plasma *plasma = search->plasma;
	const double *psi = search->psi;
	int first = row_end(search, j, ridge, -1), count = row_end(search, j, ridge, 1) - first + 1;
	int start = plasma->cell_count;
	double axis = plasma->psi_axis, edge = plasma->psi_boundary, per_span = 1 / (axis - edge);
#pragma omp simd
	for (int k = 0; k < count; k++) {
		int node = LATTICE_SIDE * j + first + k;
		plasma->node[start + k] = node;
		plasma->r_m[start + k] = (float)(lattice.r_min_m + (first + k) * lattice.dr_m);
		plasma->psi_n[start + k] = unit_clamp((float)((axis - psi[node]) * per_span));
		plasma->psi_n_per_m_z[start + k] =
			(float)((psi[node - LATTICE_SIDE] - psi[node + LATTICE_SIDE]) *
				(per_span / (2 * lattice.dz_m)));
		plasma->cell_area_m2[start + k] =
			(float)(lattice.dr_m * lattice.dz_m) *
			plasma_share_inside(psi + node, LATTICE_SIDE, edge);
	}
	cut_at_saddles(search, lattice.z_min_m + j * lattice.dz_m, start, start + count);
	plasma->cell_count += count;
}

/* Follows the ridge of psi from the axis, up or down, until it leaves the plasma or starts to rise
 * again beyond an X-point. */
static void add_rows(const struct search *search, int step)
{
	const struct plasma *plasma = search->plasma;
	int node = lattice_nearest_node(search->lattice, plasma->axis), ridge = node % LATTICE_SIDE;
	double before = INFINITY, core = core_psi(plasma);
	for (int j = node / LATTICE_SIDE + (step > 0); j >= FIRST && j <= LAST; j += step) {
		const double *row = search->psi + LATTICE_SIDE * j;
		while (ridge < LAST && row[ridge + 1] > row[ridge]) {
			ridge++;
		}
		while (ridge > FIRST && row[ridge - 1] > row[ridge]) {
			ridge--;
		}
		if ((row[ridge] > before && before < core) ||
		    plasma_share_inside(row + ridge, LATTICE_SIDE, plasma->psi_boundary) == 0) {
			return;
		}
		before = row[ridge];
		add_row(search, j, ridge);
	}
}

bool plasma_find(const struct tables *tables, const double *psi, struct plasma *plasma)
{
	struct search search = {.lattice = &tables->lattice, .psi = psi, .plasma = plasma};
	if (!find_axis(&search, &tables->machine->limiter)) {
		return false;
	}
	find_saddles(&search);
	find_boundary(&search, tables);
	if (!isfinite(plasma_span(plasma)) || plasma_span(plasma) <= 0) {
		return false;
	}
	plasma->cell_count = 0;
	add_rows(&search, -1);
	add_rows(&search, 1);
	double area = 0;
#pragma omp simd reduction(+ : area)
	for (int cell = 0; cell < plasma->cell_count; cell++) {
		area += plasma->cell_area_m2[cell];
	}
	plasma->area_m2 = area;
	return area > CELLS_MIN * tables->lattice.dr_m * tables->lattice.dz_m;
}

VECTORISED double plasma_psi_n(const struct lattice *lattice, const double *psi,
			       const struct plasma *plasma, struct point point)
{
	/* The flux alone would not tell the plasma from the private region behind an X-point. */
	int nearest = lattice_nearest_node(lattice, point), matches = 0;
	for (int cell = 0; cell < plasma->cell_count; cell++) {
		matches += plasma->node[cell] == nearest;
	}
	double psi_n =
		(plasma->psi_axis - lattice_value(lattice, psi, point)) / plasma_span(plasma);
	return matches > 0 ? fmin(fmax(psi_n, 0), 1) : 1;
}

/* q = F / (R sqrt(det H)) and mu0 R J = -trace H, where H is the Hessian of psi. It is taken by
 * differences, because the interpolant's own is not continuous. */
double plasma_axis_q_factor(const struct lattice *lattice, const double *psi,
			    const struct plasma *plasma)
{
	struct point axis = plasma->axis;
	double dr = lattice->dr_m, dz = lattice->dz_m, r = axis.r_m, z = axis.z_m;
	struct lattice_sample inner = lattice_sample(lattice, psi, (struct point){r - dr / 2, z});
	struct lattice_sample outer = lattice_sample(lattice, psi, (struct point){r + dr / 2, z});
	struct lattice_sample below = lattice_sample(lattice, psi, (struct point){r, z - dz / 2});
	struct lattice_sample above = lattice_sample(lattice, psi, (struct point){r, z + dz / 2});
	struct lattice_sample mean = {.d_rr = (outer.d_r - inner.d_r) / dr,
				      .d_rz = (outer.d_z - inner.d_z) / dr,
				      .d_zz = (above.d_z - below.d_z) / dz};
	return -(mean.d_rr + mean.d_zz) / (sqrt(determinant(&mean)) * MU0 * square(axis.r_m));
}
