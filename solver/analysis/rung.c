#include "solver/analysis/rung.h"

#include "solver/analysis/history.h"
#include "solver/eigen/dense.h"
#include "solver/energy/current.h"
#include "solver/support/numeric.h"

/* On lambda. A chosen resolution is itself off by 1e-3 or more, but one that the user gives may be
 * meant for comparison with other codes. */
static const double FIRST_TOLERANCE = 1e-3, REFINED_TOLERANCE = 1e-4, GIVEN_TOLERANCE = 5e-7;

/* Above this margin, a first rung seeks an unstable mode without a second factorisation. */
static const double UNSHIFTED_MARGIN = -1;

struct solving {
	struct analysis *analysis;
	struct rung *rung;
	struct backend *backend;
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
	if (layout->nodes[mesh->count + 1].size == layout->nodes[mesh->count].size || !guide ||
	    isnan(guide->deciding.margin)) {
		return NULL;
	}
	double complex *displacements = dense_take(scratch, mesh->harmonics, TILE);
	return displacements && edge_weakest(&guide->edge, guide->deciding.pivot, mesh->m_low,
					     mesh->harmonics, displacements, *scratch)
		       ? displacements
		       : NULL;
}

/* The edge rule's two terms. The energy on the edge has S |y_m|^2 / k, which drives if S < 0. */
static void stiffen_edge(struct rung *rung)
{
	const struct mesh *mesh = &rung->layout.mesh;
	struct edge_cut rule = rung->cut.rule;
	int at = rule.m - rung->open.m_low;
	if (rule.m == 0 || at >= rung->open.size) {
		return;
	}
	double vacuum_energy = creal(rung->open.entries[at + rung->open.size * at]);
	double drive = fmax(-current_at(mesh, rung->cut.rho), 0);
	edge_stiffen(&rung->edge, rule.m, rule.relief * drive + rule.shielding * vacuum_energy);
}

static bool make_edge(struct solving *solving, struct edge_form vacuum, const struct rung *guide)
{
	struct rung *rung = solving->rung;
	const struct mesh *mesh = &rung->layout.mesh;
	struct arena *kept = &solving->analysis->kept, scratch = solving->scratch;
	vacuum = edge_form_for(vacuum, mesh, kept);
	if (kept->exhausted || !edge_make(&rung->edge, mesh, vacuum,
					  few_probes(&rung->layout, guide, &scratch), kept)) {
		return false;
	}
	stiffen_edge(rung);
	layout_set_probes(&rung->layout, rung->edge.probe_probe.rows);
	stopwatch_lap(&solving->analysis->stopwatch, MARGIN_STAGE_MESH);
	return true;
}

static enum factor_status load(struct solving *solving)
{
	struct analysis *analysis = solving->analysis;
	struct rung *rung = solving->rung;
	struct backend_problem problem = {
		.layout = &rung->layout,
		.edge = &rung->edge,
		.parts = analysis->team || rung->parts > rung->layout.mesh.count ? rung->parts : 1,
		.deadline = &analysis->deadline,
	};
	enum factor_status status = solving->backend->load(solving->backend, &problem,
							   &solving->scratch, &solving->pencil);
	stopwatch_lap(&analysis->stopwatch, MARGIN_STAGE_DENSITY);
	return status;
}

static enum factor_status assemble(struct solving *solving, struct surround *surround,
				   const struct rung *guide)
{
	struct analysis *analysis = solving->analysis;
	bool loads_first = surround_begin(surround, analysis, &solving->rung->layout.mesh);
	enum factor_status loaded = loads_first ? load(solving) : FACTOR_DONE;
	enum factor_status status = surround_end(surround, analysis);
	if (status != FACTOR_DONE || loaded != FACTOR_DONE) {
		return status == FACTOR_DONE ? loaded : status;
	}
	solving->rung->open = surround->open;
	if (!make_edge(solving, surround->walled, guide)) {
		return FACTOR_FAILED;
	}
	return loads_first ? FACTOR_DONE : load(solving);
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
	solving->backend->pin(solving->backend, pin);
	enum factor_status status = solving->pencil.methods->factor(solving->pencil.self, &request);
	if (status == FACTOR_DONE || status == FACTOR_INDEFINITE) {
		solution->definite = status == FACTOR_DONE;
		solution->margin =
			has_margin ? edge_margin(edge, solution->pivot, solving->scratch) : NAN;
		solution->exists = has_margin == !isnan(solution->margin);
		status = solution->exists ? FACTOR_DONE : FACTOR_FAILED;
	}
	stopwatch_lap(&analysis->stopwatch, MARGIN_STAGE_FACTOR);
	return status;
}

static enum factor_status find_mode(struct solving *solving, struct core_pin pin,
				    const struct rung *guide)
{
	struct solution *solution = &solving->rung->deciding;
	struct analysis *analysis = solving->analysis;
	const struct layout *layout = &solving->rung->layout;
	solution->mode = ARENA_ARRAY(&analysis->kept, struct strip, layout->length);
	if (!solution->mode) {
		return FACTOR_FAILED;
	}
	mode_shape_start(guide ? (struct mode_shape){&guide->layout, guide->deciding.mode}
			       : (struct mode_shape){0},
			 layout, pin, analysis->team, solution->mode);
	if (guide && history_keep_mode(analysis, guide, solving->rung)) {
		return FACTOR_DONE;
	}
	bool is_just_unstable = !solution->definite && solution->margin > UNSHIFTED_MARGIN;
	struct lowest_request request = {
		.preconditioner =
			guide ? analysis->options->preconditioner : MARGIN_PRECONDITIONER_LU,
		.local_parts = int_max(2, team_size(analysis->team)),
		.tolerance = solving->tolerance,
		.deadline = &analysis->deadline,
		.definite = solution->definite,
		.guess = guide ? guide->deciding.eigenvalue.lambda : NAN,
		.start = solution->mode,
		.failed_pivot = is_just_unstable && !guide ? solution->pivot : NULL,
	};
	enum factor_status status = lowest_find(&solving->pencil, &request, &solution->eigenvalue);
	if (status == FACTOR_DONE) {
		solving->pencil.methods->read(solving->pencil.self, VECTOR_X, solution->mode);
	}
	stopwatch_lap(&analysis->stopwatch, MARGIN_STAGE_EIGEN);
	return status;
}

struct core_pin rung_sawtooth_pin(const struct mesh *mesh, double rho)
{
	if (rho == 0) {
		return (struct core_pin){0};
	}
	int elements = int_min(mesh_node_beyond(mesh, rho), mesh->count - 1);
	return (struct core_pin){.m = mesh->n, .elements = elements, .and_below = true};
}

static enum factor_status solve_beside_flat(struct solving *solving)
{
	struct rung *rung = solving->rung;
	const struct mesh *mesh = &rung->layout.mesh;
	/* The resonant y is so small there that a sideband may be the dominant harmonic. */
	int m = (int)lround(mesh->n * surfaces_q(mesh->surfaces, rung->peak.rho));
	double rho = core_rule_flat_zone(zones_samples(rung->profile), (double)m / mesh->n,
					 rung->peak.rho);
	if (rho == 0) {
		return FACTOR_DONE;
	}
	rung->flat = (struct flat_core){m, rho};
	struct core_pin pin = {
		.m = m, .elements = int_clamp(mesh_node_beyond(mesh, rho), 1, mesh->count - 1)};
	return find_margin(solving, pin, &rung->beside_flat);
}

/* The other treatments of the core, which tell the kind of a mode and the error of holding. */
static enum factor_status solve_other_cores(struct solving *solving, bool first)
{
	struct rung *rung = solving->rung;
	const struct mesh *mesh = &rung->layout.mesh;
	struct core_zone zone = solving->analysis->zones.core;
	if (zone.rho > 0 && first) {
		struct core_pin wider = rung_sawtooth_pin(mesh, zone.wider_rho);
		enum factor_status status = find_margin(solving, wider, &rung->held_wider);
		return status == FACTOR_DONE
			       ? find_margin(solving, (struct core_pin){0}, &rung->counterpart)
			       : status;
	}
	if (zone.rho > 0 || first) {
		return FACTOR_DONE;
	}
	enum factor_status status = FACTOR_DONE;
	struct core_pin inside_q1 = rung_pin_inside_q1(mesh);
	if (inside_q1.elements > 0) {
		status = find_margin(solving, inside_q1, &rung->counterpart);
	}
	if (status == FACTOR_DONE && !rung->deciding.definite) {
		status = solve_beside_flat(solving);
	}
	return status;
}

static enum factor_status solve_all(struct solving *solving, struct surround *surround,
				    const struct rung *guide)
{
	struct rung *rung = solving->rung;
	struct core_pin pin =
		rung_sawtooth_pin(&rung->layout.mesh, solving->analysis->zones.core.rho);
	enum factor_status status = assemble(solving, surround, guide);
	if (status == FACTOR_DONE) {
		status = find_margin(solving, pin, &rung->deciding);
	}
	if (solving->analysis->margin_only) {
		return status;
	}
	if (status == FACTOR_DONE) {
		status = find_mode(solving, pin, guide);
	}
	if (status != FACTOR_DONE) {
		return status;
	}
	rung->peak = mode_shape_peak((struct mode_shape){&rung->layout, rung->deciding.mode});
	stopwatch_lap(&solving->analysis->stopwatch, MARGIN_STAGE_MODE);
	if (!guide) {
		rung->drive = rung_measure_drive(solving->analysis, rung, solving->scratch);
	}
	bool recalled = !guide && history_recall(solving->analysis, rung, NULL);
	return recalled ? FACTOR_DONE : solve_other_cores(solving, !guide);
}

static void add_effort(struct effort *effort, const struct solution *solution)
{
	effort->margins += solution->exists;
	effort->shifts += solution->eigenvalue.shifts;
	effort->solves += solution->mode ? solution->eigenvalue.iterations + 1 : 0;
}

enum factor_status rung_solve(struct analysis *analysis, struct rung *rung,
			      struct surround *surround, const struct rung *guide)
{
	double refined =
		resolution_is_given(analysis->options) ? GIVEN_TOLERANCE : REFINED_TOLERANCE;
	struct solving solving = {analysis, rung, analysis->backend, .scratch = analysis->work,
				  .tolerance = guide ? refined : FIRST_TOLERANCE};

	analysis->stopwatch.regime = model_regime(&rung->size);
	enum factor_status status = solve_all(&solving, surround, guide);

	struct effort effort = {0};
	add_effort(&effort, &rung->deciding);
	add_effort(&effort, &rung->counterpart);
	add_effort(&effort, &rung->held_wider);
	add_effort(&effort, &rung->beside_flat);
	rung->size.probe_tiles = rung->edge.probe_probe.rows;
	model_add_matrix(analysis->host, &rung->size, rung->parts, effort,
			 stopwatch_model(&analysis->stopwatch));
	analysis->stopwatch.regime = MARGIN_IN_CACHE;
	return status;
}

enum factor_status rung_sketch_implied(struct analysis *analysis, const struct rung *solved,
				       double *margin)
{
	struct arena kept_before = analysis->kept;
	struct rung rung = *solved;
	rung.layout.mesh.surfaces = surfaces_implied(solved->layout.mesh.surfaces, &analysis->kept);
	struct solving solving = {analysis, &rung, analysis->sketch_backend,
				  .scratch = analysis->work};
	bool laid_out = rung.layout.mesh.surfaces &&
			layout_make(&rung.layout, &analysis->equilibrium, &analysis->kept);
	bool has_edge = laid_out && make_edge(&solving, solved->edge.vacuum, NULL);
	enum factor_status status = has_edge ? load(&solving) : FACTOR_FAILED;
	if (status == FACTOR_DONE) {
		struct core_pin pin =
			rung_sawtooth_pin(&rung.layout.mesh, analysis->zones.core.rho);
		status = find_margin(&solving, pin, &rung.deciding);
		*margin = rung_sketched_margin(analysis, &rung);
	}
	model_add_matrix(analysis->host, &rung.size, rung.parts, (struct effort){.margins = 1},
			 stopwatch_model(&analysis->stopwatch));
	analysis->kept = kept_before;
	return status;
}

bool rung_has_interchange(const struct analysis *analysis, const struct mesh *mesh)
{
	for (int node = 1; node < mesh->count; node++) {
		double rho = mesh->rho[node];
		if (mesh->resonant_m[node] != 0 && rho > analysis->zones.core.rho &&
		    !(surfaces_mercier(mesh->surfaces, rho) <= 0)) {
			return true;
		}
	}
	return false;
}

double rung_sketched_margin(const struct analysis *analysis, const struct rung *rung)
{
	return rung_has_interchange(analysis, &rung->layout.mesh) ? NAN : rung->deciding.margin;
}

struct estimate rung_estimate(const struct rung *rung)
{
	const struct solution *solution = &rung->deciding;
	return (struct estimate){.definite = solution->definite,
				 .margin = solution->margin,
				 .lambda = solution->eigenvalue.lambda};
}

struct drive rung_measure_drive(struct analysis *analysis, const struct rung *rung,
				struct arena scratch)
{
	struct drive drive =
		drive_measure(&rung->layout, rung->deciding.mode, analysis->team, scratch);
	model_add_drive(analysis->host, &rung->size, stopwatch_model(&analysis->stopwatch));
	stopwatch_lap(&analysis->stopwatch, MARGIN_STAGE_MODE);
	return drive;
}

/* To first order, from the mode: what the implied p' and F' would add to lambda. */
static double implied_lambda_change(const struct rung *first)
{
	const struct mesh *mesh = &first->layout.mesh;
	struct cut cut = first->cut;
	double complex y = 0;
	mode_shape_at((struct mode_shape){&first->layout, first->deciding.mode}, cut.rho,
		      cut.rule.m, 1, &y);
	double implied = current_of(surfaces_implied_profiles(mesh->surfaces, cut.rho), mesh->n);
	double drive_change = fmax(-implied, 0) - fmax(-current_at(mesh, cut.rho), 0);
	double relief_change = cut.rule.relief * drive_change * creal(y * conj(y));
	return (first->drive.implied + relief_change) / first->peak.weight;
}

static double hidden_pit_depth(const struct analysis *analysis, const struct rung *first,
			       struct arena scratch)
{
	if (analysis->options->edge_psi_n > 0 || analysis->skip_refinement ||
	    !first->deciding.definite) {
		return 0;
	}
	struct edge_facts facts = analysis->zones.edge;
	facts.n = first->layout.mesh.n;
	struct edge_pit pit = edge_rule_hidden_pit(
		facts, balance_rule_edge_doubt(analysis->equilibrium.implied.misfit));
	double drive = -current_at(&first->layout.mesh, first->cut.rho) * pit.drive;
	return drive > 0 ? first->deciding.margin - edge_margin_less(&first->edge,
								     first->deciding.pivot, pit.m,
								     drive, scratch)
			 : 0;
}

struct readings_compared rung_readings(const struct analysis *analysis, const struct rung *first,
				       struct arena scratch)
{
	return (struct readings_compared){
		.given = first->deciding.margin,
		.has_implied = analysis_doubts_balance(analysis),
		.lambda = first->deciding.eigenvalue.lambda,
		.lambda_change = implied_lambda_change(first),
		.pit_depth = hidden_pit_depth(analysis, first, scratch),
	};
}
