#include "solver/analysis/rung.h"

#include "solver/analysis/core.h"
#include "solver/eigen/dense.h"
#include "solver/support/numeric.h"

static const double LAMBDA_TOLERANCE = 5e-7, GUIDE_TOLERANCE = 1e-3;

struct solving {
	struct analysis *analysis;
	struct rung *rung;
	struct pencil pencil;
	struct arena scratch;
	double tolerance;
};

/* The guide's weakest edge displacements, if the plan wants few probes and the guide can choose
 * them. */
static const double complex *few_probes(const struct layout *layout, const struct rung *guide,
					struct arena *scratch)
{
	const struct mesh *mesh = &layout->mesh;
	if (layout->nodes[mesh->count + 1].size == tiles_for(mesh->harmonics) || !guide ||
	    isnan(guide->free.margin)) {
		return NULL;
	}
	double complex *displacements = dense_take(scratch, mesh->harmonics, TILE);
	return displacements && edge_weakest(&guide->edge, guide->free.pivot, mesh->m_low,
					     mesh->harmonics, displacements, *scratch)
		       ? displacements
		       : NULL;
}

static enum factor_status load(struct solving *solving, struct edge_form vacuum,
			       const struct rung *guide)
{
	struct analysis *analysis = solving->analysis;
	struct rung *rung = solving->rung;
	const struct mesh *mesh = &rung->layout.mesh;
	struct arena *kept = &analysis->kept, scratch = analysis->work;
	vacuum = edge_form_part(vacuum, mesh->m_low, mesh->harmonics, kept);
	if (kept->exhausted || !edge_make(&rung->edge, mesh, vacuum,
					  few_probes(&rung->layout, guide, &scratch), kept)) {
		return FACTOR_FAILED;
	}
	layout_set_probes(&rung->layout, rung->edge.probe_probe.rows);
	analysis_lap(analysis, MARGIN_STAGE_MESH);
	struct backend_problem problem = {
		.layout = &rung->layout,
		.edge = &rung->edge,
		.parts = rung->parts,
		.deadline = &analysis->deadline,
	};
	enum factor_status status = analysis->backend->load(analysis->backend, &problem,
							    &solving->scratch, &solving->pencil);
	analysis_lap(analysis, MARGIN_STAGE_DENSITY);
	return status;
}

static enum factor_status find_margin(struct solving *solving, struct core_pin pin,
				      struct solution *solution)
{
	struct analysis *analysis = solving->analysis;
	const struct edge *edge = &solving->rung->edge;
	int size = TILE * edge->probe_probe.rows;
	*solution = (struct solution){.margin = NAN,
				      .walled = analysis->options->wall.kind != MARGIN_WALL_NONE,
				      .margin_doubt = analysis->equilibrium.margin_doubt,
				      .pivot = dense_take(&analysis->kept, size, size),
				      .eigenvalue = {.lambda = NAN, .lower = NAN}};
	if (!solution->pivot) {
		return FACTOR_FAILED;
	}
	bool has_margin = false;
	struct factoring_request request = {.deadline = &analysis->deadline,
					    .last_pivot = solution->pivot,
					    .reached_last_pivot = &has_margin};
	analysis->backend->pin(analysis->backend, pin);
	enum factor_status status = solving->pencil.methods->factor(solving->pencil.self, &request);
	if (status == FACTOR_DONE || status == FACTOR_INDEFINITE) {
		solution->definite = status == FACTOR_DONE;
		solution->margin =
			has_margin ? edge_margin(edge, solution->pivot, solving->scratch) : NAN;
		solution->exists = has_margin == !isnan(solution->margin);
		status = solution->exists ? FACTOR_DONE : FACTOR_FAILED;
	}
	analysis_lap(analysis, MARGIN_STAGE_FACTOR);
	return status;
}

static enum factor_status find_mode(struct solving *solving, struct core_pin pin,
				    const struct rung *guide, const struct solution *guess,
				    struct solution *solution)
{
	struct analysis *analysis = solving->analysis;
	const struct layout *layout = &solving->rung->layout;
	solution->mode = ARENA_ARRAY(&analysis->kept, struct strip, layout->length);
	if (!solution->mode) {
		return FACTOR_FAILED;
	}
	bool guided = guide && guess->mode;
	mode_shape_start(guided ? (struct mode_shape){&guide->layout, guess->mode}
				: (struct mode_shape){0},
			 layout, pin, analysis->team, solution->mode);
	struct lowest_request request = {
		.preconditioner =
			guide ? analysis->options->preconditioner : MARGIN_PRECONDITIONER_LU,
		.local_parts = int_max(2, team_size(analysis->team)),
		.tolerance = solving->tolerance,
		.deadline = &analysis->deadline,
		.definite = solution->definite,
		.guess = guided ? guess->eigenvalue.lambda : NAN,
		.start = solution->mode,
	};
	enum factor_status status = lowest_find(&solving->pencil, &request, &solution->eigenvalue);
	if (status == FACTOR_DONE) {
		solving->pencil.methods->read(solving->pencil.self, VECTOR_X, solution->mode);
	}
	analysis_lap(analysis, MARGIN_STAGE_EIGEN);
	return status;
}

static enum factor_status solve_core(struct solving *solving, const struct rung *guide)
{
	struct rung *rung = solving->rung;
	const struct mesh *mesh = &rung->layout.mesh;
	enum factor_status status = FACTOR_DONE;
	bool tolerate = solving->analysis->options->tolerate_sawtooth;
	struct core_pin pin = core_sawtooth_pin(mesh);
	if (pin.elements > 0 && (guide || tolerate)) {
		status = find_margin(solving, pin, &rung->pinned);
		if (status == FACTOR_DONE && tolerate) {
			status = find_mode(solving, pin, guide, guide ? &guide->pinned : NULL,
					   &rung->pinned);
		}
	}
	if (status == FACTOR_DONE && guide && !rung->free.definite) {
		/* The resonant y is so small there that a sideband may be the dominant harmonic. */
		rung->flat_m = (int)lround(mesh->n * surfaces_q(mesh->surfaces, rung->peak.rho));
		rung->flat_rho = core_flat_zone(rung->profile, mesh->n,
						(struct mode_peak){rung->flat_m, rung->peak.rho});
		if (rung->flat_rho > 0) {
			pin = core_pin_within(mesh, rung->flat_m, rung->flat_rho);
			status = find_margin(solving, pin, &rung->beside_flat);
		}
	}
	return status;
}

static enum factor_status solve_all(struct solving *solving, struct edge_form vacuum,
				    const struct rung *guide)
{
	struct rung *rung = solving->rung;
	const struct core_pin none = {0};
	enum factor_status status = load(solving, vacuum, guide);
	if (status == FACTOR_DONE) {
		status = find_margin(solving, none, &rung->free);
	}
	if (status == FACTOR_DONE) {
		status = find_mode(solving, none, guide, guide ? &guide->free : NULL, &rung->free);
	}
	if (status != FACTOR_DONE) {
		return status;
	}
	rung->peak = mode_shape_peak((struct mode_shape){&rung->layout, rung->free.mode});
	analysis_lap(solving->analysis, MARGIN_STAGE_MODE);
	return solve_core(solving, guide);
}

static void add_effort(struct effort *effort, const struct solution *solution)
{
	effort->margins += solution->exists;
	effort->shifts += solution->eigenvalue.shifts;
	effort->solves += solution->mode ? solution->eigenvalue.iterations + 1 : 0;
}

enum factor_status rung_solve(struct analysis *analysis, struct rung *rung, struct edge_form vacuum,
			      const struct rung *guide)
{
	struct solving solving = {analysis, rung, .scratch = analysis->work,
				  .tolerance = guide ? LAMBDA_TOLERANCE : GUIDE_TOLERANCE};

	analysis->regime = model_regime(&rung->size);
	enum factor_status status = solve_all(&solving, vacuum, guide);

	struct effort effort = {0};
	add_effort(&effort, &rung->free);
	add_effort(&effort, &rung->pinned);
	add_effort(&effort, &rung->beside_flat);
	rung->size.probe_tiles = rung->edge.probe_probe.rows;
	model_add_matrix(analysis->host, &rung->size, rung->parts, effort,
			 &analysis->modelled[analysis->regime]);
	analysis->regime = MARGIN_IN_CACHE;
	return status;
}
