#include "solver/equilibrium/attempt.h"

#include "solver/equilibrium/extension.h"

enum { NODES_MIN = 24 }; /* inside psi_N = 0.95 */
#define DIVERTED_PSI_N 1.02

/* A boundary further outside the separatrix than this leaves no closed surface at the edge cut. */
#define SEPARATRIX_PSI_N_MIN 0.997

/* Makes the spline 0 on its own axis and 1 on the boundary. */
static bool settle_ends(const struct grid *grid, struct flux_map *map, struct attempt *attempt)
{
	const struct reading *reading = &attempt->reading;
	struct flux_point axis = {grid->snapshot->r_min_m + reading->axis.i * grid->r_step_m,
				  grid->snapshot->z_min_m + reading->axis.j * grid->z_step_m, 0};
	if (!flux_map_settle(map, &axis) || !(fabs(axis.value) < 0.5)) {
		return false;
	}
	double stated = reading->source == READING_SPAN_ALONE ? axis.value + 1 : 1;
	double saddle = flux_map_lowest_saddle(map, axis);
	double saddle_psi_n = (saddle - axis.value) / (stated - axis.value);
	bool rough = reading->source == READING_LAST_CLOSED;
	bool moves = saddle_psi_n < (rough ? DIVERTED_PSI_N : SEPARATRIX_PSI_N_MIN);
	double boundary = moves ? saddle : stated, span = reading->psi_boundary - reading->axis.psi;
	flux_map_normalise(map, axis.value, boundary);
	attempt->moved_to_psi_n = moves ? saddle_psi_n : 1;
	attempt->psi_axis = reading->axis.psi + axis.value * span;
	attempt->psi_boundary = reading->axis.psi + boundary * span;
	attempt->equilibrium = (struct equilibrium){
		.axis_r_m = axis.r_m,
		.axis_z_m = axis.z_m,
		.diverted = saddle_psi_n < DIVERTED_PSI_N,
		.saddle_psi_n = moves ? 1 : saddle_psi_n,
		.psi_n = *map,
	};
	return true;
}

static enum attempt_outcome follow(const struct grid *grid, struct arena *arena,
				   struct attempt *attempt)
{
	struct region region;
	if (!region_cut(grid, &attempt->reading, arena, &region) ||
	    (grid->has_gaps && !extension_fill(&region, *arena, &attempt->hole)) ||
	    !flux_map_fit(&region.map, arena)) {
		return ATTEMPT_NO_MEMORY;
	}
	if (!isnan(attempt->hole.value)) {
		return ATTEMPT_HOLE;
	}
	if (!settle_ends(grid, &region.map, attempt)) {
		return ATTEMPT_NO_AXIS;
	}
	/* Without an X-point, the last closed surface is only where the grid happens to end. */
	if (attempt->reading.source == READING_LAST_CLOSED && !attempt->equilibrium.diverted) {
		return ATTEMPT_OPEN;
	}
	if (!balance_gather(&region, BALANCE_PSI_N, arena, &attempt->nodes)) {
		return ATTEMPT_NO_MEMORY;
	}
	if (attempt->nodes.count < NODES_MIN) {
		return ATTEMPT_COARSE;
	}
	struct equilibrium *equilibrium = &attempt->equilibrium;
	struct flux_point axis = {equilibrium->axis_r_m, equilibrium->axis_z_m, 0};
	if (!pilot_trace(&region.map, axis, &equilibrium->pilot)) {
		return ATTEMPT_OPEN;
	}
	double span = attempt->psi_boundary - attempt->psi_axis;
	if (!profiles_choose(grid->snapshot, &attempt->nodes, span, attempt->reading.by_slopes,
			     arena, &attempt->profiles)) {
		return ATTEMPT_NO_MEMORY;
	}
	attempt->region = region;
	equilibrium->f_tm = attempt->profiles.f_tm;
	equilibrium->mu0_p = attempt->profiles.mu0_p;
	equilibrium->psi_span = fabs(span) / (attempt->profiles.total_flux ? TAU : 1);
	return ATTEMPT_TRACED;
}

void attempt_make(const struct grid *grid, const struct reading *reading, struct arena *arena,
		  struct attempt *attempt)
{
	*attempt = (struct attempt){.reading = *reading, .hole.value = NAN};
	attempt->outcome = follow(grid, arena, attempt);
}
