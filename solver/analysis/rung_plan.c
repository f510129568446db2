#include "solver/analysis/rung.h"
#include "solver/support/numeric.h"

/* Beyond these sizes, carrying the whole edge through the inward sweep would triple its work. */
enum { FEW_PROBES_HARMONICS = 48, FEW_PROBES_ELEMENTS = 64 };

enum { HARMONICS_PER_FINENESS = 50 };

/* A mode with high harmonics also feels how they turn from one surface to the next. */
static int fineness_for(const struct mesh *mesh)
{
	return mesh->uniform_harmonics
		       ? 0
		       : int_min((mesh->m_low + mesh->harmonics) / HARMONICS_PER_FINENESS,
				 SURFACES_FINENESS_MAX);
}

static struct rung *make_mesh(struct analysis *analysis, int n, const struct resolution *resolution,
			      const struct rung *coarser)
{
	struct rung *rung = arena_take(&analysis->kept, sizeof *rung);
	if (!rung) {
		return NULL;
	}
	*rung = (struct rung){
		.level = resolution->level,
		.fineness = int_max(resolution->fineness, coarser ? coarser->fineness : 0),
		.cut = analysis_cut(analysis, n)};
	struct mesh *mesh = &rung->layout.mesh;
	const struct mesh *coarser_mesh = coarser ? &coarser->layout.mesh : NULL;
	int harmonics = resolution->harmonics;
	if (harmonics == 0 && coarser) {
		harmonics = int_min(mesh_edge_harmonics(coarser_mesh).count + TILE,
				    MARGIN_HARMONICS_MAX);
	}
	/* The harmonics follow from the surfaces, and may then call for better surfaces. */
	for (;;) {
		const struct q_profile *profile =
			analysis_surfaces(analysis, rung->fineness, harmonics);
		if (!profile || profile == rung->profile) {
			return profile ? rung : NULL;
		}
		rung->profile = profile;
		bool made = mesh_place_nodes(mesh, profile, n, rung->cut.rho, resolution,
					     &analysis->kept) &&
			    mesh_choose_harmonics(mesh, resolution, coarser_mesh, &analysis->kept);
		stopwatch_lap(&analysis->stopwatch, MARGIN_STAGE_MESH);
		if (!made) {
			return NULL;
		}
		harmonics = int_max(harmonics, mesh_edge_harmonics(mesh).count);
		rung->fineness = int_max(rung->fineness, fineness_for(mesh));
	}
}

struct core_pin rung_pin_inside_q1(const struct mesh *mesh)
{
	for (int node = mesh->count; node > 0; node--) {
		if (mesh->resonant_m[node] == mesh->n) {
			return (struct core_pin){.m = mesh->n, .elements = node};
		}
	}
	return (struct core_pin){0};
}

/* The factorisations at shift 0 beside the deciding one. */
static int other_cores(const struct analysis *analysis, const struct mesh *mesh, bool first)
{
	if (analysis->zones.core.rho > 0) {
		return first ? 2 : 0;
	}
	return !first && rung_pin_inside_q1(mesh).elements > 0;
}

/* A wall's second margin and a pinned one need the whole edge. */
static bool suits_few_probes(const struct analysis *analysis, const struct mesh *mesh,
			     const struct rung *guide)
{
	return guide && mesh->uniform_harmonics && mesh->count >= FEW_PROBES_ELEMENTS &&
	       mesh->harmonics >= int_max(FEW_PROBES_HARMONICS, guide->layout.mesh.harmonics) &&
	       analysis->options->wall.kind == MARGIN_WALL_NONE && analysis->zones.core.rho == 0 &&
	       other_cores(analysis, mesh, false) == 0;
}

/* Going by the last snapshot: an unstable plasma needs a second factorisation, below its lambda. */
static struct effort expected_effort(const struct analysis *analysis, const struct mesh *mesh,
				     bool first)
{
	return (struct effort){.margins = 1 + other_cores(analysis, mesh, first),
			       .shifts = analysis->last_margins[mesh->n] < 0,
			       .solves = first ? 4 : 3};
}

struct rung *rung_plan(struct analysis *analysis, int n, struct resolution resolution,
		       const struct rung *coarser)
{
	resolution.nodes_at_rho[0] = analysis->zones.core.rho;
	resolution.nodes_at_rho[1] = coarser ? 0 : analysis->zones.core.wider_rho;
	struct rung *rung = make_mesh(analysis, n, &resolution, coarser);
	if (!rung || !layout_make(&rung->layout, &analysis->equilibrium, &analysis->kept)) {
		return NULL;
	}
	const struct mesh *mesh = &rung->layout.mesh;
	if (suits_few_probes(analysis, mesh, coarser)) {
		layout_set_probes(&rung->layout, 1);
	}
	rung->size = model_size_of(&rung->layout);
	rung->parts = analysis->options->preconditioner == MARGIN_PRECONDITIONER_CYCLIC
			      ? mesh->count + 1
			      : model_best_parts(analysis->host, &rung->size,
						 expected_effort(analysis, mesh, !coarser));
	stopwatch_lap(&analysis->stopwatch, MARGIN_STAGE_MESH);
	return rung;
}

double rung_predict(const struct analysis *analysis, const struct rung *rung, bool final,
		    struct margin_timing *sum)
{
	const struct margin_host *host = analysis->host;
	const struct mesh *mesh = &rung->layout.mesh;

	struct margin_timing matrix = {0}, rest = {0};
	model_add_matrix(host, &rung->size, rung->parts, expected_effort(analysis, mesh, !final),
			 &matrix);
	if (final) {
		model_add_vacuum(host, mesh_edge_harmonics(mesh).count, &rest);
	} else {
		model_add_drive(host, &rung->size, &rest);
	}
	if (!final && analysis_doubts_balance(analysis)) {
		model_add_matrix(host, &rung->size, rung->parts, (struct effort){.margins = 1},
				 &matrix);
	}
	return model_correct(host, model_regime(&rung->size), &matrix, sum) +
	       model_correct(host, MARGIN_IN_CACHE, &rest, sum);
}
