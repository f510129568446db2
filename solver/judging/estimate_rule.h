/* What a snapshot's imbalance does to its margin, estimated from the first rung's mode in place of
 * a second factorisation, and how far that can be trusted. */
#ifndef SOLVER_JUDGING_ESTIMATE_RULE_H
#define SOLVER_JUDGING_ESTIMATE_RULE_H

#include "solver/judging/balance_rule.h"

/* The most that a stream's second factorisations have lately shown. */
struct imbalance_record {
	double doubt; /* of the margin */
	double miss;  /* of estimate_rule_implied() */
};

/* Whether the lowest mode is the one that sets the margin. */
bool estimate_rule_is_own_mode(struct estimate estimate, double lambda_per_margin);

/* The margin with the implied profiles, from the first-order change that they make in lambda. */
double estimate_rule_implied(struct estimate first, double lambda_per_margin, double lambda_change);

/* By how much that was off, where the doubts were measured. */
double estimate_rule_miss(struct estimate first, double lambda_per_margin, struct doubts measured);

/* What the doubts could be found to be, if they were measured. */
struct doubt_range estimate_rule_range(struct doubts estimated, struct imbalance_record lately,
				       struct estimate first, double lambda_per_margin);

#endif
