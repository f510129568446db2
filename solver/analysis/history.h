/* What one snapshot hands to the next of its stream. */
#ifndef SOLVER_ANALYSIS_HISTORY_H
#define SOLVER_ANALYSIS_HISTORY_H

#include "solver/analysis/rung.h"
#include "solver/judging/carry_rule.h"

#include <pthread.h>

/* The other treatments of the core, as the last check solved them. */
struct other_cores {
	double held_gain;	     /* from holding the core further out */
	struct solution counterpart; /* its figures alone */
};

struct mode_history {
	struct recollection recollection;
	struct other_cores cores[2]; /* by whether the deciding solve held the core */
};

struct margin_history {
	pthread_mutex_t lock; /* among maps; a fit has the history to itself */
	int64_t turns;	      /* handed out so far, one to each first rung */

	/* Apart, since a fit's checks stop at two rungs and leave out its imbalance. */
	struct mode_history of_maps[MARGIN_N_MAX + 1], of_fits[MARGIN_N_MAX + 1]; /* by n */
	struct push_memory pushes; /* of fits to sensors */
};

/* These do nothing without a history. */

/* Sets the recall of a first rung whose mode is solved, and returns whether that stands. The first
 * call for a snapshot has NULL for its doubts, which are then estimated. */
bool history_recall(struct analysis *analysis, struct rung *first, const struct doubts *doubts);

/* Sets the eigenvalue of a rung that is factored from its guide's, if the guide's mode will do. */
bool history_keep_mode(const struct analysis *analysis, const struct rung *guide,
		       struct rung *rung);

/* Notes how the finest rung of a ladder that has climbed to its end was judged. */
void history_remember(const struct analysis *analysis, const struct rung *first,
		      const struct rung *finest, struct judgement judgement, struct doubts doubts);

#endif
