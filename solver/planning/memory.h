/* How much memory a solver sets aside for its options. */
#ifndef SOLVER_PLANNING_MEMORY_H
#define SOLVER_PLANNING_MEMORY_H

#include "solver/support/arena.h"
#include "solver/verdict.h"

struct memory_needs {
	size_t kept_bytes, work_bytes;
	size_t given_bytes;   /* of the work, what a resolution in the options may need */
	size_t certain_bytes; /* of the work, what every solve will touch */
	size_t certain_kept_bytes;
};

struct memory_needs memory_needs_for(const struct margin_options *options);

/* On failure says why; the caller destroys both arenas either way. */
bool memory_reserve(struct memory_needs needs, struct team *team, struct arena *kept,
		    struct arena *work, char why[MARGIN_DETAIL_SIZE]);

#endif
