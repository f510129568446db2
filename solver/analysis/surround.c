#include "solver/analysis/surround.h"

#include "solver/eigen/dense.h"
#include "solver/support/numeric.h"

/* Up to so many harmonics, and with no wall, threads gain nothing by sharing a vacuum. */
enum { ASIDE_HARMONICS_MAX = 64 };

struct vacuum_problem surround_problem(const struct analysis *analysis, const struct mesh *mesh,
				       struct arena *arena)
{
	int count = VACUUM_EDGE_POINTS;
	double *curve = ARENA_ARRAY(arena, double, 3 * count);
	if (!curve) {
		return (struct vacuum_problem){0};
	}
	surfaces_outline(mesh->surfaces, mesh->rho[mesh->count], count, curve, curve + count,
			 curve + 2 * count);
	struct harmonics edge = mesh_edge_harmonics(mesh);
	return (struct vacuum_problem){.count = count,
				       .r_m = curve,
				       .z_m = curve + count,
				       .nu = curve + 2 * count,
				       .n = mesh->n,
				       .m_low = edge.m_low,
				       .harmonics = edge.count,
				       .wall = &analysis->options->wall,
				       .deadline = analysis->deadline};
}

static void widen(void *context)
{
	struct widening *widening = context;
	const struct analysis *analysis = widening->analysis;
	struct stopwatch watch = stopwatch_start();
	struct arena scratch = widening->scratch;
	struct vacuum_problem problem = surround_problem(analysis, widening->mesh, &scratch);
	problem.m_low = widening->open.m_low;
	problem.harmonics = widening->open.size;
	widening->made = scratch.exhausted || analysis->kept.exhausted
				 ? equilibrium_refuse_memory(analysis->verdict)
				 : vacuum_energy(&problem, widening->aside ? NULL : analysis->team,
						 scratch, widening->open.entries,
						 widening->walled.entries, analysis->verdict);
	widening->ms = stopwatch_elapsed_ms(&watch);
}

bool surround_begin(struct surround *surround, struct analysis *analysis, const struct mesh *mesh)
{
	const struct mesh *finest = surround->to_come ? surround->to_come : mesh;
	struct harmonics own = mesh_edge_harmonics(mesh), other = mesh_edge_harmonics(finest);
	int low = int_min(own.m_low, other.m_low);
	int size = int_max(own.m_low + own.count, other.m_low + other.count) - low;
	struct widening *widening = &surround->widening;
	*widening = (struct widening){.analysis = analysis};
	surround->to_come = NULL;
	if (low >= surround->open.m_low &&
	    low + size <= surround->open.m_low + surround->open.size) {
		return false;
	}
	bool has_wall = analysis->options->wall.kind != MARGIN_WALL_NONE;
	widening->mesh = finest;
	widening->open = (struct edge_form){low, size, dense_take(&analysis->kept, size, size)};
	widening->walled = widening->open;
	if (has_wall) {
		widening->walled.entries = dense_take(&analysis->kept, size, size);
	}
	bool has_room = analysis->kept.size - analysis->kept.used >= VACUUM_OPEN_BYTES_MAX;
	/* Other back ends, and few probes, need the edge before the matrix. */
	widening->aside = team_size(analysis->team) > 1 && !has_wall && has_room &&
			  size <= ASIDE_HARMONICS_MAX && !mesh->uniform_harmonics &&
			  analysis->options->backend == MARGIN_BACKEND_CPU;
	widening->scratch = widening->aside ? analysis->kept : analysis->work;
	if (widening->aside) {
		team_begin_aside(analysis->team, widen, widening);
	} else {
		widen(widening);
		stopwatch_lap(&analysis->stopwatch, MARGIN_STAGE_DENSITY);
	}
	return widening->aside;
}

enum factor_status surround_end(struct surround *surround, struct analysis *analysis)
{
	const struct widening *widening = &surround->widening;
	if (!widening->mesh) {
		return FACTOR_DONE;
	}
	struct stopwatch *watch = &analysis->stopwatch;
	if (widening->aside) {
		team_end_aside(analysis->team);
		stopwatch_lap(watch, MARGIN_STAGE_DENSITY);
	}
	double own_ms = widening->aside ? widening->ms / 2 : widening->ms;
	stopwatch_move(watch, MARGIN_STAGE_DENSITY, MARGIN_STAGE_VACUUM, own_ms);
	model_add_vacuum(analysis->host, widening->open.size, &watch->modelled[MARGIN_IN_CACHE]);
	if (!widening->made) {
		return analysis_take_lateness(analysis) ? FACTOR_LATE : FACTOR_FAILED;
	}
	surround->open = widening->open;
	surround->walled = widening->walled;
	return FACTOR_DONE;
}
