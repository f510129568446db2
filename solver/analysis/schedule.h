/* Which matrices are solved for a snapshot, and in what order, given its deadline. */
#ifndef SOLVER_ANALYSIS_SCHEDULE_H
#define SOLVER_ANALYSIS_SCHEDULE_H

#include "solver/analysis/ladder.h"

struct schedule {
	int count;
	struct ladder ladders[MARGIN_MODES_MAX]; /* as the options list the n */
	struct ladder *queue[MARGIN_MODES_MAX];	 /* as they are solved */
	bool coarsened, fits;
};

/* Each returns false, with the cause in the verdict, when the snapshot as a whole has failed. */

/* Chooses the first two rungs of every ladder so that they fit in the time, if any will. */
bool schedule_make(struct schedule *schedule, struct analysis *analysis, double budget_ms);

/* Every n gets a verdict before any gets a better one, so that a deadline cuts only refinement.
 * `progress` hears of each step after which work remains. */
typedef void schedule_listener(void *context, struct analysis *analysis,
			       const struct ladder *ladder);
bool schedule_run(struct schedule *schedule, struct analysis *analysis, schedule_listener *progress,
		  void *context);

/* Adds the steps up to the first verdicts, and their predicted time, to the plan. */
void schedule_describe(struct schedule *schedule, struct analysis *analysis,
		       struct margin_plan *plan);

#endif
