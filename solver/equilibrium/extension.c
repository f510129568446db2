#include "solver/equilibrium/extension.h"

#include <limits.h>

enum { DOUBTED_NODES = 2, UNREACHED = INT_MAX };
#define HOLE_PSI_N 0.95

struct front {
	struct flux_map *map;
	int *layer; /* for each node: 0 when given, else its distance from those */
	int *queue;
	int queued;
};

static const int R_MOVES[8] = {1, -1, 0, 0, 1, -1, 1, -1}, Z_MOVES[8] = {0, 0, 1, -1, 1, -1, -1, 1};

/* The node so many steps from (i, j) in a direction; -1 off the map. */
static int node_along(const struct flux_map *map, int i, int j, int direction, int steps)
{
	i += steps * R_MOVES[direction];
	j += steps * Z_MOVES[direction];
	return i >= 0 && i < map->r_count && j >= 0 && j < map->z_count ? i + map->r_count * j : -1;
}

/* Producers that clamp often blend or guess the last few nodes before the gap. */
static bool is_doubted(const struct flux_map *map, int i, int j)
{
	for (int steps = 0; steps <= DOUBTED_NODES; steps++) {
		for (int direction = 0; direction < 8; direction++) {
			int node = node_along(map, i, j, direction, steps);
			if (node >= 0 && isnan(map->nodes[node])) {
				return true;
			}
		}
	}
	return false;
}

static void queue_neighbours(struct front *front, int node)
{
	int i = node % front->map->r_count, j = node / front->map->r_count;
	for (int direction = 0; direction < 4; direction++) {
		int next = node_along(front->map, i, j, direction, 1);
		if (next >= 0 && front->layer[next] == UNREACHED) {
			front->layer[next] = front->layer[node] + 1;
			front->queue[front->queued++] = next;
		}
	}
}

/* A cubic keeps the curvature on the boundary; further out, lower orders keep noise from growing.
 */
static int points_wanted(int layer)
{
	return layer == 1 ? 4 : layer == 2 ? 3 : layer <= 12 ? 2 : 1;
}

/* The mean of the polynomials along each line that leads here through earlier layers. */
static double extrapolate(const struct front *front, int node)
{
	static const double binomials[4][4] = {{1}, {2, -1}, {3, -3, 1}, {4, -6, 4, -1}};
	int i = node % front->map->r_count, j = node / front->map->r_count;
	int layer = front->layer[node], wanted = points_wanted(layer), most = 0;
	double sums[5] = {0}, weights[5] = {0};
	for (int direction = 0; direction < (wanted > 1 ? 8 : 4); direction++) {
		double line[4];
		int points = 0;
		for (; points < wanted; points++) {
			int from = node_along(front->map, i, j, direction, points + 1);
			if (from < 0 || front->layer[from] >= layer) {
				break;
			}
			line[points] = front->map->nodes[from];
		}
		double weight = direction < 4 ? 1 : 0.25;
		for (int k = 0; k < points; k++) {
			sums[points] += weight * binomials[points - 1][k] * line[k];
		}
		weights[points] += weight;
		most = int_max(most, points);
	}
	return sums[most] / weights[most];
}

static bool touches_plasma(const struct region *region, int i, int j)
{
	for (int direction = 0; direction < 4; direction++) {
		int node = node_along(&region->map, i, j, direction, 1);
		if (node >= 0 && region->inside[node]) {
			return true;
		}
	}
	return false;
}

bool extension_fill(struct region *region, struct arena scratch, struct flux_point *hole)
{
	struct flux_map *map = &region->map;
	int count = map->r_count * map->z_count;
	struct front front = {map, ARENA_ARRAY(&scratch, int, count),
			      ARENA_ARRAY(&scratch, int, count), 0};
	if (!front.layer || !front.queue) {
		return false;
	}
	for (int node = 0; node < count; node++) {
		bool doubted = !region->inside[node] &&
			       is_doubted(map, node % map->r_count, node / map->r_count);
		front.layer[node] = doubted ? UNREACHED : 0;
	}
	for (int node = 0; node < count; node++) {
		if (front.layer[node] == 0) {
			queue_neighbours(&front, node);
		}
	}
	region->extended = true;
	hole->value = NAN;
	for (int k = 0; k < front.queued; k++) {
		int node = front.queue[k], i = node % map->r_count, j = node / map->r_count;
		double value = extrapolate(&front, node);
		if (value < HOLE_PSI_N && isnan(map->nodes[node]) && touches_plasma(region, i, j)) {
			*hole = (struct flux_point){map->r_min_m + i * map->r_step_m,
						    map->z_min_m + j * map->z_step_m, value};
		}
		map->nodes[node] = value;
		queue_neighbours(&front, node);
	}
	return true;
}
