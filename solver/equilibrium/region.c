#include "solver/equilibrium/region.h"

#include <string.h>

enum {
	STEPS_KEPT = 128, /* across the plasma, at least, when nodes are skipped */
	MARGIN_NODES = 6, /* a spline forgets its ends by a factor of 3.7 a node */
};

/* Above this flux a fall means a ridge with private flux behind it; below, it is noise. */
#define RIDGE_PSI_N 0.7

struct span {
	int low, high; /* inclusive */
};

struct scan {
	const struct grid *grid;
	double psi_axis, per_span;
	struct span r, z;
	struct span rows[MARGIN_GRID_MAX];
};

static double height(const struct scan *scan, int i, int j)
{
	return (grid_node(scan->grid, i, j) - scan->psi_axis) * scan->per_span;
}

static int climb(const struct scan *scan, int i, int j, int step)
{
	for (double here = height(scan, i, j);; i += step) {
		double next = height(scan, i + step, j);
		if (!(next < 1) || (here > RIDGE_PSI_N && next < here)) {
			return i;
		}
		here = next;
	}
}

/* The floor of the valley in row j, looked for from i and from where the row before had plasma. */
static int valley(const struct scan *scan, int i, int j, struct span before)
{
	for (int other = before.low; isnan(height(scan, i, j)) && other <= before.high; other++) {
		i = other;
	}
	for (int step = -1; step <= 1; step += 2) {
		while (height(scan, i + step, j) < height(scan, i, j)) {
			i += step;
		}
	}
	return i;
}

/* Follows the valley from the axis until it reaches the boundary or passes over an X-point. */
static void scan_rows(struct scan *scan, struct extremum axis, int step)
{
	double floor_before = 0;
	struct span row = {axis.i, axis.i};
	for (int i = axis.i, j = axis.j;; j += step) {
		i = valley(scan, i, j, row);
		double floor = height(scan, i, j);
		if (!(floor < 1) || (floor_before > RIDGE_PSI_N && floor < floor_before - 1e-4)) {
			return;
		}
		floor_before = fmax(floor_before, floor);
		scan->rows[j] = row = (struct span){climb(scan, i, j, -1), climb(scan, i, j, 1)};
		scan->r = (struct span){int_min(scan->r.low, row.low),
					int_max(scan->r.high, row.high)};
		scan->z = (struct span){int_min(scan->z.low, j), int_max(scan->z.high, j)};
	}
}

struct cut {
	int first, stride, count;
};

static struct cut cut_side(struct span plasma, int grid_count)
{
	int across = plasma.high - plasma.low;
	int room = int_min(plasma.low, grid_count - 1 - plasma.high);
	int stride = int_max(int_min(across / STEPS_KEPT, room), 1);
	int margin = across / 10 + MARGIN_NODES * stride;
	int low = int_max(plasma.low - margin, 0),
	    high = int_min(plasma.high + margin, grid_count - 1);
	return (struct cut){low + (high - low) % stride / 2, stride, (high - low) / stride + 1};
}

static void copy_row(const struct scan *scan, struct cut r, int j, double *nodes, bool *inside)
{
	const struct margin_snapshot *s = scan->grid->snapshot;
	const double *row = s->psi + s->r_count * j + r.first;
	for (int k = 0; k < r.count; k++) {
		nodes[k] = (row[k * r.stride] - scan->psi_axis) * scan->per_span;
	}
	for (int k = 0; scan->grid->has_gaps && k < r.count; k++) {
		nodes[k] = grid_is_gap(scan->grid, r.first + k * r.stride, j) ? NAN : nodes[k];
	}
	memset(inside, 0, sizeof *inside * r.count);
	if (j >= scan->z.low && j <= scan->z.high) {
		int low = (scan->rows[j].low - r.first + r.stride - 1) / r.stride;
		int high = int_min((scan->rows[j].high - r.first) / r.stride, r.count - 1);
		for (int k = int_max(low, 0); k <= high; k++) {
			inside[k] = true;
		}
	}
}

bool region_cut(const struct grid *grid, const struct reading *reading, struct arena *arena,
		struct region *region)
{
	const struct margin_snapshot *s = grid->snapshot;
	struct extremum axis = reading->axis;
	struct scan scan = {grid, axis.psi, 1 / (reading->psi_boundary - axis.psi),
			    .r = {axis.i, axis.i}, .z = {axis.j, axis.j}};
	scan_rows(&scan, axis, 1);
	scan_rows(&scan, axis, -1);
	struct cut r = cut_side(scan.r, s->r_count), z = cut_side(scan.z, s->z_count);
	int count = r.count * z.count;
	region->extended = false;
	region->inside = ARENA_ARRAY(arena, bool, count);
	region->map = (struct flux_map){
		.r_count = r.count,
		.z_count = z.count,
		.r_min_m = s->r_min_m + r.first * grid->r_step_m,
		.z_min_m = s->z_min_m + z.first * grid->z_step_m,
		.r_step_m = r.stride * grid->r_step_m,
		.z_step_m = z.stride * grid->z_step_m,
		.nodes = ARENA_ARRAY(arena, double, count),
	};
	if (!region->inside || !region->map.nodes) {
		return false;
	}
	for (int k = 0; k < z.count; k++) {
		copy_row(&scan, r, z.first + k * z.stride, region->map.nodes + k * r.count,
			 region->inside + k * r.count);
	}
	return true;
}
