#include "solver/judging/balance_rule.h"

#include <math.h>

/* A map that ends at the boundary hides the current in its last cell. Clamping sound maps there
 * raised their margin by up to 0.04. A share of 1 + |margin|. */
static const double EXTENDED_MAP_DOUBT = 0.05;

/* A converged code's residual is below this, and gets no second solve. Its margins then move by
 * about so many times the residual. */
static const double RESIDUAL_NEGLIGIBLE = 0.003, MARGIN_PER_RESIDUAL = 3;

/* The truth may be either reading, and their distance is measured on a coarse mesh. */
static const double IMPLIED_SAFETY = 1.5;

/* That solve keeps q as it is. Near a resonance the margin moves by this much for each unit of ln
 * q.
 */
static const double MARGIN_PER_Q_SHIFT = 20;

/* A boundary that is found from the balance leaves q on the edge off by up to this share. */
static const double INFERRED_Q_DOUBT = 0.007;

/* A coarse grid, whose residual reaches the first figure, blurs q on the edge and its current. A
 * larger residual is rounding or a wrong profile, which the implied solve measures. */
static const double COARSE_RESIDUAL = 0.015, Q_PER_RESIDUAL = 0.5, CURRENT_PER_RESIDUAL = 5;

double balance_rule_to_beat(double error)
{
	return fmin(BALANCE_FAR_BETTER * error, BALANCE_CONVINCING);
}

bool balance_rule_needs_implied(struct misfit misfit)
{
	return misfit.residual > RESIDUAL_NEGLIGIBLE;
}

struct edge_doubt balance_rule_edge_doubt(struct misfit misfit)
{
	double residual = fmin(misfit.residual, COARSE_RESIDUAL);
	double of_boundary = misfit.boundary_is_inferred ? INFERRED_Q_DOUBT : 0;
	return (struct edge_doubt){.q = Q_PER_RESIDUAL * residual + of_boundary,
				   .current_ratio = CURRENT_PER_RESIDUAL * residual};
}

struct doubts balance_rule_doubts(struct doubts doubts, struct misfit misfit,
				  struct readings_compared readings)
{
	doubts.share += misfit.map_ends_at_boundary ? EXTENDED_MAP_DOUBT : 0;
	doubts.of_balance = MARGIN_PER_RESIDUAL * fmin(misfit.residual, RESIDUAL_NEGLIGIBLE);
	/* A pit cannot make an unstable plasma stable. */
	doubts.of_balance += readings.given > 0 ? fmin(readings.pit_depth, readings.given) : 0;
	if (!readings.has_implied) {
		return doubts;
	}
	doubts.margin_change = readings.implied - readings.given;
	doubts.lambda_change = readings.lambda_change;
	double change = fabs(doubts.margin_change);
	double measured = MARGIN_PER_Q_SHIFT * misfit.q_shift + IMPLIED_SAFETY * fmax(change, 0);
	doubts.of_balance = fmax(doubts.of_balance, measured);
	doubts.balance_lowers = readings.implied < readings.given;
	/* A mode that hardly moves the edge shows in lambda long before it does in the margin. */
	bool lambda_may_cross = readings.lambda > 0 &&
				readings.lambda + IMPLIED_SAFETY * readings.lambda_change < 0;
	doubts.may_be_internal = isnan(readings.implied) || lambda_may_cross;
	doubts.may_be_stable = readings.implied > 0;
	return doubts;
}

struct doubt_range balance_rule_range(struct doubts doubts, double slack)
{
	struct doubt_range range = {doubts, doubts};
	range.least.of_balance -= IMPLIED_SAFETY * fmin(slack, fabs(doubts.margin_change));
	range.least.balance_lowers = doubts.margin_change < slack;
	range.greatest.of_balance += IMPLIED_SAFETY * slack;
	range.greatest.balance_lowers = doubts.margin_change < -slack;
	return range;
}

bool balance_rule_is_to_blame(struct doubts doubts, double margin)
{
	return isnan(margin) ? doubts.may_be_stable
			     : doubts.may_be_internal || doubts.of_balance > fabs(margin);
}
