#include "solver/analysis/rung.h"

#include "solver/analysis/core.h"
#include "solver/eigen/dense.h"
#include "solver/support/numeric.h"

static const double LAMBDA_TOLERANCE = 5e-7, GUIDE_TOLERANCE = 1e-3;

/* Beyond these sizes, carrying the whole edge through the inward sweep would triple its work. */
enum { FEW_PROBES_HARMONICS = 48, FEW_PROBES_ELEMENTS = 64 };

enum { HARMONICS_PER_FINENESS = 72 };

struct solving {
	struct analysis *analysis;
	struct rung *rung;
	struct pencil pencil;
	struct arena scratch;
	double tolerance;
};

/* A mode that needs many harmonics also feels how they turn from one surface to the next. */
static int fineness_for(const struct mesh *mesh)
{
	return mesh->uniform_harmonics ? 0 : int_min(mesh->harmonics / HARMONICS_PER_FINENESS, SURFACES_FINENESS_MAX);
}

struct rung *rung_plan(struct analysis *analysis, int n, double edge_rho,
		       const struct resolution *resolution, const struct rung *coarser)
{
	struct rung *rung = arena_take(&analysis->kept, sizeof *rung);
	if (!rung) {
		return NULL;
	}
	*rung = (struct rung){.fineness = int_max(resolution->fineness, coarser ? coarser->fineness : 0)};
	struct mesh *mesh = &rung->layout.mesh;
	const struct mesh *coarser_mesh = coarser ? &coarser->layout.mesh : NULL;
	int harmonics = resolution->harmonics;
	if (harmonics == 0 && coarser) {
		harmonics = int_min(coarser_mesh->harmonics + TILE, MARGIN_HARMONICS_MAX);
	}
	/* The harmonics follow from the surfaces, and may then call for better surfaces. */
	for (;;) {
		const struct q_profile *profile = analysis_surfaces(analysis, rung->fineness, harmonics);
		if (!profile || profile == rung->profile) {
			return profile ? rung : NULL;
		}
		rung->profile = profile;
		bool made = mesh_place_nodes(mesh, profile, n, edge_rho, resolution, &analysis->kept) &&
			    mesh_choose_harmonics(mesh, resolution, coarser_mesh, &analysis->kept);
		analysis_lap(analysis, MARGIN_STAGE_MESH);
		if (!made) {
			return NULL;
		}
		harmonics = int_max(harmonics, mesh->harmonics);
		rung->fineness = int_max(rung->fineness, fineness_for(mesh));
	}
}

/* The guide's weakest edge displacements, where a few probes will do; otherwise NULL. */
static const double complex *few_probes(const struct analysis *analysis, const struct mesh *mesh,
					const struct rung *guide, struct arena *scratch)
{
	if (!guide || isnan(guide->free.margin) || guide->pinned.exists ||
	    analysis->options->wall.kind != MARGIN_WALL_NONE ||
	    !resolution_is_given(analysis->options) ||
	    guide->edge.probe_count != guide->edge.vacuum.size ||
	    mesh->harmonics != analysis->options->harmonics ||
	    mesh->harmonics < int_max(FEW_PROBES_HARMONICS, guide->edge.vacuum.size) ||
	    mesh->count < FEW_PROBES_ELEMENTS) {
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
	if (kept->exhausted ||
	    !edge_make(&rung->edge, mesh, vacuum, few_probes(analysis, mesh, guide, &scratch), kept) ||
	    !layout_make(&rung->layout, &analysis->equilibrium, rung->edge.probe_probe.rows, kept)) {
		return FACTOR_FAILED;
	}
	analysis_lap(analysis, MARGIN_STAGE_MESH);
	bool cyclic = analysis->options->preconditioner == MARGIN_PRECONDITIONER_CYCLIC;
	struct backend_problem problem = {
		.layout = &rung->layout,
		.edge = &rung->edge,
		.parts = cyclic ? mesh->count + 1 : team_size(analysis->team),
		.deadline = &analysis->deadline,
	};
	enum factor_status status =
		analysis->backend->load(analysis->backend, &problem, &solving->scratch, &solving->pencil);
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
		.preconditioner = guide ? analysis->options->preconditioner : MARGIN_PRECONDITIONER_LU,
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
		rung->flat_rho = core_flat_zone(rung->profile, mesh->n, rung->peak);
		if (rung->flat_rho > 0) {
			pin = core_pin_within(mesh, rung->peak.m, rung->flat_rho);
			status = find_margin(solving, pin, &rung->beside_flat);
		}
	}
	return status;
}

enum factor_status rung_solve(struct analysis *analysis, struct rung *rung, struct edge_form vacuum,
			      const struct rung *guide)
{
	struct solving solving = {analysis, rung, .scratch = analysis->work,
				  .tolerance = guide ? LAMBDA_TOLERANCE : GUIDE_TOLERANCE};
	const struct core_pin none = {0};
	enum factor_status status = load(&solving, vacuum, guide);
	if (status == FACTOR_DONE) {
		status = find_margin(&solving, none, &rung->free);
	}
	if (status == FACTOR_DONE) {
		status = find_mode(&solving, none, guide, guide ? &guide->free : NULL, &rung->free);
	}
	if (status != FACTOR_DONE) {
		return status;
	}
	rung->peak = mode_shape_peak((struct mode_shape){&rung->layout, rung->free.mode});
	analysis_lap(analysis, MARGIN_STAGE_MODE);
	return solve_core(&solving, guide);
}
