#include "solver/limit/anchor.h"

#include "solver/limit/fixed_sample.h"

/* Halving a spline's steps leaves it the same spline, with room for a finer change. */
enum { MAP_POINTS_MIN = 48, MAP_POINTS_MAX = 257, PROFILE_POINTS_MIN = 129 };

static int refined(int count, int least)
{
	while (count < least) {
		count = 2 * count - 1;
	}
	return count;
}

static struct flux_map frame(const struct flux_map *own)
{
	struct flux_map map = *own;
	map.r_count = int_min(refined(own->r_count, MAP_POINTS_MIN), MAP_POINTS_MAX);
	map.z_count = int_min(refined(own->z_count, MAP_POINTS_MIN), MAP_POINTS_MAX);
	map.r_step_m *= (own->r_count - 1.0) / (map.r_count - 1);
	map.z_step_m *= (own->z_count - 1.0) / (map.z_count - 1);
	map.coefficients = NULL;
	return map;
}

bool anchor_set(struct anchor *anchor, const struct equilibrium *equilibrium,
		const struct fixed_mesh *mesh, const struct fixed_solution *first,
		struct arena *arena)
{
	struct flux_map *map = &anchor->map;
	anchor->equilibrium = equilibrium;
	anchor->mesh = mesh;
	*map = frame(&equilibrium->psi_n);
	map->nodes = ARENA_ARRAY(arena, double, map->r_count * map->z_count);
	anchor->missing = ARENA_ARRAY(arena, double, map->r_count * map->z_count);
	if (!map->nodes || !anchor->missing || !fixed_sample_flux(mesh, first, map, *arena)) {
		return false;
	}
	for (int j = 0, node = 0; j < map->z_count; j++) {
		for (int i = 0; i < map->r_count; i++, node++) {
			struct flux_sample own = flux_map_sample(&equilibrium->psi_n,
								 map->r_min_m + i * map->r_step_m,
								 map->z_min_m + j * map->z_step_m);
			anchor->missing[node] = own.value - ANCHOR_EDGE_PSI_N * map->nodes[node];
		}
	}
	fixed_sample_field(mesh, first, anchor->first_f_tm);
	return true;
}

static bool draw_profiles(struct anchor *anchor, const struct fixed_solution *solution, int count,
			  struct arena scratch)
{
	double values[FIXED_PROFILE_POINTS];
	fixed_sample_field(anchor->mesh, solution, values);
	for (int i = 0; i < FIXED_PROFILE_POINTS; i++) {
		values[i] = square(values[i]) - square(anchor->first_f_tm[i]);
	}
	struct profile change;
	if (!profile_fit(&change, values, FIXED_PROFILE_POINTS, &scratch)) {
		return false;
	}
	const struct equilibrium *own = anchor->equilibrium;
	for (int i = 0; i < count; i++) {
		double psi_n = i / (count - 1.0), inner = psi_n / ANCHOR_EDGE_PSI_N;
		double added = profile_value(&change, inner) +
			       fmax(inner - 1, 0) * profile_slope(&change, 1);
		anchor->f_tm[i] = sqrt(square(profile_value(&own->f_tm, psi_n)) + added);
		anchor->pressure_pa[i] =
			solution->pressure_scale * profile_value(&own->mu0_p, psi_n) / MU0;
	}
	return true;
}

bool anchor_draw(struct anchor *anchor, const struct fixed_solution *solution, struct arena scratch,
		 struct margin_snapshot *snapshot)
{
	const struct flux_map *map = &anchor->map;
	int count = refined(anchor->equilibrium->f_tm.count, PROFILE_POINTS_MIN);
	if (!fixed_sample_flux(anchor->mesh, solution, map, scratch) ||
	    !draw_profiles(anchor, solution, count, scratch)) {
		return false;
	}
	for (int node = 0; node < map->r_count * map->z_count; node++) {
		map->nodes[node] = ANCHOR_EDGE_PSI_N * map->nodes[node] + anchor->missing[node];
	}
	*snapshot = fixed_sample_snapshot(map, anchor->equilibrium->psi_span);
	snapshot->axis_r_m = solution->axis_r_m;
	snapshot->axis_z_m = solution->axis_z_m;
	snapshot->profile_count = count;
	snapshot->f_tm = anchor->f_tm;
	snapshot->pressure_pa = anchor->pressure_pa;
	return true;
}
