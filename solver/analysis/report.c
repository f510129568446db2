#include "solver/analysis/report.h"

#include "solver/energy/current.h"
#include "solver/support/numeric.h"

static struct margin_mode figures_of(const struct analysis *analysis, const struct ladder *ladder)
{
	struct margin_mode mode = margin_mode_blank(ladder->n);
	const struct rung *rung = ladder_result(ladder);
	if (!rung) {
		return mode;
	}
	const struct mesh *mesh = &rung->layout.mesh;
	const struct solution *deciding = &rung->deciding;
	mode.lambda = deciding->eigenvalue.lambda;
	mode.lambda_lower = deciding->eigenvalue.lower;
	mode.iterations = deciding->eigenvalue.iterations;
	double offset = rung->recall.stands ? rung->recall.offset : 0;
	mode.margin = deciding->margin + offset;
	mode.margin_error = ladder->judged ? ladder->judgement.margin_error : NAN;
	const struct solution *other = rung_counterpart(ladder->opening[0], rung);
	double counterpart = other->exists ? other->margin : NAN;
	bool held = analysis->zones.core.rho > 0;
	mode.margin_core_pinned = held ? mode.margin : counterpart;
	mode.margin_core_free = held ? counterpart : NAN;
	if (analysis->options->wall.kind != MARGIN_WALL_NONE && !isnan(deciding->margin)) {
		struct arena scratch = analysis->work;
		struct edge_form open = edge_form_for(rung->open, mesh, &scratch);
		mode.margin_no_wall =
			offset + edge_margin_with(&rung->edge, deciding->pivot, open, scratch);
	}
	mode.dominant_m = rung->peak.m;
	mode.peak_psi_n = square(rung->peak.rho);
	mode.edge_psi_n = square(rung->cut.rho);
	mode.q_edge = surfaces_q(mesh->surfaces, rung->cut.rho);
	mode.blocks = mesh->count;
	mode.block_size = mesh_edge_harmonics(mesh).count;
	mode.order = mesh->order;
	return mode;
}

/* The first rung's drive serves, unless a finer one found another mode. A term that stabilises has
 * no share. */
static void share_drive(struct analysis *analysis, const struct ladder *ladder,
			struct margin_mode *mode)
{
	struct drive drive = ladder->opening[0]->drive;
	if (ladder->finest->peak.m != ladder->opening[0]->peak.m) {
		if (deadline_passed(&analysis->deadline)) {
			return;
		}
		drive = rung_measure_drive(analysis, ladder->finest, analysis->work);
	}
	double pressure = fmax(-drive.pressure, 0), current = fmax(-drive.current, 0);
	if (pressure + current > 0) {
		mode->drive_pressure = pressure / (pressure + current);
		mode->drive_current = 1 - mode->drive_pressure;
	}
}

/* From a rung whose resolution the solver chose, since its probes span the edge. */
static void add_edge_facts(const struct analysis *analysis, const struct rung *rung,
			   struct mode_facts *facts)
{
	const struct solution *deciding = &rung->deciding;
	if (isnan(deciding->margin)) {
		return;
	}
	struct edge_mode mode = {.q_cut = surfaces_q(rung->layout.mesh.surfaces, rung->cut.rho),
				 .current_ratio = analysis->zones.edge.current_ratio,
				 .layer_share = rung->peak.layer_share,
				 .next_margin = INFINITY};
	if (edge_rule_is_layer_mode(mode)) {
		mode.next_margin = edge_next_margin(&rung->edge, deciding->pivot, analysis->work);
		facts->layer_mode = edge_rule_is_layer_mode(mode);
	}
	double usual_rho = analysis->zones.usual_rho;
	double drive = -current_at(&rung->layout.mesh, usual_rho) * rung->cut.rule.real_drive;
	if (drive > 0) {
		facts->relieved_kink =
			edge_margin_less(&rung->edge, deciding->pivot, rung->cut.rule.m, drive,
					 analysis->work) < 0;
	}
}

static struct mode_facts facts_of(const struct analysis *analysis, const struct ladder *ladder)
{
	struct mode_facts facts = {.judged = ladder->judged,
				   .late = ladder->late,
				   .judgement = ladder->judgement,
				   .held_rho = analysis->zones.core.rho,
				   .core_can_sawtooth = analysis->zones.core_can_sawtooth};
	if (!ladder->judged) {
		return facts;
	}
	const struct rung *rung = ladder_result(ladder);
	bool held = facts.held_rho > 0;
	const struct solution *other = rung_counterpart(ladder->opening[0], rung);
	const struct solution *free = held ? other : &rung->deciding;
	const struct solution *pinned = held ? &rung->deciding : other;
	facts.plain_cut = rung->cut.rule.m == 0;
	facts.doubts_snapshot = balance_rule_is_to_blame(ladder->doubts, rung->deciding.margin);
	facts.definite = rung->deciding.definite;
	facts.has_sawtooth = facts.core_can_sawtooth && !free->definite && pinned->definite;
	if (rung->beside_flat.definite) {
		facts.flat = rung->flat;
	}
	add_edge_facts(analysis, ladder->finest, &facts);
	return facts;
}

static void list_rationals(const struct rung *rung, const struct mode_facts *facts,
			   struct ruling *ruling, struct margin_verdict *verdict)
{
	const struct mesh *mesh = &rung->layout.mesh;
	for (int node = 1; node < mesh->count; node++) {
		int m = mesh->resonant_m[node];
		if (m == 0) {
			continue;
		}
		double rho = mesh->rho[node], mercier = surfaces_mercier(mesh->surfaces, rho);
		ruling->mode.mercier_worst = fmax(ruling->mode.mercier_worst, mercier);
		if (verdict->rational_count < MARGIN_RATIONALS_MAX) {
			verdict->rationals[verdict->rational_count++] =
				(struct margin_rational){mesh->n, m, square(rho), mercier};
		}
		if (!(mercier <= 0)) {
			double flat_rho = core_rule_flat_zone(zones_samples(rung->profile),
							      (double)m / mesh->n, rho);
			ruling_heed_interchange(ruling, facts,
						(struct interchange){m, rho, flat_rho});
		}
	}
}

void report_add(struct analysis *analysis, const struct ladder *ladder,
		struct margin_verdict *verdict)
{
	struct margin_mode figures = figures_of(analysis, ladder);
	if (ladder->judged) {
		share_drive(analysis, ladder, &figures);
	}
	struct mode_facts facts = facts_of(analysis, ladder);
	struct ruling ruling = ruling_make(figures, &facts);
	if (ladder->judged) {
		list_rationals(ladder_result(ladder), &facts, &ruling, verdict);
	}
	ruling_publish(&ruling, verdict);
	stopwatch_lap(&analysis->stopwatch, MARGIN_STAGE_MODE);
}
