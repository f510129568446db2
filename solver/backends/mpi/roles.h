/* The MPI back end: rank 0 leads, and the other ranks follow its orders. */
#ifndef SOLVER_BACKENDS_MPI_ROLES_H
#define SOLVER_BACKENDS_MPI_ROLES_H

#include "solver/backends/backend.h"
#include "solver/backends/mpi/ranks.h"

/* This process's ranks; NULL unless margin_cluster_join() has succeeded. */
struct ranks *cluster_ranks(void);

/* The threads for this rank: as many as asked, or for 0 its share of the cores. */
int cluster_threads(int asked);

/* As backend_create(), on rank 0. */
struct backend *leader_create(const struct margin_options *options, struct team *team,
			      char why[MARGIN_DETAIL_SIZE]);

/* Sends the followers away. False if one does not answer. */
bool leader_dismiss(struct ranks *ranks);

/* Returns true when it is sent away, and otherwise false and the cause. */
bool follower_serve(struct ranks *ranks, const struct margin_options *options,
		    char why[MARGIN_DETAIL_SIZE]);

#endif
