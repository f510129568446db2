/* The interface system, which joins the ranks' factorisations into a complete one.
 *
 * A factored chain is left with its two end nodes, so it is itself an element. A rank joins its own
 * to its first child's in a chain of two, the result to the next child's, and hands what remains to
 * its parent. That is cyclic reduction over the ranks, and rank 0 is left with the last pivot. */
#ifndef SOLVER_BACKENDS_MPI_INTERFACE_H
#define SOLVER_BACKENDS_MPI_INTERFACE_H

#include "solver/backends/mpi/ranks.h"
#include "solver/blocks/chain.h"

struct merge;

struct interface {
	struct ranks *ranks;
	int merge_count;
	struct merge *merges[RANKS_CHILDREN_MAX];
	const struct chain *own;
	const struct chain *top; /* whose ends are those of the rank's whole subtree */
};

/* The active ranks call each of these together. A status covers the caller's subtree. */

/* `own` is borrowed, and is NULL if it could not be planned. */
bool interface_plan(struct interface *interface, struct ranks *ranks, int active,
		    const struct chain *own, struct arena *arena);

/* `status` is that of the rank's own factorisation. The last pivot is not factored. */
enum factor_status interface_factor(const struct interface *interface, enum factor_status status);

/* The part of a solve between chain_forward() and chain_backward() on the rank's own chain. */
void interface_solve(const struct interface *interface, struct strip *x);

#endif
