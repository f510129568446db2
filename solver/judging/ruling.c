#include "solver/judging/ruling.h"

#include "solver/support/numeric.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const double Q_ACCURACY = 3e-5; /* relative: that of tracing a sound 129-point map */

/* A stable mode is given a kind only when it is near enough to its limit to set a level. */
static const double NEAR_LIMIT = 0.25;

__attribute__((format(printf, 4, 5))) static void conclude(struct ruling *ruling,
							   enum margin_outcome verdict,
							   enum margin_reason reason,
							   const char *format, ...)
{
	ruling->mode.verdict = verdict;
	ruling->mode.reason = reason;
	int used = snprintf(ruling->detail, sizeof ruling->detail, "n = %d: ", ruling->mode.n);
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(ruling->detail + used, sizeof ruling->detail - used, format, arguments);
	va_end(arguments);
}

static void explain_unknown(struct ruling *ruling, const struct mode_facts *facts)
{
	const struct margin_mode *mode = &ruling->mode;
	enum margin_reason reason = facts->judgement.reason;
	if (facts->late && !(facts->judged && reason == MARGIN_REASON_MARGINAL)) {
		conclude(ruling, MARGIN_UNKNOWN, MARGIN_REASON_LATE,
			 "the deadline came before a verdict was proved");
	} else if (!facts->judged) {
		conclude(ruling, MARGIN_UNKNOWN, MARGIN_REASON_UNRESOLVED,
			 "the matrix could not be solved within %d harmonics and the solver's "
			 "memory",
			 MARGIN_HARMONICS_MAX);
	} else if (fabs(mode->margin) <= mode->margin_error) {
		conclude(ruling, MARGIN_UNKNOWN, reason,
			 "the margin %.4f is within its error %.4f of zero%s", mode->margin,
			 mode->margin_error,
			 facts->doubts_snapshot ? ", since the map and the profiles disagree" : "");
	} else if (facts->doubts_snapshot) {
		conclude(ruling, MARGIN_UNKNOWN, reason,
			 "the map and the profiles disagree, and only one of them is stable");
	} else {
		conclude(ruling, MARGIN_UNKNOWN, reason,
			 "the m = %d mode at psi_N = %.2f still changes with the resolution (%d "
			 "elements of order %d, %d harmonics)",
			 mode->dominant_m, mode->peak_psi_n, mode->blocks, mode->order,
			 mode->block_size);
	}
}

static void blame_flat_q(struct ruling *ruling, struct flat_core flat)
{
	conclude(ruling, MARGIN_UNKNOWN, MARGIN_REASON_MARGINAL,
		 "q is flat at %d/%d inside psi_N = %.2f, where the equilibrium is not accurate "
		 "enough to decide a core mode",
		 flat.m, ruling->mode.n, square(flat.rho));
	ruling->mode.kind = MARGIN_KIND_NONE;
}

/* The kinds that matter more to an operator come first. */
static enum margin_kind kind_of(const struct margin_mode *mode, const struct mode_facts *facts)
{
	bool near_limit = mode->margin - mode->margin_error < NEAR_LIMIT;
	bool stable = mode->verdict == MARGIN_STABLE;
	if ((facts->layer_mode && near_limit) || (facts->relieved_kink && stable && !near_limit)) {
		return MARGIN_KIND_EDGE;
	}
	if (facts->has_sawtooth && mode->verdict != MARGIN_UNKNOWN) {
		return MARGIN_KIND_SAWTOOTH;
	}
	if (mode->verdict == MARGIN_UNSTABLE) {
		return isnan(mode->margin) ? MARGIN_KIND_INTERNAL : MARGIN_KIND_EXTERNAL;
	}
	return MARGIN_KIND_NONE;
}

/* With the edge on a rational, the peeling mode is violently unstable on one side and absent on the
 * other, and q is not known well enough to say which. */
static void heed_rational_edge(struct ruling *ruling)
{
	struct margin_mode *mode = &ruling->mode;
	int m = (int)lround(mode->n * mode->q_edge);
	bool on_rational = fabs(mode->n * mode->q_edge - m) < Q_ACCURACY * m;
	bool is_peeling = mode->verdict == MARGIN_UNSTABLE && mode->dominant_m == m;
	if (on_rational && (mode->verdict == MARGIN_STABLE || is_peeling)) {
		conclude(ruling, MARGIN_UNKNOWN, MARGIN_REASON_MARGINAL,
			 "the edge lies on the q = %d/%d surface, and the verdict turns on which "
			 "side of it",
			 m, mode->n);
		mode->kind = MARGIN_KIND_NONE;
	}
}

struct ruling ruling_make(struct margin_mode figures, const struct mode_facts *facts)
{
	struct ruling ruling = {.mode = figures};
	struct margin_mode *mode = &ruling.mode;
	mode->verdict = facts->judged ? facts->judgement.verdict : MARGIN_UNKNOWN;
	assert(mode->verdict != MARGIN_STABLE || facts->definite);
	if (mode->verdict == MARGIN_UNKNOWN) {
		explain_unknown(&ruling, facts);
	}
	if (!facts->judged) {
		return ruling;
	}
	if (facts->flat.m && mode->verdict != MARGIN_STABLE && mode->reason != MARGIN_REASON_LATE) {
		blame_flat_q(&ruling, facts->flat);
	} else {
		mode->kind = kind_of(mode, facts);
	}
	if (facts->plain_cut) {
		heed_rational_edge(&ruling);
	}
	return ruling;
}

static void declare_interchange(struct ruling *ruling, struct interchange interchange,
				enum margin_kind kind)
{
	struct margin_mode *mode = &ruling->mode;
	conclude(ruling, MARGIN_UNSTABLE, MARGIN_REASON_NONE,
		 "Mercier's criterion fails on the q = %d/%d surface at psi_N = %.3f",
		 interchange.m, mode->n, square(interchange.rho));
	mode->kind = kind;
	mode->dominant_m = interchange.m;
	mode->peak_psi_n = square(interchange.rho);
	mode->drive_pressure = 1;
	mode->drive_current = 0;
	/* The spectrum has no floor there, and lies below zero whatever the matrix shows. */
	mode->lambda = fmin(mode->lambda, 0);
	mode->lambda_lower = mode->margin = mode->margin_error = mode->margin_no_wall = NAN;
}

/* An interchange is narrower than any mesh, so its index overrules the matrix. */
void ruling_heed_interchange(struct ruling *ruling, const struct mode_facts *facts,
			     struct interchange interchange)
{
	struct margin_mode *mode = &ruling->mode;
	if (interchange.rho <= facts->held_rho) {
		bool unnamed = mode->verdict == MARGIN_STABLE && mode->kind == MARGIN_KIND_NONE;
		mode->kind = unnamed ? MARGIN_KIND_SAWTOOTH : mode->kind;
		return;
	}
	/* A kind that machines live with must not hide an interchange elsewhere. */
	bool is_sawtooth = interchange.m == mode->n && facts->core_can_sawtooth;
	bool is_flat = interchange.flat_rho > 0;
	bool mild = mode->kind == MARGIN_KIND_SAWTOOTH || mode->kind == MARGIN_KIND_EDGE;
	if (mode->verdict == MARGIN_UNSTABLE && (!mild || is_sawtooth || is_flat)) {
		return;
	}
	if (is_flat) {
		blame_flat_q(ruling, (struct flat_core){interchange.m, interchange.flat_rho});
	} else {
		declare_interchange(ruling, interchange,
				    is_sawtooth ? MARGIN_KIND_SAWTOOTH : MARGIN_KIND_INTERNAL);
	}
}

void ruling_publish(const struct ruling *ruling, struct margin_verdict *verdict)
{
	enum margin_outcome before = verdict->mode_count ? verdict->verdict : MARGIN_STABLE;
	verdict->modes[verdict->mode_count++] = ruling->mode;
	margin_verdict_combine(verdict);
	if (verdict->verdict != before) {
		memcpy(verdict->detail, ruling->detail, sizeof verdict->detail);
	}
}
