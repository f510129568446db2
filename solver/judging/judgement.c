#include "solver/judging/judgement.h"

#include <math.h>

/* Each is a share of 1 + |margin|, since a large margin is as uncertain in proportion. */
static const double ERROR_FLOOR = 0.003;   /* what all rungs share: surfaces and vacuum */
static const double ERROR_ADEQUATE = 0.08; /* with more, nothing is called stable or marginal */
static const double ERROR_HURRIED = 0.02;  /* what the two coarsest rungs may both miss */

/* Refining stops at this error, plus half as much for each unit of the margin. The true error is
 * usually a fifth of the estimate, which is really the coarser solution's. */
static const double ERROR_GOOD = 0.016;

/* Harmonics far from resonance all have margins a little below 2, or nearer 1 behind a wall. A
 * margin that high may belong to one that no rung carries. */
static double crowd_doubt(const struct solution *solution)
{
	return solution->walled ? 0.12 * fmax(solution->margin - 1, 0)
				: 0.05 * fmax(solution->margin - 1.3, 0);
}

/* The error in units of the distance between two solutions. They can agree by chance, and near
 * Mercier's limit they converge slowly. */
static const double SAFETY_MIN = 1.25, SAFETY_MAX = 3;

/* A third solution settles a verdict whose margin is this far from zero, whatever its error. */
static const double FAR_FROM_ZERO = 1;

static struct judgement decide(struct judgement judgement, enum margin_outcome verdict,
			       bool settled)
{
	judgement.verdict = verdict;
	judgement.settled = settled;
	return judgement;
}

static struct judgement doubt(struct judgement judgement, bool marginal, bool settled)
{
	judgement.reason = marginal ? MARGIN_REASON_MARGINAL : MARGIN_REASON_UNRESOLVED;
	return decide(judgement, MARGIN_UNKNOWN, settled);
}

/* `unseen` is the share of 1 + |margin| by which both solutions may be off together. */
static struct judgement compare(const struct solution *solution, const struct solution *other,
				double safety, double unseen, double other_error)
{
	double scale = 1 + fabs(solution->margin),
	       distance = fabs(solution->margin - other->margin);
	double fixed = solution->margin_doubt * scale + crowd_doubt(solution);
	double least = ERROR_FLOOR * scale + fixed;
	double error = safety * distance + unseen * scale + fmax(other_error, least);
	struct judgement judgement = {.margin_error = error, .distance = distance};

	/* The margin is blind to a mode that leaves the edge still, so lambda must agree too. */
	double lambda = solution->eigenvalue.lambda;
	bool agree = solution->definite == other->definite &&
		     fabs(lambda) > fabs(lambda - other->eigenvalue.lambda);
	if (isnan(error)) {
		bool both_internal = isnan(solution->margin) && isnan(other->margin);
		return agree ? decide(judgement, MARGIN_UNSTABLE, both_internal)
			     : doubt(judgement, fabs(lambda) < 1, false);
	}
	double removable = error - fixed;
	bool adequate = removable <= (ERROR_ADEQUATE + unseen) * scale;
	bool good = removable <= ERROR_GOOD * (1 + scale) / 2;
	if (fabs(solution->margin) <= error) {
		return doubt(judgement, adequate, fabs(solution->margin) + 2 * distance < least);
	}
	if (!solution->definite) {
		return decide(judgement, MARGIN_UNSTABLE, good);
	}
	return adequate && agree ? decide(judgement, MARGIN_STABLE, good)
				 : doubt(judgement, adequate, false);
}

struct judgement judgement_of_refined(const struct solution *solution,
				      const struct solution *coarser,
				      const struct judgement *before, bool hurried)
{
	/* With three solutions, what remains is summed as a geometric series. */
	double distance = fabs(solution->margin - coarser->margin), safety = SAFETY_MIN;
	if (before && distance > before->distance / 2) {
		safety = SAFETY_MIN * distance / fmax(before->distance - distance, 0);
	}
	struct judgement judgement = compare(solution, coarser, fmin(safety, SAFETY_MAX),
					     hurried ? ERROR_HURRIED : 0, 0);
	judgement.settled |= before && judgement.verdict != MARGIN_UNKNOWN && isfinite(distance) &&
			     fabs(solution->margin) > FAR_FROM_ZERO;
	return judgement;
}

struct judgement judgement_of_given(const struct solution *solution, const struct solution *chosen,
				    const struct judgement *of_chosen)
{
	struct judgement judgement = compare(solution, chosen, 1, 0, of_chosen->margin_error);
	if (judgement.verdict == MARGIN_STABLE && of_chosen->verdict != MARGIN_STABLE) {
		return doubt(judgement, of_chosen->reason == MARGIN_REASON_MARGINAL, true);
	}
	return judgement;
}
