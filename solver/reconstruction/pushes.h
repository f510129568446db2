/* Pushes a fit along its directions, converges it again, and sketches the margins there. */
#ifndef SOLVER_RECONSTRUCTION_PUSHES_H
#define SOLVER_RECONSTRUCTION_PUSHES_H

#include "solver/driver/sketch.h"
#include "solver/reconstruction/directions.h"

/* Working memory: nothing passes from one slice to the next. */
struct pusher {
	struct sketcher sketchers[SKETCHERS_MAX];
	struct pushed_fit {
		struct fit_solution solution;
		struct free_snapshot record;
	} * pushed; /* one for each sketcher */
};

/* False when there is no memory. Destroy it even then. */
bool pusher_create(struct pusher *pusher, struct arena *arena);
void pusher_destroy(struct pusher *pusher);

struct push {
	const struct direction *direction; /* NULL: the best fit itself */
	double sigmas;

	/* Where no equilibrium lies the whole way out, the margins are those of halfway. */
	double share; /* of the way: 1, a half, or NaN when there are no margins */
	double margins[MARGIN_MODES_MAX];
};

/* The best fit of a slice, which is what the solver solved last. */
struct best_fit {
	struct fit *fit;
	const struct fit_solution *solution;
	const struct direction *directions;
	const struct margin_solver *solver;
};

/* Fills in each push's share and margins, until the fit's deadline. */
void pushes_make(struct pusher *pusher, struct best_fit best, struct push *const *pushes,
		 int count);

#endif
