/* The elements of one n, each with its interior minimised out. They do not depend on one another,
 * so each is made in cache by one thread, and only the blocks on its two nodes reach memory. */
#ifndef SOLVER_CHECKS_TEARING_PIECES_H
#define SOLVER_CHECKS_TEARING_PIECES_H

#include "solver/analysis/rung.h"
#include "solver/checks/tearing/windows.h"

/* Whether a tolerated sawtooth is held still. Without one there is only CORE_AS_SOLVED. */
enum core { CORE_AS_SOLVED, CORE_FREED, CORES };

struct piece {
	struct block inner, outer, coupling; /* rows of the inner node, columns of the outer */
	int inner_m, outer_m;		     /* the first harmonic of each */

	/* In a window: the large solution's energy with each node's unknowns, and what the interior
	 * has released. Elsewhere the loads are NULL. */
	int window;
	struct strip *inner_load, *outer_load;
	double released;
};

/* What a window alone says, as parts of Delta'. */
struct window_figures {
	double per_energy; /* turns released energy into Delta'; NaN with no large solution */
	double own;	   /* Delta' if nothing were released */
	double unresolved, ripple, mercier;
};

struct pieces {
	int count, cores;
	struct piece *list[CORES]; /* from the axis outwards; the last is the vacuum's */
	bool definite[CORES];	   /* false if some interior is unstable by itself */
	struct window_figures figures[MARGIN_TEARING_MAX];
};

/* The windows' mesh came from the rung's. Never FACTOR_INDEFINITE. */
enum factor_status pieces_make(struct pieces *pieces, const struct windows *windows,
			       const struct rung *rung, const struct analysis *analysis,
			       const struct deadline *deadline, struct arena *arena);

#endif
