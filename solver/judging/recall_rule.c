#include "solver/judging/recall_rule.h"

#include <math.h>

/* With q on the axis or at its least within these shares of a rational, a mode can sit there that
 * is too narrow for the first rung. DIII-D has them from 1.1% below a rational q0 to 2.4% above. */
static const struct nearness {
	double below, above;
} RESONANT_Q0 = {0.015, 0.03}, RESONANT_Q_MIN = {0.01, 0.01};

/* Where that rung does see a mode this near the axis, finer ones can take so much from its lambda.
 */
static const double AXIS_MODE_RHO = 0.12, AXIS_MODE_LAMBDA = 2.5;

/* A check that ran CG spares the next checks theirs for so many snapshots. */
enum { VOUCHING_AGE_MAX = 8 };

/* The offset wanders as the mesh slides over a pedestal. Two checks show by how much. */
enum { CHECKS_MIN = 2 };

/* A few checks can all find a small offset by chance. This share is always doubted. */
static const double WANDER_LEAST = 0.004;

/* Between checks it also follows the rational surfaces as they cross a pedestal: by up to about
 * this share of 1 + |margin| for each unit of ln q. */
static const double WANDER_PER_Q = 1;

/* Where it wanders by more than this share, the first rung is too poor to stand alone. */
static const double WANDER_MAX = 0.015;

/* Beside a rough error, a wander of this share of it is harmless, even if that error halves.
 * One above the second share of 1 + |margin| changes by more than that from slice to slice. */
static const double WANDER_PER_ROUGH_ERROR = 1.0 / 6, ROUGH_ERROR_STEADY = 0.5;

/* Within this multiple of the last rough error, a verdict may turn on the least difference: near a
 * limit, that error can halve or double from one slice to the next. */
static const double ROUGH_BRINK = 1.5;

/* An offset that is doubted by more than this too often leaves its range to be rehearsed. */
static const double REHEARSED_DOUBT_MAX = 0.01;

/* A recalled margin is to lie within a third of its error of the one that the finer rungs give.
 * A rough one gets that room from its caller. */
static const double ERROR_PER_OFFSET_DOUBT = 3;

/* Lambda must be clear of zero by so many times what the finer rungs took from it. */
static const double LAMBDA_SAFETY = 2;

/* Far past the limit a margin runs away, and an offset means little. */
static const double MARGIN_STEP_MAX = 0.15; /* a share of 1 + |margin| */

static double steady_rough_error(const struct recollection *memory)
{
	return fmin(memory->rough_error,
		    ROUGH_ERROR_STEADY * (1 + fabs(memory->checks[0].finest.margin)));
}

/* A held core has no mode with m <= n. */
static bool is_near_resonance(double q, struct nearness share, int n, bool held)
{
	double least_m = held ? n + 1 : 1;
	double m_under = floor(n * q), m_over = m_under + 1;
	return (m_under >= least_m && n * q < (1 + share.above) * m_under) ||
	       (m_over >= least_m && n * q > (1 - share.below) * m_over);
}

bool recall_rule_may_miss_mode(struct likeness now)
{
	bool held = now.held_rho > 0;
	return is_near_resonance(now.q0, RESONANT_Q0, now.n, held) ||
	       is_near_resonance(now.q_min, RESONANT_Q_MIN, now.n, held) ||
	       (now.peak_rho < AXIS_MODE_RHO && now.lambda > 0 && now.lambda < AXIS_MODE_LAMBDA);
}

static double wander_of(const struct recollection *memory, const struct cross_check *check)
{
	return fmax(memory->offset_doubt, fabs(cross_check_offset(*check)));
}

bool recall_rule_applies(const struct recollection *memory, struct likeness now)
{
	const struct cross_check *check = recollection_nearest(memory, now);
	if (!check || memory->count < CHECKS_MIN || recall_rule_may_miss_mode(now)) {
		return false;
	}
	double harmless = now.rough ? WANDER_PER_ROUGH_ERROR * steady_rough_error(memory) : 0;
	double allowed = fmax(WANDER_MAX * (1 + fabs(check->finest.margin)), harmless);
	return isnan(check->finest.margin) || wander_of(memory, check) <= allowed;
}

/* Margins this close belong to the same mode. But a positive lambda may be that of another, which
 * leaves the edge still, and only the margin's own mode tells how it moves. Where `stable` may
 * follow, CG must show, or just have shown, that no other mode is falling towards zero. */
double recall_rule_lambda(struct estimate coarse, double lambda_per_margin, struct estimate fine,
			  struct doubts doubts, bool is_vouched_for)
{
	bool may_be_stable = fine.definite && fine.margin > judgement_error_of(doubts, fine.margin);
	if (may_be_stable && !is_vouched_for) {
		return NAN;
	}
	double step = fine.margin - coarse.margin;
	bool is_own = estimate_rule_is_own_mode(coarse, lambda_per_margin);
	double lambda = coarse.lambda + (is_own ? lambda_per_margin * step : 0);
	bool stands = fabs(step) < MARGIN_STEP_MAX * (1 + fabs(fine.margin)) &&
		      (is_own || !(coarse.definite || fine.definite)) &&
		      fine.definite == (lambda > 0);
	return stands ? lambda : NAN;
}

static double offset_doubt_now(const struct recollection *memory, const struct cross_check *check,
			       struct likeness now, double margin)
{
	double scale = 1 + fabs(margin);
	return fmax(wander_of(memory, check), WANDER_LEAST * scale) +
	       WANDER_PER_Q * likeness_q_moved(check->likeness, now) * scale;
}

bool recall_rule_vouches_for_mode(const struct recollection *memory, struct likeness now)
{
	const struct cross_check *search = recollection_last_search(memory, now);
	return search && search->age <= VOUCHING_AGE_MAX &&
	       now.lambda > LAMBDA_SAFETY * recollection_worst_since(memory, search).lambda_moved;
}

/* What is known of a snapshot whose finer rungs are not solved. */
struct bounds {
	struct estimate first;
	double offset, offset_doubt;
	struct doubt_range doubts;
};

/* A second rung's error follows from its offset, so its verdict can be rehearsed: at both ends of
 * the offset's range, and where that error is least. Whether each ends the ladder with this
 * verdict. */
static bool second_rung_would_say(struct bounds bounds, enum margin_outcome verdict)
{
	double low = bounds.offset - bounds.offset_doubt,
	       high = bounds.offset + bounds.offset_doubt;
	const double offsets[] = {low, high, fmin(fmax(low, 0), high)};
	for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++) {
		struct refinement rehearsal = {.coarse = bounds.first, .fine = bounds.first};
		rehearsal.fine.margin += offsets[i];
		rehearsal.fine.definite = rehearsal.fine.margin > 0;
		struct judgement boldest = judgement_of_refined(rehearsal, bounds.doubts.least);
		struct judgement wariest = judgement_of_refined(rehearsal, bounds.doubts.greatest);
		if (!boldest.settled || !wariest.settled || boldest.verdict != verdict ||
		    wariest.verdict != verdict) {
			return false;
		}
	}
	return true;
}

struct recall recall_rule_judge(const struct recollection *memory, struct likeness now,
				struct estimate first, struct doubts doubts, bool estimated)
{
	const struct cross_check *check = recollection_nearest(memory, now);
	struct findings worst = recollection_worst_since(memory, check);
	bool lambda_is_clear = fabs(first.lambda) > LAMBDA_SAFETY * worst.lambda_moved;
	if (isnan(first.margin) || isnan(check->first.margin)) {
		bool still_internal = isnan(first.margin) && isnan(check->first.margin) &&
				      check->judgement.verdict == MARGIN_UNSTABLE;
		return (struct recall){.stands = still_internal && lambda_is_clear &&
						 !doubts.may_be_stable,
				       .judgement = check->judgement};
	}
	double offset = cross_check_offset(*check), margin = first.margin + offset;
	double offset_doubt = offset_doubt_now(memory, check, now, margin);
	double doubts_charged = check->likeness.rough ? 1 : ERROR_PER_OFFSET_DOUBT;
	double resolution_error = worst.resolution_error + doubts_charged * offset_doubt;
	struct recall recall = {
		.offset = offset,
		.judgement = {.margin_error = resolution_error + judgement_error_of(doubts, margin),
			      .settled = true}};
	double step_max =
		fmax(MARGIN_STEP_MAX * (1 + fabs(margin)), steady_rough_error(memory) / 2);
	double rough_error = margin > 0 ? memory->rough_error : steady_rough_error(memory);
	bool on_brink = fabs(margin) < ROUGH_BRINK * rough_error;
	if (on_brink || fabs(first.margin - check->first.margin) > step_max) {
		return recall;
	}
	struct bounds bounds = {first, offset, offset_doubt, {doubts, doubts}};
	if (estimated) {
		bounds.doubts = estimate_rule_range(doubts, memory->imbalance, first,
						    now.lambda_per_margin);
	}
	double greatest_error =
		resolution_error + judgement_error_of(bounds.doubts.greatest, margin);

	/* The offset can leave its range, so `stable` is never given on a rehearsal. */
	bool may_rehearse =
		worst.took_two_rungs && !now.rough && offset_doubt < REHEARSED_DOUBT_MAX;
	if (!judgement_sign_could_be_sure(margin, offset_doubt, bounds.doubts.least) ||
	    (may_rehearse && second_rung_would_say(bounds, MARGIN_UNKNOWN))) {
		recall.judgement.reason = MARGIN_REASON_MARGINAL;
		recall.stands = true;
	} else if (judgement_sign_is_sure(margin, greatest_error, bounds.doubts.greatest) ||
		   (may_rehearse && second_rung_would_say(bounds, MARGIN_UNSTABLE))) {
		recall.judgement.verdict = first.definite ? MARGIN_STABLE : MARGIN_UNSTABLE;
		recall.stands = lambda_is_clear && first.definite == (margin > 0);
	}
	return recall;
}
