/* Messages between the ranks, and the tree along which orders spread and results gather.
 *
 * The tree is binomial: a rank's children are rank + 1, rank + 2, rank + 4 and so on, below its own
 * lowest set bit. So each subtree is a run of ranks, and holds one unbroken range of radius. */
#ifndef SOLVER_BACKENDS_MPI_RANKS_H
#define SOLVER_BACKENDS_MPI_RANKS_H

#include "solver/backends/mpi/transport.h"

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

enum { RANKS_CHILDREN_MAX = 30 };

struct ranks {
	const struct transport *transport;
	struct transport_place place;
	pthread_mutex_t turn; /* on rank 0, held by the solver that is giving orders */
	int64_t patience_ns;  /* for one message; 0: no end */
	int64_t crowded_until_mono_ns;

	/* Once a message has failed none is sent or received again, and buffers stay as they are.
	 */
	bool broken;
	int silent_rank;
};

/* Both return when the buffer is the caller's again. A long wait sleeps. */
void ranks_send(struct ranks *ranks, int to, const void *data, size_t bytes);
void ranks_receive(struct ranks *ranks, int from, void *data, size_t bytes);

static inline int ranks_parent(const struct ranks *ranks)
{
	return ranks->place.rank & (ranks->place.rank - 1);
}

static inline int ranks_child(const struct ranks *ranks, int index)
{
	return ranks->place.rank + (1 << index);
}

/* Here and below the tree is that of the first `active` ranks. */
int ranks_child_count(const struct ranks *ranks, int active);

void ranks_tell_children(struct ranks *ranks, int active, const void *data, size_t bytes);

/* Leaves the sums over all ranks on rank 0, added in a fixed order: NaN if a rank is lost. */
enum { RANKS_SUMS_MAX = 24 };
void ranks_sum(struct ranks *ranks, int active, int count, double *values);

#endif
