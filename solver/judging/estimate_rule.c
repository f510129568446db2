#include "solver/judging/estimate_rule.h"

#include <math.h>

/* A mode is the margin's own if that explains its lambda but for this share, and CG's tolerance. */
static const double UNEXPLAINED_SHARE = 0.3, LAMBDA_NOISE = 0.003;

/* The imbalance's error may be so many times its estimate, or the most that was lately measured.
 * A mode other than the margin's own can be blind to what moves the margin. */
static const struct understatement {
	double of_estimate, of_measured;
} OWN_MODE = {3.5, 1}, OTHER_MODE = {7, 3};

/* For any verdict but `stable`, the own mode's estimate of the implied margin is trusted within a
 * slack: the first figure, and these multiples of its recent miss, of the change that it predicts,
 * and of the margin that the mode leaves unexplained. */
static const double SLACK_LEAST = 0.003, SLACK_PER_MISS = 1.5, SLACK_PER_CHANGE = 0.15,
		    SLACK_PER_UNEXPLAINED = 0.3;

/* A check with another mode, or no implied margin, cannot tell that miss. It counts as a large one,
 * since it shows a second mode close by. */
static const double MISS_UNTOLD = 0.04;

/* Being of first order, that estimate is no evidence of an error above this. Another mode's is no
 * evidence of any. */
static const double ESTIMATE_REACH = 0.2;

/* The doubt of a held core may have grown by this factor since it was measured, or all but gone. */
static const double HELD_DRIFT = 2;

static double unexplained_lambda(struct estimate estimate, double lambda_per_margin)
{
	return fabs(estimate.lambda - lambda_per_margin * estimate.margin);
}

bool estimate_rule_is_own_mode(struct estimate estimate, double lambda_per_margin)
{
	return unexplained_lambda(estimate, lambda_per_margin) <
	       UNEXPLAINED_SHARE * fabs(estimate.lambda) + LAMBDA_NOISE;
}

/* The margin's own mode gives its change as a Rayleigh quotient does. Any other shows only that the
 * margin and lambda pass through zero together. With no margin, only the sign of the result counts.
 */
double estimate_rule_implied(struct estimate first, double lambda_per_margin, double lambda_change)
{
	if (isnan(first.margin)) {
		return first.lambda + lambda_change > 0 ? 1 : NAN;
	}
	return estimate_rule_is_own_mode(first, lambda_per_margin)
		       ? first.margin + lambda_change / lambda_per_margin
		       : first.margin * (1 + lambda_change / first.lambda);
}

double estimate_rule_miss(struct estimate first, double lambda_per_margin, struct doubts measured)
{
	double miss = fabs(measured.margin_change - measured.lambda_change / lambda_per_margin);
	bool is_told = estimate_rule_is_own_mode(first, lambda_per_margin) && isfinite(miss);
	return is_told ? miss : MISS_UNTOLD;
}

/* An estimate can miss what a second solve has lately found, and which way the margin moves. */
static struct doubts at_their_worst(struct doubts estimated, struct imbalance_record lately,
				    bool from_own_mode)
{
	struct understatement under = from_own_mode ? OWN_MODE : OTHER_MODE;
	estimated.of_balance =
		fmax(under.of_estimate * estimated.of_balance, under.of_measured * lately.doubt);
	estimated.of_holding *= HELD_DRIFT;
	estimated.balance_lowers = false;
	return estimated;
}

/* The slack would miss a second mode that falls past the margin's own. That cannot undo `unstable`,
 * but it can undo `stable`. */
struct doubt_range estimate_rule_range(struct doubts estimated, struct imbalance_record lately,
				       struct estimate first, double lambda_per_margin)
{
	bool is_own = estimate_rule_is_own_mode(first, lambda_per_margin);
	struct doubt_range range = {estimated, at_their_worst(estimated, lately, is_own)};
	range.least.of_balance = 0;
	range.least.balance_lowers = true;
	if (is_own && !isnan(estimated.margin_change)) {
		double unexplained =
			unexplained_lambda(first, lambda_per_margin) / lambda_per_margin;
		double slack = SLACK_LEAST + SLACK_PER_MISS * lately.miss +
			       SLACK_PER_CHANGE * fabs(estimated.margin_change) +
			       SLACK_PER_UNEXPLAINED * unexplained;
		struct doubt_range close = balance_rule_range(estimated, slack);
		close.least.of_balance = fmin(close.least.of_balance, ESTIMATE_REACH);
		close.greatest.of_holding *= HELD_DRIFT;
		range.least = close.least;
		range.greatest = first.definite ? range.greatest : close.greatest;
	}
	range.least.of_holding = 0;
	return range;
}
