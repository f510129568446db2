#include "solver/judging/judgement.h"

#include <math.h>

/* Each is a share of 1 + |margin|, since a large margin is as uncertain in proportion. */
static const double ERROR_FLOOR = 0.003;   /* what all rungs share: surfaces and vacuum */
static const double ERROR_ADEQUATE = 0.08; /* with more, nothing is called stable */
static const double ERROR_HURRIED = 0.02;  /* what the two coarsest rungs may both miss */

/* Refining stops at this error, plus half as much for each unit of the margin. The true error is
 * usually a fifth of the estimate, which is really the coarser solution's. */
static const double ERROR_GOOD = 0.016;

/* It also stops at a larger error, up to this share, once that cannot change what a user does: when
 * it is less than what no resolution removes, or half the way to the default warning. */
static const double ERROR_ENOUGH = 0.04, WARNING_MARGIN = 0.1;

/* The error in units of the distance between two solutions. They can agree by chance, and near
 * Mercier's limit they converge slowly. */
static const double SAFETY_MIN = 1.25, SAFETY_MAX = 3;

/* A third solution settles a verdict whose margin is this far from zero, whatever its error. Below
 * zero, where a margin runs away, so does a second that is within the other share of the first.
 * Its error is then that share at least. */
static const double FAR_FROM_ZERO = 1, RUNAWAY_SHARE = 0.25;

/* A quiet plasma's lambda is a few. One that changes sign below this is at its limit. */
static const double LAMBDA_SMALL = 1;

/* Harmonics far from resonance all have margins a little below 2, or nearer 1 behind a wall. A
 * margin that high may belong to one that no rung carries. */
static const struct crowd {
	double from_margin, share_of_excess;
} OPEN_CROWD = {1.3, 0.05}, WALLED_CROWD = {1, 0.12};

double judgement_error_of(struct doubts doubts, double margin)
{
	struct crowd crowd = doubts.walled ? WALLED_CROWD : OPEN_CROWD;
	double error = doubts.share * (1 + fabs(margin)) + doubts.of_holding + doubts.of_balance +
		       crowd.share_of_excess * fmax(margin - crowd.from_margin, 0);
	return doubts.may_be_internal && error < margin ? margin : error;
}

bool judgement_sign_is_sure(double margin, double error, struct doubts doubts)
{
	/* A doubt that can only lower a negative margin does not bear on its sign. */
	double one_sided = margin < 0 && doubts.balance_lowers ? doubts.of_balance : 0;
	return fabs(margin) > error - one_sided;
}

bool judgement_sign_could_be_sure(double margin, double leeway, struct doubts doubts)
{
	double low = margin - leeway, high = margin + leeway;
	return judgement_sign_is_sure(low, judgement_error_of(doubts, low), doubts) ||
	       judgement_sign_is_sure(high, judgement_error_of(doubts, high), doubts);
}

struct comparison {
	struct estimate judged, other;
	double safety;
	double unseen;	    /* the share of 1 + |margin| by which both may be off together */
	double other_error; /* if it is known */
};

static struct judgement judge_without_margin(struct comparison pair, struct doubts doubts,
					     bool lambdas_agree)
{
	struct judgement judgement = {.margin_error = NAN, .distance = NAN};
	bool both_internal = isnan(pair.judged.margin) && !(pair.other.margin > -FAR_FROM_ZERO);
	if (lambdas_agree) {
		judgement.verdict = doubts.may_be_stable ? MARGIN_UNKNOWN : MARGIN_UNSTABLE;
		judgement.reason =
			doubts.may_be_stable ? MARGIN_REASON_MARGINAL : MARGIN_REASON_NONE;
		judgement.settled = both_internal;
	} else {
		bool at_limit = fabs(pair.judged.lambda) < LAMBDA_SMALL;
		judgement.reason = at_limit ? MARGIN_REASON_MARGINAL : MARGIN_REASON_UNRESOLVED;
	}
	return judgement;
}

static struct judgement compare(struct comparison pair, struct doubts doubts)
{
	/* The margin is blind to a mode that leaves the edge still, so lambda must agree too. */
	double lambda = pair.judged.lambda, margin = pair.judged.margin;
	bool lambdas_agree = pair.judged.definite == pair.other.definite &&
			     fabs(lambda) > fabs(lambda - pair.other.lambda);
	double distance = fabs(margin - pair.other.margin);
	if (isnan(distance)) {
		return judge_without_margin(pair, doubts, lambdas_agree);
	}

	double scale = 1 + fabs(margin), fixed = judgement_error_of(doubts, margin);
	double least_error = ERROR_FLOOR * scale + fixed;
	double error =
		pair.safety * distance + pair.unseen * scale + fmax(pair.other_error, least_error);
	double removable = error - fixed;
	bool adequate = removable <= (ERROR_ADEQUATE + pair.unseen) * scale;
	double harmless = fmax(fixed, (fabs(margin) - WARNING_MARGIN) / 2);
	bool good = removable <=
		    fmax(ERROR_GOOD * (1 + scale) / 2, fmin(harmless, ERROR_ENOUGH * scale));

	struct judgement judgement = {.margin_error = error, .distance = distance};
	enum margin_reason doubt = adequate ? MARGIN_REASON_MARGINAL : MARGIN_REASON_UNRESOLVED;
	if (!judgement_sign_could_be_sure(margin, removable, doubts)) {
		judgement.reason = MARGIN_REASON_MARGINAL;
		judgement.settled = true;
	} else if (!judgement_sign_is_sure(margin, error, doubts)) {
		judgement.reason = doubt;
		judgement.settled = good;
	} else if (!pair.judged.definite) {
		double runaway_error = RUNAWAY_SHARE * -margin;
		bool runs_away = !good && margin < -FAR_FROM_ZERO && distance < runaway_error;
		judgement.verdict = MARGIN_UNSTABLE;
		judgement.margin_error = runs_away ? fmax(error, runaway_error) : error;
		judgement.settled = good || runs_away;
	} else if (adequate && lambdas_agree) {
		judgement.verdict = MARGIN_STABLE;
		judgement.settled = good;
	} else {
		judgement.reason = doubt;
	}
	return judgement;
}

/* With three solutions, what remains is summed as a geometric series. */
static double safety_for(double distance, const struct judgement *before)
{
	if (!before || !(distance > before->distance / 2)) {
		return SAFETY_MIN;
	}
	double shrinkage = fmax(before->distance - distance, 0);
	return fmin(SAFETY_MIN * distance / shrinkage, SAFETY_MAX);
}

struct judgement judgement_of_refined(struct refinement refinement, struct doubts doubts)
{
	double distance = fabs(refinement.fine.margin - refinement.coarse.margin);
	struct comparison pair = {.judged = refinement.fine,
				  .other = refinement.coarse,
				  .safety = safety_for(distance, refinement.of_coarse),
				  .unseen = refinement.hurried ? ERROR_HURRIED : 0};
	struct judgement judgement = compare(pair, doubts);
	bool decided = judgement.verdict != MARGIN_UNKNOWN && isfinite(distance);
	if (refinement.of_coarse && decided && fabs(refinement.fine.margin) > FAR_FROM_ZERO) {
		judgement.settled = true;
	}
	return judgement;
}

struct judgement judgement_of_given(struct given_resolution pair, struct doubts doubts)
{
	struct judgement judgement =
		compare((struct comparison){.judged = pair.given,
					    .other = pair.chosen,
					    .safety = 1,
					    .other_error = pair.of_chosen.margin_error},
			doubts);
	if (judgement.verdict == MARGIN_STABLE && pair.of_chosen.verdict != MARGIN_STABLE) {
		bool marginal = pair.of_chosen.reason == MARGIN_REASON_MARGINAL;
		judgement.verdict = MARGIN_UNKNOWN;
		judgement.reason = marginal ? MARGIN_REASON_MARGINAL : MARGIN_REASON_UNRESOLVED;
	}
	return judgement;
}

struct judgement judgement_contradicted(struct judgement judgement)
{
	if (judgement.verdict == MARGIN_STABLE) {
		judgement.verdict = MARGIN_UNKNOWN;
		judgement.reason = MARGIN_REASON_UNRESOLVED;
	}
	return judgement;
}
