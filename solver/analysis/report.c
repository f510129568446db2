#include "solver/analysis/report.h"

#include "solver/analysis/core.h"
#include "solver/energy/drive.h"
#include "solver/support/numeric.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const double Q_ACCURACY = 3e-5; /* relative */

/* One n's result, and the words that go with it. */
struct finding {
	struct margin_mode mode;
	char detail[MARGIN_DETAIL_SIZE];
};

__attribute__((format(printf, 4, 5))) static void conclude(struct finding *finding,
							   enum margin_outcome verdict,
							   enum margin_reason reason,
							   const char *format, ...)
{
	finding->mode.verdict = verdict;
	finding->mode.reason = reason;
	int used = snprintf(finding->detail, sizeof finding->detail, "n = %d: ", finding->mode.n);
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(finding->detail + used, sizeof finding->detail - used, format, arguments);
	va_end(arguments);
}

static void copy_figures(const struct analysis *analysis, const struct ladder *ladder,
			 struct margin_mode *mode)
{
	const struct rung *rung = ladder_result(ladder);
	const struct mesh *mesh = &rung->layout.mesh;
	/* A verdict of stable comes with the solution that proves it. */
	bool stable = ladder->judged && ladder->judgement.verdict == MARGIN_STABLE;
	const struct solution *proof =
		stable && !rung->free.definite ? ladder_deciding(analysis, rung) : &rung->free;
	mode->lambda = proof->eigenvalue.lambda;
	mode->lambda_lower = proof->eigenvalue.lower;
	mode->iterations = proof->eigenvalue.iterations;
	mode->margin = ladder_deciding(analysis, rung)->margin;
	mode->margin_error = ladder->judged ? ladder->judgement.margin_error : NAN;
	mode->margin_core_pinned = rung->pinned.exists ? rung->pinned.margin : NAN;
	if (analysis->options->wall.kind != MARGIN_WALL_NONE && !isnan(proof->margin)) {
		struct arena scratch = analysis->work;
		struct edge_form open =
			edge_form_part(rung->open, mesh->m_low, mesh->harmonics, &scratch);
		mode->margin_no_wall = edge_margin_with(&rung->edge, proof->pivot, open, scratch);
	}
	mode->dominant_m = rung->peak.m;
	mode->peak_psi_n = square(rung->peak.rho);
	mode->edge_psi_n = square(ladder->edge_rho);
	mode->q_edge = surfaces_q(mesh->surfaces, ladder->edge_rho);
	mode->blocks = mesh->count;
	mode->block_size = mesh->harmonics;
	mode->order = mesh->order;
}

/* A term that stabilises has no share. */
static void share_drive(struct analysis *analysis, const struct rung *rung,
			struct margin_mode *mode)
{
	model_add_drive(analysis->host, &rung->size, &analysis->modelled[MARGIN_IN_CACHE]);
	struct drive drive =
		drive_measure(&rung->layout, rung->free.mode, analysis->team, analysis->work);
	double pressure = fmax(-drive.pressure, 0), current = fmax(-drive.current, 0);
	if (pressure + current > 0) {
		mode->drive_pressure = pressure / (pressure + current);
		mode->drive_current = 1 - mode->drive_pressure;
	}
}

static void explain_unknown(const struct analysis *analysis, const struct ladder *ladder,
			    struct finding *finding)
{
	const struct margin_mode *mode = &finding->mode;
	const struct rung *rung = ladder_result(ladder);
	double margin = rung ? ladder_deciding(analysis, rung)->margin : NAN;
	bool marginal = ladder->judged && ladder->judgement.reason == MARGIN_REASON_MARGINAL;
	if (ladder->late && !marginal) {
		conclude(finding, MARGIN_UNKNOWN, MARGIN_REASON_LATE,
			 "the deadline came before a verdict was proved");
	} else if (!ladder->judged) {
		conclude(finding, MARGIN_UNKNOWN, MARGIN_REASON_UNRESOLVED,
			 "the matrix could not be solved within %d harmonics and the solver's "
			 "memory",
			 MARGIN_HARMONICS_MAX);
	} else if (fabs(margin) <= mode->margin_error) {
		conclude(finding, MARGIN_UNKNOWN, ladder->judgement.reason,
			 "the margin %.4f is within its error %.4f of zero", margin,
			 mode->margin_error);
	} else {
		conclude(finding, MARGIN_UNKNOWN, ladder->judgement.reason,
			 "the m = %d mode at psi_N = %.2f still changes with the resolution (%d "
			 "elements of order %d, %d harmonics)",
			 mode->dominant_m, mode->peak_psi_n, mode->blocks, mode->order,
			 mode->block_size);
	}
}

static void blame_flat_q(struct finding *finding, int m, double outer_rho)
{
	conclude(finding, MARGIN_UNKNOWN, MARGIN_REASON_MARGINAL,
		 "q is flat at %d/%d inside psi_N = %.2f, where the equilibrium is not accurate "
		 "enough to decide a core mode",
		 m, finding->mode.n, square(outer_rho));
	finding->mode.kind = MARGIN_KIND_NONE;
}

static void name_kind(const struct ladder *ladder, struct finding *finding)
{
	const struct rung *rung = ladder_result(ladder);
	struct margin_mode *mode = &finding->mode;
	if (rung->free.definite) {
		return;
	}
	if (mode->verdict != MARGIN_STABLE && mode->reason != MARGIN_REASON_LATE &&
	    rung->beside_flat.definite) {
		blame_flat_q(finding, rung->flat_m, rung->flat_rho);
	} else if (mode->verdict != MARGIN_UNKNOWN && rung->pinned.definite) {
		mode->kind = MARGIN_KIND_SAWTOOTH;
	} else if (mode->verdict == MARGIN_UNSTABLE) {
		mode->kind = isnan(rung->free.margin) ? MARGIN_KIND_INTERNAL : MARGIN_KIND_EXTERNAL;
	}
}

/* With the edge on a rational, the peeling mode is violently unstable on one side and absent on the
 * other, and q is not known well enough to say which. */
static void heed_rational_edge(struct finding *finding)
{
	struct margin_mode *mode = &finding->mode;
	int m = (int)lround(mode->n * mode->q_edge);
	bool is_peeling = mode->verdict == MARGIN_UNSTABLE && mode->dominant_m == m;
	if (fabs(mode->n * mode->q_edge - m) < Q_ACCURACY * m &&
	    (mode->verdict == MARGIN_STABLE || is_peeling)) {
		conclude(finding, MARGIN_UNKNOWN, MARGIN_REASON_MARGINAL,
			 "the edge lies on the q = %d/%d surface, and the verdict turns on which "
			 "side of it",
			 m, mode->n);
		mode->kind = MARGIN_KIND_NONE;
	}
}

/* An interchange is narrower than any mesh, so its index overrules the matrix. */
static void heed_mercier(const struct analysis *analysis, const struct rung *rung, int node,
			 struct finding *finding)
{
	const struct mesh *mesh = &rung->layout.mesh;
	struct margin_mode *mode = &finding->mode;
	struct mode_peak place = {mesh->resonant_m[node], mesh->rho[node]};
	bool sawtooth = place.m == mesh->n;
	double flat_rho = core_flat_zone(rung->profile, mesh->n, place);
	if (sawtooth && analysis->options->tolerate_sawtooth) {
		mode->kind = mode->verdict == MARGIN_STABLE ? MARGIN_KIND_SAWTOOTH : mode->kind;
		return;
	}
	/* Machines live with a sawtooth, so that name must not hide an interchange elsewhere. */
	bool worse = mode->kind == MARGIN_KIND_SAWTOOTH && !sawtooth && flat_rho == 0;
	if (mode->verdict == MARGIN_UNSTABLE && !worse) {
		return;
	}
	if (flat_rho > 0) {
		blame_flat_q(finding, place.m, flat_rho);
		return;
	}
	conclude(finding, MARGIN_UNSTABLE, MARGIN_REASON_NONE,
		 "Mercier's criterion fails on the q = %d/%d surface at psi_N = %.3f", place.m,
		 mesh->n, square(place.rho));
	mode->kind = sawtooth ? MARGIN_KIND_SAWTOOTH : MARGIN_KIND_INTERNAL;
	mode->dominant_m = place.m;
	mode->peak_psi_n = square(place.rho);
	mode->drive_pressure = 1;
	mode->drive_current = 0;
	/* The spectrum has no floor there, and lies below zero whatever the matrix shows. */
	mode->lambda = fmin(rung->free.eigenvalue.lambda, 0);
	mode->lambda_lower = mode->margin = mode->margin_error = mode->margin_no_wall = NAN;
}

static void list_rationals(const struct analysis *analysis, const struct rung *rung,
			   struct finding *finding, struct margin_verdict *verdict)
{
	const struct mesh *mesh = &rung->layout.mesh;
	for (int node = 1; node < mesh->count; node++) {
		if (mesh->resonant_m[node] == 0) {
			continue;
		}
		double mercier = surfaces_mercier(mesh->surfaces, mesh->rho[node]);
		finding->mode.mercier_worst = fmax(finding->mode.mercier_worst, mercier);
		if (verdict->rational_count < MARGIN_RATIONALS_MAX) {
			verdict->rationals[verdict->rational_count++] = (struct margin_rational){
				mesh->n, mesh->resonant_m[node], square(mesh->rho[node]), mercier};
		}
		if (!(mercier <= 0)) {
			heed_mercier(analysis, rung, node, finding);
		}
	}
}

void report_add(struct analysis *analysis, const struct ladder *ladder,
		struct margin_verdict *verdict)
{
	struct finding finding = {margin_mode_blank(ladder->n), ""};
	const struct rung *rung = ladder_result(ladder);
	if (rung) {
		copy_figures(analysis, ladder, &finding.mode);
	}
	if (ladder->judged && ladder->judgement.verdict != MARGIN_UNKNOWN) {
		finding.mode.verdict = ladder->judgement.verdict;
	} else {
		explain_unknown(analysis, ladder, &finding);
	}
	if (rung && ladder->judged) {
		if (!deadline_passed(&analysis->deadline)) {
			share_drive(analysis, ladder->finest, &finding.mode);
		}
		name_kind(ladder, &finding);
		heed_rational_edge(&finding);
		list_rationals(analysis, rung, &finding, verdict);
	}
	enum margin_outcome before = verdict->mode_count ? verdict->verdict : MARGIN_STABLE;
	verdict->modes[verdict->mode_count++] = finding.mode;
	margin_verdict_combine(verdict);
	if (verdict->verdict != before) {
		memcpy(verdict->detail, finding.detail, sizeof verdict->detail);
	}
	analysis_lap(analysis, MARGIN_STAGE_MODE);
}
