#include "solver/analysis/judgement.h"

#include <math.h>

/* Each is a share of 1 + |margin|, since a large margin is as uncertain in proportion. */
static const double ERROR_FLOOR = 0.002;   /* what both share: surfaces and vacuum */

static const double ERROR_ADEQUATE = 0.08; /* with more, nothing is called stable or marginal */

/* Refining stops at this error, plus half as much for each unit of the margin. The true error is
 * usually a fifth of the estimate, which is really the coarser solution's. */
static const double ERROR_GOOD = 0.015;

/* Two resolutions can agree by chance, and converge slowly near Mercier's limit. */
static const double DISTANCE_SAFETY = 1.25;

static struct judgement decided(enum margin_outcome verdict, double error, bool settled)
{
	return (struct judgement){verdict, MARGIN_REASON_NONE, error, settled};
}

static struct judgement undecided(bool marginal, double error, bool settled)
{
	enum margin_reason reason = marginal ? MARGIN_REASON_MARGINAL : MARGIN_REASON_UNRESOLVED;
	return (struct judgement){MARGIN_UNKNOWN, reason, error, settled};
}

struct judgement judgement_compare(const struct solution *solution, const struct solution *other,
				   double other_error)
{
	/* The margin is blind to a mode that leaves the edge still, so lambda must agree too. */
	double lambda = solution->eigenvalue.lambda, other_lambda = other->eigenvalue.lambda;
	bool sign_is_firm = fabs(lambda) > fabs(lambda - other_lambda);
	bool both_negative = !solution->definite && !other->definite;

	if (isnan(solution->margin)) {
		return both_negative && sign_is_firm
			       ? decided(MARGIN_UNSTABLE, NAN, isnan(other->margin))
			       : undecided(fabs(lambda) < 1, NAN, false);
	}
	if (isnan(other->margin)) {
		return both_negative && sign_is_firm ? decided(MARGIN_UNSTABLE, NAN, false)
						     : undecided(false, NAN, false);
	}
	double scale = 1 + fabs(solution->margin);
	double distance = fabs(solution->margin - other->margin);
	double error = DISTANCE_SAFETY * distance + fmax(other_error, ERROR_FLOOR * scale);
	bool adequate = error <= ERROR_ADEQUATE * scale, good = error <= ERROR_GOOD * (1 + scale) / 2;
	if (fabs(solution->margin) <= error) {
		return undecided(adequate, error, distance < ERROR_FLOOR / 10);
	}
	if (!solution->definite) {
		return decided(MARGIN_UNSTABLE, error, good);
	}
	return adequate && other->definite && sign_is_firm ? decided(MARGIN_STABLE, error, good)
							   : undecided(adequate, error, false);
}
