/* One n a core. A small matrix is shared between threads at some loss, and its vacuum and its
 * eigenvalue hardly at all, so with enough n each thread opens whole ladders by itself. */
#ifndef SOLVER_ANALYSIS_LANES_H
#define SOLVER_ANALYSIS_LANES_H

#include "solver/analysis/schedule.h"

/* One thread's own analysis. */
struct lane {
	struct backend *backend;
	struct analysis analysis;
	struct margin_verdict verdict; /* takes a cause of failure */
};

struct lanes {
	int count; /* one for each of the team, or 0 */
	struct lane list[];
};

/* With no lanes unless these options can use them. NULL when there is no memory. */
struct lanes *lanes_create(const struct margin_options *options, int threads);
void lanes_destroy(struct lanes *lanes);

/* Takes the first step of every ladder, if that is quicker than taking them in turn. `progress`
 * hears only of those that the calling thread takes. False, with the cause in the verdict, when the
 * snapshot as a whole has failed. */
bool lanes_open(struct lanes *lanes, struct schedule *schedule, struct analysis *analysis,
		schedule_listener *progress, void *context);

#endif
