#include "solver/equilibrium/flux_map.h"

#include "solver/snapshot.h"

#include <stdint.h>
#include <string.h>

bool flux_map_fit(struct flux_map *map, struct arena *arena)
{
	int width = map->r_count, height = map->z_count + 2;
	map->coefficients = ARENA_ARRAY(arena, double, (width + 2) * height);
	struct arena scratch = *arena;
	double *rows = ARENA_ARRAY(&scratch, double, width *height);
	if (!map->coefficients || !rows) {
		arena->exhausted = true;
		return false;
	}
	memcpy(rows + width, map->nodes, sizeof *rows * width * map->z_count);
	spline_fit(rows, map->z_count, width);
	for (int i = 0; i < width; i++) {
		for (int j = 0; j < height; j++) {
			map->coefficients[j + height * (i + 1)] = rows[i + width * j];
		}
	}
	spline_fit(map->coefficients, width, height);
	return true;
}

VECTORISED static void shift_and_scale(double *values, int count, double zero, double scale)
{
	for (int i = 0; i < count; i++) {
		values[i] = (values[i] - zero) * scale;
	}
}

void flux_map_normalise(struct flux_map *map, double zero, double one)
{
	double scale = 1 / (one - zero);
	shift_and_scale(map->nodes, map->r_count * map->z_count, zero, scale);
	shift_and_scale(map->coefficients, (map->r_count + 2) * (map->z_count + 2), zero, scale);
}

bool flux_map_settle(const struct flux_map *map, struct flux_point *point)
{
	for (int iteration = 0; iteration < 30; iteration++) {
		struct flux_sample at = flux_map_sample(map, point->r_m, point->z_m);
		double determinant = flux_sample_determinant(at);
		double r_move = (at.rz * at.z - at.zz * at.r) / determinant;
		double z_move = (at.rz * at.r - at.rr * at.z) / determinant;
		double cells = fabs(r_move) / map->r_step_m + fabs(z_move) / map->z_step_m;
		point->r_m += r_move / fmax(cells, 1);
		point->z_m += z_move / fmax(cells, 1);
		point->value = at.value;
		if (!isfinite(cells) || !(flux_map_depth_m(map, point->r_m, point->z_m) > 0)) {
			return false;
		}
		if (cells < 1e-8) {
			return true;
		}
	}
	return false;
}

/* Marks the nodes of a row that are near the boundary's flux, and whose quadratic through their
 * neighbours has a saddle within a cell or so. Returns how many. */
VECTORISED static int mark_saddles(const double *nodes, int row, int64_t *restrict marks)
{
	int64_t count = 0;
	for (int i = 1; i < row - 1; i++) {
		const double *node = nodes + i;
		double r = (node[1] - node[-1]) / 2, z = (node[row] - node[-row]) / 2;
		double rr = node[1] + node[-1] - 2 * node[0];
		double zz = node[row] + node[-row] - 2 * node[0];
		double rz = (node[row + 1] + node[-row - 1] - node[row - 1] - node[1 - row]) / 4;
		double reach = 1.2 * (rz * rz - rr * zz);
		double room = lesser(reach - fabs(rz * z - zz * r), reach - fabs(rz * r - rr * z));
		marks[i] = lesser(0.2 - fabs(*node - 1), room) > 0;
		count += marks[i];
	}
	return (int)count;
}

static bool is_uphill(const struct flux_map *map, struct flux_point from, struct flux_point to)
{
	enum { STEPS = 24 };
	double highest = from.value;
	for (int i = 1; i <= STEPS; i++) {
		double r = from.r_m + (to.r_m - from.r_m) * i / STEPS;
		double z = from.z_m + (to.z_m - from.z_m) * i / STEPS;
		double value = flux_map_sample(map, r, z).value;
		if (value < highest - 1e-4) {
			return false;
		}
		highest = fmax(highest, value);
	}
	return true;
}

double flux_map_lowest_saddle(const struct flux_map *map, struct flux_point axis)
{
	double lowest = INFINITY;
	int64_t marks[MARGIN_GRID_MAX] = {0};
	for (int j = 1; j < map->z_count - 1; j++) {
		const double *row = map->nodes + map->r_count * j;
		int left = mark_saddles(row, map->r_count, marks);
		for (int i = 1; left > 0; i++) {
			if (!marks[i]) {
				continue;
			}
			left--;
			struct flux_point saddle = {map->r_min_m + i * map->r_step_m,
						    map->z_min_m + j * map->z_step_m, row[i]};
			if (flux_map_settle(map, &saddle) && saddle.value < lowest &&
			    fabs(saddle.value - 1) < 0.2 && is_uphill(map, axis, saddle)) {
				lowest = saddle.value;
			}
		}
	}
	return lowest;
}
