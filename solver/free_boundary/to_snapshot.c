#include "solver/free_boundary/to_snapshot.h"

#include "solver/equilibrium/contour.h"

/* The outline is this far inside a separatrix, in psi_N, so that every ray meets it. */
static const double INSIDE_SEPARATRIX = 1e-4;

/* The mean over so many of the source's steps. */
static double simpson(const double *source, int steps)
{
	return (source[0] + 4 * source[steps / 2] + source[steps]) / 6;
}

/* Integrates inwards from the edge. `flip` turns the sources' psi into the snapshot's. */
static bool fill_profiles(struct free_snapshot *record, const struct sources *sources, int count,
			  double span, double flip, double r_bt_tm)
{
	int stride = (SOURCE_POINTS - 1) / (count - 1);
	double step = span / (count - 1), pressure = 0, f_squared = square(r_bt_tm);
	for (int k = count - 1; k >= 0; k--) {
		const double *p_prime = sources->p_prime + k * stride;
		const double *ff_prime = sources->ff_prime + k * stride;
		if (k < count - 1) {
			pressure += step * simpson(p_prime, stride);
			f_squared += 2 * step * simpson(ff_prime, stride);
		}
		if (!(f_squared > 0)) {
			return false;
		}
		record->pressure_pa[k] = pressure;
		record->f_tm[k] = copysign(sqrt(f_squared), r_bt_tm);
		record->p_prime[k] = flip * *p_prime;
		record->ff_prime[k] = flip * *ff_prime;
	}
	return true;
}

bool free_snapshot_fill(struct free_snapshot *record, const struct tables *tables,
			const struct picard *picard, const struct sources *sources,
			struct free_request request)
{
	const struct plasma *plasma = &picard->plasma;
	int side = request.refined ? FINE_SIDE : LATTICE_SIDE;
	double flip = request.ip_a > 0 ? -1 : 1;
	if (request.refined) {
		refine_map(&tables->lattice, picard, sources, record->psi);
	}
	const double *psi = request.refined ? record->psi : picard->psi;
	for (int node = 0; node < side * side; node++) {
		record->psi[node] = flip * psi[node];
	}
	struct point far = lattice_point(&tables->lattice, LATTICE_NODES - 1);
	record->snapshot = (struct margin_snapshot){
		.r_count = side,
		.z_count = side,
		.r_min_m = tables->lattice.r_min_m,
		.r_max_m = far.r_m,
		.z_min_m = tables->lattice.z_min_m,
		.z_max_m = far.z_m,
		.psi = record->psi,
		.psi_axis = flip * plasma->psi_axis,
		.psi_boundary = flip * plasma->psi_boundary,
		.profile_count = side,
		.f_tm = record->f_tm,
		.pressure_pa = record->pressure_pa,
		.ff_prime = record->ff_prime,
		.p_prime = record->p_prime,
		.psi_axis_repeated = flip * plasma->psi_axis,
		.psi_boundary_repeated = flip * plasma->psi_boundary,
		.axis_r_m = plasma->axis.r_m,
		.axis_z_m = plasma->axis.z_m,
		.ip_a = request.ip_a,
		.limiter = tables->machine->limiter,
	};
	return fill_profiles(record, sources, side, plasma_span(plasma), flip, request.r_bt_tm);
}

/* q = (F / 2 pi) times the integral of dl / (R |grad psi|) around the surface. */
static double q_over_f(const struct fan *fan, const struct contour *contour, double psi_span)
{
	double sum = 0;
	for (int k = 0; k < fan->count; k++) {
		double r = fan->axis.r_m + contour->length_m[k] * fan->cosine[k];
		sum += fan->weight[k] * contour->length_m[k] / (r * contour->slope[k]);
	}
	return sum / (fan->count * psi_span);
}

static bool trace_surfaces(struct free_snapshot *record, const struct fan *fan)
{
	const struct margin_snapshot *s = &record->snapshot;
	double memory[CONTOUR_ARRAYS * OUTLINE_RAYS], span = s->psi_boundary - s->psi_axis;
	struct contour contour = contour_blank(OUTLINE_RAYS, memory);
	for (int k = 1; k < s->profile_count; k++) {
		/* q is infinite on a separatrix, so the last value is from just inside. */
		if (!contour_move(&contour, fan,
				  sqrt(fmin(k / (s->profile_count - 1.0), PILOT_PSI_N)))) {
			return false;
		}
		record->q[k] = fabs(record->f_tm[k] * q_over_f(fan, &contour, span));
	}
	record->q[0] = 2 * record->q[1] - record->q[2];
	double saddle_psi_n = flux_map_lowest_saddle(fan->map, fan->axis);
	if (!contour_move(&contour, fan, sqrt(fmin(1, saddle_psi_n - INSIDE_SEPARATRIX)))) {
		return false;
	}
	for (int k = 0; k <= OUTLINE_RAYS; k++) {
		int ray = k % OUTLINE_RAYS;
		record->boundary_r_m[k] = fan->axis.r_m + contour.length_m[ray] * fan->cosine[ray];
		record->boundary_z_m[k] = fan->axis.z_m + contour.length_m[ray] * fan->sine[ray];
	}
	return true;
}

bool free_snapshot_trace(struct free_snapshot *record)
{
	struct margin_snapshot *s = &record->snapshot;
	struct arena arena = {.base = record->trace_memory, .size = sizeof record->trace_memory};
	int nodes = s->r_count * s->z_count;
	struct flux_map map = {.r_count = s->r_count,
			       .z_count = s->z_count,
			       .r_min_m = s->r_min_m,
			       .z_min_m = s->z_min_m,
			       .r_step_m = (s->r_max_m - s->r_min_m) / (s->r_count - 1),
			       .z_step_m = (s->z_max_m - s->z_min_m) / (s->z_count - 1),
			       .nodes = ARENA_ARRAY(&arena, double, nodes)};
	for (int node = 0; node < nodes; node++) {
		map.nodes[node] = (s->psi[node] - s->psi_axis) / (s->psi_boundary - s->psi_axis);
	}
	struct flux_point axis = {s->axis_r_m, s->axis_z_m, 0};
	struct pilot pilot;
	if (!flux_map_fit(&map, &arena) || !flux_map_settle(&map, &axis) ||
	    !pilot_trace(&map, axis, &pilot)) {
		return false;
	}
	double fan_memory[FAN_ARRAYS * OUTLINE_RAYS];
	struct fan fan = fan_spread(&map, axis, &pilot, OUTLINE_RAYS, fan_memory);
	if (!trace_surfaces(record, &fan)) {
		return false;
	}
	s->q = record->q;
	s->boundary = (struct margin_outline){OUTLINE_RAYS + 1, record->boundary_r_m,
					      record->boundary_z_m};
	return true;
}
