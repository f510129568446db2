#include "solver/equilibrium/grid.h"

/* Allows for a constant that has been through arithmetic. */
static bool same(double a, double b)
{
	return fabs(a - b) <= 1e-12 * fabs(b);
}

struct grid grid_view(const struct margin_snapshot *s)
{
	struct grid grid = {
		.snapshot = s,
		.r_step_m = (s->r_max_m - s->r_min_m) / (s->r_count - 1),
		.z_step_m = (s->z_max_m - s->z_min_m) / (s->z_count - 1),
	};
	for (int corner = 0; corner < 4 && !grid.has_gaps; corner++) {
		const double *cell = s->psi + corner % 2 * (s->r_count - 2) +
				     corner / 2 * (s->z_count - 2) * s->r_count;
		grid.filler = cell[corner % 2 + corner / 2 * s->r_count];
		grid.has_gaps = isnan(grid.filler) ||
				(same(cell[0], cell[1]) && same(cell[0], cell[s->r_count]) &&
				 same(cell[0], cell[s->r_count + 1]));
	}
	return grid;
}

/* A lone node that equals the filler is real: the flux on the axis is often zero too. */
bool grid_is_gap(const struct grid *grid, int i, int j)
{
	const struct margin_snapshot *s = grid->snapshot;
	double psi = s->psi[i + s->r_count * j];
	if (!same(psi, grid->filler)) {
		return isnan(psi);
	}
	int equal = 0;
	for (int b = int_max(j - 1, 0); b <= int_min(j + 1, s->z_count - 1); b++) {
		for (int a = int_max(i - 1, 0); a <= int_min(i + 1, s->r_count - 1); a++) {
			equal += same(s->psi[a + s->r_count * b], grid->filler);
		}
	}
	return equal > 1;
}

double grid_value(const struct grid *grid, double r_m, double z_m)
{
	const struct margin_snapshot *s = grid->snapshot;
	double x = (r_m - s->r_min_m) / grid->r_step_m, y = (z_m - s->z_min_m) / grid->z_step_m;
	if (!(x >= 0 && x < s->r_count && y >= 0 && y < s->z_count)) {
		return NAN;
	}
	int i = (int)x, j = (int)y;
	x -= i;
	y -= j;
	return (1 - y) * ((1 - x) * grid_node(grid, i, j) + x * grid_node(grid, i + 1, j)) +
	       y * ((1 - x) * grid_node(grid, i, j + 1) + x * grid_node(grid, i + 1, j + 1));
}

/* Where to look first: the stated axis, or the middle of the boundary, the limiter or the grid. */
static void expected_axis(const struct grid *grid, double *r_m, double *z_m)
{
	const struct margin_snapshot *s = grid->snapshot;
	const struct margin_outline hints[] = {
		{1, &s->axis_r_m, &s->axis_z_m}, s->boundary, s->limiter};
	for (int k = 0; k < 3; k++) {
		*r_m = *z_m = 0;
		for (int i = 0; i < hints[k].count; i++) {
			*r_m += hints[k].r_m[i] / hints[k].count;
			*z_m += hints[k].z_m[i] / hints[k].count;
		}
		if (*r_m > 0 && !isnan(grid_value(grid, *r_m, *z_m))) {
			return;
		}
	}
	*r_m = (s->r_min_m + s->r_max_m) / 2;
	*z_m = (s->z_min_m + s->z_max_m) / 2;
}

/* A tie goes to the earlier node, so that a symmetric pair counts once. */
static bool is_extremum(const struct grid *grid, struct extremum at, int r_stride, int z_stride)
{
	for (int k = 0; k < 9; k++) {
		double other = grid_node(grid, at.i + (k % 3 - 1) * r_stride,
					 at.j + (k / 3 - 1) * z_stride);
		double climb = at.rise * (other - at.psi);
		if (!(k < 4 ? climb > 0 : climb >= 0)) {
			return false;
		}
	}
	return true;
}

struct nearest {
	int count;
	struct extremum *found;
	double distance_m[EXTREMA_MAX];
};

static void keep_if_near(struct nearest *nearest, struct extremum at, double distance_m)
{
	int place = nearest->count;
	for (; place > 0 && nearest->distance_m[place - 1] > distance_m; place--) {
		if (place < EXTREMA_MAX) {
			nearest->found[place] = nearest->found[place - 1];
			nearest->distance_m[place] = nearest->distance_m[place - 1];
		}
	}
	if (place < EXTREMA_MAX) {
		nearest->found[place] = at;
		nearest->distance_m[place] = distance_m;
		nearest->count = int_min(nearest->count + 1, EXTREMA_MAX);
	}
}

int grid_extrema(const struct grid *grid, struct extremum found[EXTREMA_MAX])
{
	enum { SCANNED_STEPS = 64 }; /* at least, each way: enough to see any plasma */
	const struct margin_snapshot *s = grid->snapshot;
	int r_stride = int_max((s->r_count - 1) / SCANNED_STEPS, 1);
	int z_stride = int_max((s->z_count - 1) / SCANNED_STEPS, 1);
	double r_m, z_m;
	expected_axis(grid, &r_m, &z_m);
	struct nearest nearest = {.found = found};
	for (int j = z_stride; j < s->z_count - z_stride; j += z_stride) {
		const double *row = s->psi + s->r_count * j;
		for (int i = r_stride; i < s->r_count - r_stride; i += r_stride) {
			bool low = row[i] < row[i - r_stride];
			if (low ? row[i] > row[i + r_stride] : row[i] < row[i + r_stride]) {
				continue;
			}
			struct extremum at = {i, j, row[i], low ? 1 : -1};
			if (is_extremum(grid, at, r_stride, z_stride)) {
				keep_if_near(&nearest, at,
					     hypot(s->r_min_m + i * grid->r_step_m - r_m,
						   s->z_min_m + j * grid->z_step_m - z_m));
			}
		}
	}
	return nearest.count;
}

/* How far a ray goes before it meets the outline. */
static double ray_reach_m(struct margin_outline outline, double r_m, double z_m, double c, double s)
{
	double reach = INFINITY;
	for (int a = outline.count - 1, b = 0; b < outline.count; a = b++) {
		double r_a = outline.r_m[a] - r_m, z_a = outline.z_m[a] - z_m;
		double r_b = outline.r_m[b] - r_m, z_b = outline.z_m[b] - z_m;
		double side_a = z_a * c - r_a * s, side_b = z_b * c - r_b * s;
		if ((side_a < 0) != (side_b < 0)) {
			double length = (r_a * z_b - r_b * z_a) / (side_b - side_a);
			reach = length > 0 ? fmin(reach, length) : reach;
		}
	}
	return reach;
}

double grid_last_closed(const struct grid *grid, struct extremum from, struct margin_outline within)
{
	enum { RAYS = 360, STEPS_MAX = 2 * MARGIN_GRID_MAX };
	const struct margin_snapshot *snapshot = grid->snapshot;
	double r_m = snapshot->r_min_m + from.i * grid->r_step_m;
	double z_m = snapshot->z_min_m + from.j * grid->z_step_m, lowest = INFINITY;
	for (int ray = 0; ray < RAYS; ray++) {
		double c = cos(ray * TAU / RAYS), s = sin(ray * TAU / RAYS), ridge = 0;
		double step = 1 / hypot(c / grid->r_step_m, s / grid->z_step_m);
		double reach = ray_reach_m(within, r_m, z_m, c, s);
		for (int k = 1; k < STEPS_MAX && (k - 1) * step < reach && ridge < lowest; k++) {
			double length = fmin(k * step, reach);
			double height =
				from.rise *
				(grid_value(grid, r_m + length * c, z_m + length * s) - from.psi);
			/* The extremum's node is only near the true one, so a ray may start
			 * downhill. */
			if (isnan(height) || (ridge > 0 && height < 0.99 * ridge)) {
				break;
			}
			ridge = fmax(ridge, height);
		}
		lowest = fmin(lowest, ridge);
	}
	return from.psi + from.rise * lowest;
}
