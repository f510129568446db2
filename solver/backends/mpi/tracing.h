/* Rank 0 places the mesh, and for that it needs the whole table of surfaces. The ranks each trace a
 * range of it. */
#ifndef SOLVER_BACKENDS_MPI_TRACING_H
#define SOLVER_BACKENDS_MPI_TRACING_H

#include "solver/backends/mpi/ranks.h"
#include "solver/surfaces/surfaces.h"

/* How many ranks with such a team there is work for. */
int tracing_rank_count(const struct ranks *ranks, const struct team *team);

/* The active ranks call this together; a follower's table is NULL if it could not be had. What a
 * rank fails to trace stays missing on rank 0, which then meets the fault itself and names it. */
void tracing_share(struct ranks *ranks, int active, struct surfaces *table, struct team *team,
		   struct arena scratch);

#endif
