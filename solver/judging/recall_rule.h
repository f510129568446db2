/* When the first rung of a snapshot may stand alone, on what finer rungs showed a moment ago.
 *
 * The snapshot's own matrix is still built and factored. What is carried over is how far the finer
 * rungs moved the margin, and how far that could be trusted. */
#ifndef SOLVER_JUDGING_RECALL_RULE_H
#define SOLVER_JUDGING_RECALL_RULE_H

#include "solver/judging/judgement.h"

/* What tells that two snapshots are of nearly the same plasma, for one n. */
struct likeness {
	double q0, q_min, q95, beta_n, li;
	double held_rho, cut_rho;
	int rationals, elements; /* of the first rung, whose error steps when either changes */
	double lambda, peak_rho, lambda_per_margin; /* of its lowest mode */
	bool rough; /* the caller has a larger error of its own to add, as from a fit */
};

/* One snapshot's first rung, checked against finer ones. */
struct cross_check {
	struct likeness likeness;
	struct estimate first, finest;
	struct judgement judgement;
	bool took_two_rungs;
	double resolution_error; /* the part of its error that is not from doubts */
	double balance_doubt;
	int age; /* in snapshots */
};

/* All zero: nothing is remembered. */
struct recollection {
	int checks; /* in a row, each like the one before */
	struct cross_check last;
	struct cross_check other; /* the last on another mesh, to which noise may soon return */
	double offset_doubt;  /* by how much finest less first has lately changed between checks */
	double balance_doubt; /* the most that the imbalance has lately been measured to matter */
	double rough_error;   /* the whole error that a rough caller gave its last snapshot, or 0 */
};

struct recollection recall_rule_remember(struct recollection before, struct cross_check check);

/* The memory as it bears on a new snapshot: older by one, and with the check on its mesh last. */
struct recollection recall_rule_advance(struct recollection memory, struct likeness now);

/* Whether finer rungs may find a narrow mode, for which neither the margin nor the first rung's
 * mode can answer. */
bool recall_rule_may_miss_mode(struct likeness now, int n);

/* Whether it is worth measuring this snapshot's doubts for recall_rule_judge(). */
bool recall_rule_applies(const struct recollection *memory, int n, struct likeness now);

/* The margin with the implied profiles, from the first-order change that they make in lambda. */
double recall_rule_implied(struct estimate first, double lambda_change);

/* A finer rung's lambda, to first order in its margin, if it may keep the coarser one's mode and so
 * spare its CG. Otherwise NaN. */
double recall_rule_lambda(struct estimate coarse, double lambda_per_margin, struct estimate fine,
			  struct doubts doubts);

struct recall {
	bool stands;   /* otherwise the finer rungs must be solved */
	double offset; /* to add to the first rung's margin */
	struct judgement judgement;
};

/* `estimated`: the doubts are only from recall_rule_implied() and the last check. */
struct recall recall_rule_judge(const struct recollection *memory, struct likeness now,
				struct estimate first, struct doubts doubts, bool estimated);

#endif
