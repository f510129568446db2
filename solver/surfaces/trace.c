#include "solver/surfaces/table.h"

enum {
	BAND_ROWS = 8,
	RAYS_MIN = 128,
	SCRATCH_ARRAYS = CONTOUR_ARRAYS + HAMADA_ARRAYS + HAMADA_METRIC_ARRAYS,
};

/* Nearer than this to a separatrix, in psi_N, the rays no longer resolve the corner. */
#define SEPARATRIX_CLEARANCE 4e-4

/* Each band's share of the edge's rays, in fifths. The inner surfaces are smooth: tracing them with
 * all the rays moves nine margins in ten by under 1e-5. */
static const int RAY_FIFTHS[TABLE_BANDS] = {2, 2, 2, 3, 4, 5, 5, 5};

struct job {
	struct surfaces *surfaces;
	struct fan fans[TABLE_BANDS];
	double *rho;
	double *scratch;
	int count, bands[TABLE_BANDS];
	double failed_rho[TABLE_BANDS]; /* 0: traced */
};

static void trace_band(void *context, int task, int member)
{
	struct job *job = context;
	int band = job->bands[task];
	struct surfaces *surfaces = job->surfaces;
	const struct fan *fan = &job->fans[band];
	int rays = fan->count, rows = surfaces->rows / TABLE_BANDS;
	double *memory = job->scratch + (size_t)member * SCRATCH_ARRAYS * surfaces->rays;
	struct contour contour = contour_blank(rays, memory);
	memory += CONTOUR_ARRAYS * rays;
	for (int row = band * rows; row < (band + 1) * rows; row++) {
		if (!contour_move(&contour, fan, job->rho[row])) {
			job->failed_rho[band] = job->rho[row];
			return;
		}
		struct hamada chart = hamada_chart(surfaces->equilibrium, fan, &contour, memory);
		for (int i = 0; i < SCALARS; i++) {
			surfaces->scalars[row][i] = chart.scalars[i];
		}
		hamada_metric(surfaces->equilibrium, fan, &contour, &chart, surfaces->harmonics,
			      memory + HAMADA_ARRAYS * rays,
			      surfaces->metric + row * METRIC_TERMS * surfaces->harmonics);
	}
}

/* The stretch is convex, so Newton's method comes down safely from the row outside. */
static void place_rows(const struct surfaces *surfaces, double *rho)
{
	double at = sqrt(surfaces->request.outer_psi_n);
	for (int row = surfaces->rows - 1; row >= 0; row--) {
		for (int iteration = 0; iteration < 4; iteration++) {
			at -= (table_stretch(surfaces, at) - (row + TABLE_FIRST) * surfaces->step) /
			      table_stretch_slope(surfaces, at);
		}
		rho[row] = at;
	}
}

static int whole_bundles(int rays)
{
	return (rays + RAY_BUNDLE - 1) / RAY_BUNDLE * RAY_BUNDLE;
}

static int ray_count(struct surfaces_request request, double clearance)
{
	int wanted = int_max(RAYS_PER_HARMONIC * request.harmonics,
			     RAYS_MIN + RAYS_MIN * request.fineness);
	return whole_bundles(int_max(wanted, (int)(RAYS_MIN * sqrt(0.004 / clearance))));
}

/* False when the arena is too small. */
static bool spread_fans(struct job *job, struct arena *arena)
{
	const struct surfaces *surfaces = job->surfaces;
	struct fan fan = {0};
	for (int task = 0; task < job->count; task++) {
		int band = job->bands[task];
		int rays = whole_bundles(surfaces->rays * RAY_FIFTHS[band] / 5);
		if (rays != fan.count) {
			double *memory = ARENA_ARRAY(arena, double, FAN_ARRAYS *rays);
			if (!memory) {
				return false;
			}
			fan = equilibrium_fan(surfaces->equilibrium, rays, memory);
		}
		job->fans[band] = fan;
	}
	return true;
}

static int row_band(const struct surfaces *surfaces, double rho, int of_stencil)
{
	int row = table_first_row(surfaces, table_place(surfaces, rho)) + of_stencil;
	return row / (surfaces->rows / TABLE_BANDS);
}

bool table_trace_bands(struct surfaces *surfaces, int first, int end, struct team *team,
		       const struct deadline *deadline, struct arena scratch,
		       struct margin_verdict *verdict)
{
	int rays = surfaces->rays;
	struct job job = {
		.surfaces = surfaces,
		.rho = ARENA_ARRAY(&scratch, double, surfaces->rows),
		.scratch = ARENA_ARRAY(&scratch, double, team_size(team) * SCRATCH_ARRAYS * rays),
	};
	for (int band = first; band < end; band++) {
		job.bands[job.count] = band;
		job.count += !(surfaces->traced_bands & 1U << band);
	}
	if (job.count == 0) {
		return true;
	}
	if (!job.rho || !job.scratch || !spread_fans(&job, &scratch)) {
		return equilibrium_refuse_memory(verdict);
	}
	place_rows(surfaces, job.rho);
	if (!team_run_until(team, job.count, trace_band, &job, deadline)) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_LATE,
					     "the deadline passed while the surfaces were traced");
	}
	for (int task = 0; task < job.count; task++) {
		int band = job.bands[task];
		if (job.failed_rho[band] > 0) {
			return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
						     "the flux surface at psi_N = %.4f cannot be "
						     "traced: it is not closed "
						     "within the grid, or the flux does not rise "
						     "steadily from the axis to it",
						     square(job.failed_rho[band]));
		}
		surfaces->traced_bands |= 1U << band;
	}
	return true;
}

bool surfaces_trace_range(struct surfaces *surfaces, double inner_rho, double outer_rho,
			  struct team *team, const struct deadline *deadline, struct arena scratch,
			  struct margin_verdict *verdict)
{
	return table_trace_bands(surfaces, row_band(surfaces, inner_rho, 0),
				 row_band(surfaces, outer_rho, TABLE_STENCIL - 1) + 1, team,
				 deadline, scratch, verdict);
}

struct surfaces *surfaces_reserve(const struct equilibrium *equilibrium,
				  struct surfaces_request request, struct arena *arena,
				  struct margin_verdict *verdict)
{
	double clearance = equilibrium->saddle_psi_n - request.outer_psi_n;
	if (!(clearance >= SEPARATRIX_CLEARANCE)) {
		margin_verdict_refuse(
			verdict, MARGIN_REASON_BAD_INPUT,
			"an edge at psi_N = %g is on or too near the separatrix (psi_N = "
			"%.4f), where q is infinite: choose an edge of %.3f or less, or auto",
			request.outer_psi_n, equilibrium->saddle_psi_n,
			floor(1e3 * (equilibrium->saddle_psi_n - SEPARATRIX_CLEARANCE)) / 1e3);
		return NULL;
	}
	int rows = TABLE_BANDS * BAND_ROWS << request.fineness,
	    rays = ray_count(request, clearance);
	int outline_rays = rays > RAYS_MIN ? OUTLINE_RAYS_MAX : OUTLINE_RAYS_MAX / 2;
	struct surfaces *surfaces = ARENA_ARRAY(arena, struct surfaces, 1);
	double *fan_memory = ARENA_ARRAY(arena, double, FAN_ARRAYS *outline_rays);
	struct surfaces table = {
		.equilibrium = equilibrium,
		.request = request,
		.rows = rows,
		.rays = rays,
		.harmonics = request.harmonics,
		.pole_psi_n = fmin(equilibrium->saddle_psi_n, 1.02),
		.scalars = arena_take(arena, sizeof *table.scalars * rows),
		.metric = ARENA_ARRAY(arena, double complex, rows *METRIC_TERMS *request.harmonics),
	};
	if (!surfaces || !fan_memory || !table.scalars || !table.metric) {
		equilibrium_refuse_memory(verdict);
		return NULL;
	}
	*surfaces = table;
	surfaces->outline_fan = equilibrium_fan(equilibrium, outline_rays, fan_memory);
	surfaces->step =
		table_stretch(surfaces, sqrt(request.outer_psi_n)) / (rows - 1 + TABLE_FIRST);
	return surfaces;
}

const struct surfaces *surfaces_trace(const struct equilibrium *equilibrium,
				      struct surfaces_request request, struct team *team,
				      struct arena *arena, struct margin_verdict *verdict)
{
	struct surfaces *surfaces = surfaces_reserve(equilibrium, request, arena, verdict);
	return surfaces && surfaces_trace_range(surfaces, 0, sqrt(request.outer_psi_n), team,
						&(struct deadline){0}, *arena, verdict)
		       ? surfaces
		       : NULL;
}

struct surfaces_request surfaces_request_of(const struct surfaces *surfaces)
{
	return surfaces->request;
}

const struct surfaces *surfaces_implied(const struct surfaces *surfaces, struct arena *arena)
{
	struct surfaces *copy = arena_take(arena, sizeof *copy);
	if (copy) {
		*copy = *surfaces;
		copy->implied = true;
	}
	return copy;
}
