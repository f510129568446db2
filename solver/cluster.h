/* For MARGIN_BACKEND_MPI. Every process that mpiexec starts joins, and leaves before it exits. In
 * between rank 0 creates and uses solvers as usual, and every other rank serves. */
#ifndef SOLVER_CLUSTER_H
#define SOLVER_CLUSTER_H

#include "solver/verdict.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Loads and starts MPI, before the program has other threads. Returns this process's rank, or -1
 * and the cause. */
int margin_cluster_join(char why[MARGIN_DETAIL_SIZE]);

/* 1 unless joined. */
int margin_cluster_size(void);

/* Works for rank 0's solvers until that rank leaves. The options only say what to have ready for
 * the first. False, with the cause, if this rank cannot go on. */
bool margin_cluster_serve(const struct margin_options *options, char why[MARGIN_DETAIL_SIZE]);

/* Does nothing unless joined. If a rank is lost or a solve is still running, MPI cannot be closed:
 * then this ends every rank, the caller included, with the given status. */
void margin_cluster_leave(int exit_status);

#ifdef __cplusplus
}
#endif

#endif
