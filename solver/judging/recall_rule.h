/* When the first rung of a snapshot may stand alone, on what finer rungs showed a moment ago.
 *
 * The snapshot's own matrix is still built and factored. What is carried over is how far the finer
 * rungs moved the margin, and how far that could be trusted. */
#ifndef SOLVER_JUDGING_RECALL_RULE_H
#define SOLVER_JUDGING_RECALL_RULE_H

#include "solver/judging/recollection.h"

/* Whether finer rungs may find a narrow mode, for which neither the margin nor the first rung's
 * mode can answer. */
bool recall_rule_may_miss_mode(struct likeness now);

/* Whether it is worth measuring this snapshot's doubts for recall_rule_judge(). */
bool recall_rule_applies(const struct recollection *memory, struct likeness now);

/* Whether CG on a finer rung has only just shown, for a like plasma, that the first rung's mode is
 * the lowest and is clear of zero. */
bool recall_rule_vouches_for_mode(const struct recollection *memory, struct likeness now);

/* A finer rung's lambda, to first order in its margin, if it may keep the coarser one's mode and so
 * spare its CG. Otherwise NaN. */
double recall_rule_lambda(struct estimate coarse, double lambda_per_margin, struct estimate fine,
			  struct doubts doubts, bool is_vouched_for);

struct recall {
	bool stands;   /* otherwise the finer rungs must be solved */
	double offset; /* to add to the first rung's margin */
	struct judgement judgement;
};

/* For a snapshot to which the memory applies. `estimated`: the doubts are only from
 * estimate_rule_implied() and the last check. */
struct recall recall_rule_judge(const struct recollection *memory, struct likeness now,
				struct estimate first, struct doubts doubts, bool estimated);

#endif
