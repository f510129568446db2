#include "solver/equilibrium/equilibrium.h"

#include "solver/equilibrium/figures.h"

bool equilibrium_build(const struct margin_snapshot *snapshot, struct team *team,
		       struct arena *arena, struct equilibrium *equilibrium,
		       struct margin_verdict *verdict)
{
	(void)team;
	struct flux_map *map = &equilibrium->psi_n;
	int count = snapshot->r_count * snapshot->z_count;
	double span = snapshot->psi_boundary - snapshot->psi_axis;
	*map = (struct flux_map){
		.r_count = snapshot->r_count,
		.z_count = snapshot->z_count,
		.r_min_m = snapshot->r_min_m,
		.z_min_m = snapshot->z_min_m,
		.r_step_m = (snapshot->r_max_m - snapshot->r_min_m) / (snapshot->r_count - 1),
		.z_step_m = (snapshot->z_max_m - snapshot->z_min_m) / (snapshot->z_count - 1),
		.nodes = ARENA_ARRAY(arena, double, count),
	};
	for (int i = 0; map->nodes && i < count; i++) {
		map->nodes[i] = (snapshot->psi[i] - snapshot->psi_axis) / span;
	}
	if (!map->nodes || !flux_map_fit(map, arena) ||
	    !profile_fit(&equilibrium->f_tm, snapshot->f_tm, snapshot->profile_count, arena) ||
	    !profile_fit(&equilibrium->mu0_p, snapshot->pressure_pa, snapshot->profile_count,
			 arena)) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_UNRESOLVED, "out of memory");
	}
	profile_scale(&equilibrium->f_tm, copysign(1, snapshot->f_tm[0]));
	profile_scale(&equilibrium->mu0_p, MU0);
	struct flux_point axis = {snapshot->axis_r_m, snapshot->axis_z_m, 0};
	if (!flux_map_settle(map, &axis)) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT, "no magnetic axis");
	}
	flux_map_normalise(map, axis.value, 1);
	equilibrium->psi_span = fabs(span) * (1 - axis.value);
	axis.value = 0;
	equilibrium->axis_r_m = axis.r_m;
	equilibrium->axis_z_m = axis.z_m;
	equilibrium->saddle_psi_n = flux_map_lowest_saddle(map, axis);
	equilibrium->diverted = equilibrium->saddle_psi_n < 1.02;
	if (!pilot_trace(map, axis, &equilibrium->pilot) ||
	    !figures_measure(equilibrium, &verdict->equilibrium)) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "no closed surfaces");
	}
	return true;
}

bool equilibrium_is_balanced(const struct margin_equilibrium *figures)
{
	return !(figures->force_balance_error > 0.06);
}
