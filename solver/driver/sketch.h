/* Margins at the least cost, to see how they move with an equilibrium. A sketch has no mode and no
 * error, so it proves nothing. Each is made by one thread, and several are made at once. */
#ifndef SOLVER_DRIVER_SKETCH_H
#define SOLVER_DRIVER_SKETCH_H

#include "solver/margin.h"
#include "solver/support/arena.h"
#include "solver/support/clock.h"

enum { SKETCHERS_MAX = 5 };

/* What one thread sketches with. */
struct sketcher {
	int index; /* below SKETCHERS_MAX, for the caller's own scratch */
	struct backend *backend;

	/* Lent for a run. */
	const struct margin_solver *solver;
	struct deadline deadline;
	struct arena memory;
};

/* False when there is no memory. Destroy them even then. */
bool sketchers_create(struct sketcher sketchers[SKETCHERS_MAX]);
void sketchers_destroy(struct sketcher sketchers[SKETCHERS_MAX]);

/* Starts tasks 0 to count - 1 in order on the solver's threads, until the deadline. The picture of
 * its last solve stays intact. */
typedef void sketch_task(void *context, int task, const struct sketcher *sketcher);
void sketchers_run(struct sketcher sketchers[SKETCHERS_MAX], const struct margin_solver *solver,
		   struct deadline deadline, int count, sketch_task *task, void *context);

/* Writes the deciding margin of each n of the last solve, for that solve's own snapshot if this one
 * is NULL. A margin is NaN as in a verdict. False when the snapshot is refused or the deadline
 * passes. */
bool sketch_make(const struct sketcher *sketcher, const struct margin_snapshot *snapshot,
		 double margins[MARGIN_MODES_MAX]);

#endif
