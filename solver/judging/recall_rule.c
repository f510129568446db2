#include "solver/judging/recall_rule.h"

#include <math.h>

/* Plasmas are alike within about twice the noise of a real-time reconstruction: shares of q and li,
 * beta_N itself, and rho. A resonance needs a few percent of q to come into play. */
static const double Q_SHARE = 0.02, LI_SHARE = 0.03, BETA_N_STEP = 0.15;
static const double HELD_RHO_STEP = 0.08, CUT_RHO_STEP = 0.005;

/* Fits to sensors differ by this many steps from noise alone. Their meshes then differ too, which
 * the wander of the offset takes in. */
static const double ROUGH_STEPS = 6;

/* A plasma that drifts is checked again at twice those distances, and still counts as the same. */
static const double SAME_PLASMA = 2.5;

/* With q on the axis or at its least within these shares of a rational, a mode can sit there that
 * is too narrow for the first rung. DIII-D has them from 1.1% below a rational q0 to 2.4% above. */
static const struct nearness {
	double below, above;
} RESONANT_Q0 = {0.015, 0.03}, RESONANT_Q_MIN = {0.01, 0.01};

/* Where that rung does see a mode this near the axis, finer ones can take so much from its lambda.
 */
static const double AXIS_MODE_RHO = 0.12, AXIS_MODE_LAMBDA = 2.5;

/* Snapshots between checks, at most. n is added, so that the checks of several n fall apart. */
enum { AGE_MAX = 24 };

/* The offset wanders as the mesh slides over a pedestal. Two checks are needed to see by how much.
 * It is taken to be at least the offset itself, and at first the share of 1 + |margin|
 * that measured H-modes show. Older evidence fades at each new check. */
enum { CHECKS_MIN = 2 };
static const double WANDER_AT_FIRST = 0.012, FADING = 0.92;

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

/* Between these multiples of a rough error, "stable" may turn on the least difference. */
static const double ROUGH_BRINK_LOW = 0.6, ROUGH_BRINK_HIGH = 1.5;

/* An offset that is doubted by more than this too often leaves its range to be rehearsed. */
static const double REHEARSED_DOUBT_MAX = 0.01;

/* A recalled margin is to lie within a third of its error of the one that the finer rungs give.
 * A rough one gets that room from its caller. */
static const double ERROR_PER_OFFSET_DOUBT = 3;

/* The imbalance's error may be so many times its estimate, or the most that was lately measured.
 * A mode other than the margin's own can be blind to what moves the margin. */
static const struct understatement {
	double of_estimate, of_measured;
} OWN_MODE = {3.5, 1}, OTHER_MODE = {7, 3};

/* The own mode's estimate may also be too large by this factor. Being of first order, it is no
 * evidence of an error above the second figure. Another mode's is no evidence of any. */
static const double ESTIMATE_OVER = 4, ESTIMATE_REACH = 0.2;

/* The doubt of a held core may have grown by this factor since it was measured, or all but gone. */
static const double HELD_DRIFT = 2;

/* Lambda must be clear of zero by so many times what the finer rungs took from it. */
static const double LAMBDA_SAFETY = 2;

/* A mode is the margin's own if that explains its lambda but for this share, and CG's tolerance. */
static const double UNEXPLAINED_SHARE = 0.3, LAMBDA_NOISE = 0.003;

/* Far past the limit a margin runs away, and an offset means little. */
static const double MARGIN_STEP_MAX = 0.15; /* a share of 1 + |margin| */

/* In units of the steps above. */
static double distance_between(struct likeness a, struct likeness b)
{
	double q = fmax(fmax(fabs(a.q0 / b.q0 - 1), fabs(a.q_min / b.q_min - 1)),
			fabs(a.q95 / b.q95 - 1));
	double profiles =
		fmax(fabs(a.li / b.li - 1) / LI_SHARE, fabs(a.beta_n - b.beta_n) / BETA_N_STEP);
	double zones = fmax(fabs(a.held_rho - b.held_rho) / HELD_RHO_STEP,
			    fabs(a.cut_rho - b.cut_rho) / CUT_RHO_STEP);
	return fmax(q / Q_SHARE, fmax(profiles, zones)) / (a.rough && b.rough ? ROUGH_STEPS : 1);
}

static double offset_of(struct cross_check check)
{
	return check.finest.margin - check.first.margin;
}

static double lambda_move_of(struct cross_check check)
{
	return fabs(check.finest.lambda - check.first.lambda);
}

static bool have_same_mesh(struct likeness a, struct likeness b)
{
	return (a.rationals == b.rationals && a.elements == b.elements) || (a.rough && b.rough);
}

struct recollection recall_rule_advance(struct recollection memory, struct likeness now)
{
	memory.last.age++;
	memory.other.age++;
	struct cross_check other = memory.other;
	if (have_same_mesh(other.likeness, now) && other.age < AGE_MAX) {
		memory.other = memory.last;
		memory.last = other;
		memory.offset_doubt = fmax(memory.offset_doubt, fabs(offset_of(other)));
	}
	return memory;
}

struct recollection recall_rule_remember(struct recollection before, struct cross_check check)
{
	bool agree = isnan(check.first.margin) == isnan(check.finest.margin);
	if (!agree || check.judgement.reason == MARGIN_REASON_UNRESOLVED) {
		return (struct recollection){0};
	}
	double own_doubt = fabs(offset_of(check));
	struct recollection memory = {
		.checks = 1,
		.last = check,
		.balance_doubt = fmax(check.balance_doubt, FADING * before.balance_doubt),
		.offset_doubt = fmax(own_doubt, WANDER_AT_FIRST * (1 + fabs(check.finest.margin)))};
	if (before.checks > 0 &&
	    distance_between(before.last.likeness, check.likeness) < SAME_PLASMA) {
		double change = fabs(offset_of(check) - offset_of(before.last));
		memory.checks = before.checks < CHECKS_MIN ? before.checks + 1 : CHECKS_MIN;
		memory.offset_doubt = fmax(fmax(change, own_doubt), FADING * before.offset_doubt);
		bool same_mesh = have_same_mesh(before.last.likeness, check.likeness);
		memory.other = same_mesh ? before.other : before.last;
	}
	return memory;
}

static double steady_rough_error(const struct recollection *memory)
{
	return fmin(memory->rough_error,
		    ROUGH_ERROR_STEADY * (1 + fabs(memory->last.finest.margin)));
}

/* A held core has no mode with m <= n. */
static bool is_near_resonance(double q, struct nearness share, int n, bool held)
{
	double least_m = held ? n + 1 : 1;
	double m_under = floor(n * q), m_over = m_under + 1;
	return (m_under >= least_m && n * q < (1 + share.above) * m_under) ||
	       (m_over >= least_m && n * q > (1 - share.below) * m_over);
}

bool recall_rule_may_miss_mode(struct likeness now, int n)
{
	bool held = now.held_rho > 0;
	return is_near_resonance(now.q0, RESONANT_Q0, n, held) ||
	       is_near_resonance(now.q_min, RESONANT_Q_MIN, n, held) ||
	       (now.peak_rho < AXIS_MODE_RHO && now.lambda > 0 && now.lambda < AXIS_MODE_LAMBDA);
}

bool recall_rule_applies(const struct recollection *memory, int n, struct likeness now)
{
	double harmless = now.rough ? WANDER_PER_ROUGH_ERROR * steady_rough_error(memory) : 0;
	bool too_poor = memory->offset_doubt >
			fmax(WANDER_MAX * (1 + fabs(memory->last.finest.margin)), harmless);
	struct likeness then = memory->last.likeness;
	return memory->checks >= CHECKS_MIN && !too_poor && !recall_rule_may_miss_mode(now, n) &&
	       memory->last.age <= AGE_MAX + n && have_same_mesh(then, now) &&
	       distance_between(then, now) < 1;
}

/* The margin and lambda pass through zero together, so near the limit they are in proportion. With
 * no margin, only the sign of the result counts. */
double recall_rule_implied(struct estimate first, double lambda_change)
{
	if (isnan(first.margin)) {
		return first.lambda + lambda_change > 0 ? 1 : NAN;
	}
	return first.margin * (1 + lambda_change / first.lambda);
}

static bool is_margins_own_mode(struct estimate estimate, double lambda_per_margin)
{
	double unexplained = fabs(estimate.lambda - lambda_per_margin * estimate.margin);
	return unexplained < UNEXPLAINED_SHARE * fabs(estimate.lambda) + LAMBDA_NOISE;
}

/* Margins this close belong to the same mode. But a positive lambda may be that of another, which
 * leaves the edge still, and only the margin's own mode tells how it moves. Where `stable` may
 * follow, CG must show that no other mode is falling towards zero. */
double recall_rule_lambda(struct estimate coarse, double lambda_per_margin, struct estimate fine,
			  struct doubts doubts)
{
	if (fine.definite && fine.margin > judgement_error_of(doubts, fine.margin)) {
		return NAN;
	}
	double step = fine.margin - coarse.margin;
	bool is_own = is_margins_own_mode(coarse, lambda_per_margin);
	double lambda = coarse.lambda + (is_own ? lambda_per_margin * step : 0);
	bool stands = fabs(step) < MARGIN_STEP_MAX * (1 + fabs(fine.margin)) &&
		      (is_own || !(coarse.definite || fine.definite)) &&
		      fine.definite == (lambda > 0);
	return stands ? lambda : NAN;
}

/* An estimate can miss what a second solve has lately found, and which way the margin moves. */
static struct doubts at_their_greatest(struct doubts estimated, const struct recollection *memory,
				       bool from_own_mode)
{
	struct understatement under = from_own_mode ? OWN_MODE : OTHER_MODE;
	estimated.of_balance = fmax(under.of_estimate * estimated.of_balance,
				    under.of_measured * memory->balance_doubt);
	estimated.of_holding *= HELD_DRIFT;
	estimated.balance_lowers = false;
	return estimated;
}

static struct doubts at_their_least(struct doubts estimated, bool from_own_mode)
{
	estimated.of_balance =
		from_own_mode ? fmin(estimated.of_balance / ESTIMATE_OVER, ESTIMATE_REACH) : 0;
	estimated.of_holding = 0;
	estimated.balance_lowers = true;
	return estimated;
}

static double offset_doubt_now(const struct recollection *memory, struct likeness now,
			       double margin)
{
	double q_moved = now.rough ? 0 : fabs(now.q95 / memory->last.likeness.q95 - 1);
	double scale = 1 + fabs(margin);
	return fmax(memory->offset_doubt, WANDER_LEAST * scale) + WANDER_PER_Q * q_moved * scale;
}

/* What is known of a snapshot whose finer rungs are not solved. */
struct bounds {
	struct estimate first;
	double offset, offset_doubt;
	struct doubts least, greatest;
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
		struct judgement boldest = judgement_of_refined(rehearsal, bounds.least);
		struct judgement wariest = judgement_of_refined(rehearsal, bounds.greatest);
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
	const struct cross_check *last = &memory->last;
	bool other_is_newer = memory->other.age < last->age;
	double lambda_moved =
		fmax(lambda_move_of(*last), other_is_newer ? lambda_move_of(memory->other) : 0);
	bool lambda_is_clear = fabs(first.lambda) > LAMBDA_SAFETY * lambda_moved;
	if (isnan(first.margin) || isnan(last->first.margin)) {
		bool still_internal = isnan(first.margin) && isnan(last->first.margin) &&
				      last->judgement.verdict == MARGIN_UNSTABLE;
		return (struct recall){.stands = still_internal && lambda_is_clear &&
						 !doubts.may_be_stable,
				       .judgement = last->judgement};
	}
	double offset = offset_of(*last), margin = first.margin + offset;
	double offset_doubt = offset_doubt_now(memory, now, margin);
	double doubts_charged = last->likeness.rough ? 1 : ERROR_PER_OFFSET_DOUBT;
	double resolution_error = last->resolution_error + doubts_charged * offset_doubt;
	struct recall recall = {
		.offset = offset,
		.judgement = {.margin_error = resolution_error + judgement_error_of(doubts, margin),
			      .settled = true}};
	double step_max =
		fmax(MARGIN_STEP_MAX * (1 + fabs(margin)), steady_rough_error(memory) / 2);
	bool on_brink = margin > ROUGH_BRINK_LOW * memory->rough_error &&
			margin < ROUGH_BRINK_HIGH * memory->rough_error;
	if (on_brink || fabs(first.margin - last->first.margin) > step_max) {
		return recall;
	}
	bool is_own = is_margins_own_mode(first, now.lambda_per_margin);
	struct bounds bounds = {.first = first,
				.offset = offset,
				.offset_doubt = offset_doubt,
				.least = estimated ? at_their_least(doubts, is_own) : doubts,
				.greatest = estimated ? at_their_greatest(doubts, memory, is_own)
						      : doubts};
	double greatest_error = resolution_error + judgement_error_of(bounds.greatest, margin);

	/* The offset can leave its range, so `stable` is never given on a rehearsal. */
	bool may_rehearse =
		last->took_two_rungs && !now.rough && offset_doubt < REHEARSED_DOUBT_MAX;
	if (!judgement_sign_could_be_sure(margin, offset_doubt, bounds.least) ||
	    (may_rehearse && second_rung_would_say(bounds, MARGIN_UNKNOWN))) {
		recall.judgement.reason = MARGIN_REASON_MARGINAL;
		recall.stands = true;
	} else if (judgement_sign_is_sure(margin, greatest_error, bounds.greatest) ||
		   (may_rehearse && second_rung_would_say(bounds, MARGIN_UNSTABLE))) {
		recall.judgement.verdict = first.definite ? MARGIN_STABLE : MARGIN_UNSTABLE;
		recall.stands = lambda_is_clear && first.definite == (margin > 0);
	}
	return recall;
}
