/* libmargin: a snapshot in, an ideal-MHD stability verdict out. */
#ifndef SOLVER_MARGIN_H
#define SOLVER_MARGIN_H

#include "solver/options.h"
#include "solver/picture.h"
#include "solver/snapshot.h"
#include "solver/timing.h"
#include "solver/verdict.h"

#include <stdint.h>

#ifdef __cplusplus
/* C++23 gives <stdatomic.h> this meaning. The wrapper is for callers with their own extern "C". */
extern "C++" {
#include <atomic>
}
using std::atomic_bool;
extern "C" {
#else
#include <stdatomic.h>
#endif

/* Owns its worker threads and all the memory that a solve needs. One thread uses it at a time. */
struct margin_solver;

/* What the solves of one stream of snapshots hand on. With it, a snapshot that is like the last few
 * needs only its coarsest matrix. Solvers with the same options may share it, even at once, for
 * equilibria; a fit to sensors needs it to itself. NULL when there is no memory. */
struct margin_history;
struct margin_history *margin_history_create(void);
void margin_history_destroy(struct margin_history *history);

/* What belongs to one solve. All zero: no deadline and no early word. */
struct margin_call {
	int64_t deadline_mono_ns;  /* CLOCK_MONOTONIC */
	const atomic_bool *cancel; /* set from any thread: acts as a deadline that has passed */

	int only_n;	   /* if above 0, solved in place of the options' list */
	double edge_psi_n; /* if above 0, the cut in place of the options' */
	/* Judge by the first two resolutions, however large the error, and leave out that of the
	 * snapshot's imbalance. */
	bool skip_refinement;

	/* Called at most once, on the solving thread, when one n is found unstable while others
	 * remain. The verdict holds the modes so far and is borrowed for the call. */
	void (*on_unstable)(const struct margin_verdict *so_far, void *context);
	void *context;

	struct margin_history *history; /* read and brought up to date; may be NULL */
};

/* Copies the options, wall outline included. The workers inherit the caller's scheduling policy and
 * CPU affinity. On failure returns NULL and says why. */
struct margin_solver *margin_solver_create(const struct margin_options *options,
					   char why[MARGIN_DETAIL_SIZE]);
void margin_solver_destroy(struct margin_solver *solver);

/* For the solves to come, and their checks. Copies the outline and never allocates. On failure says
 * why, and keeps the old wall. A history serves one wall only. */
bool margin_solver_set_wall(struct margin_solver *solver, const struct margin_wall *wall,
			    char why[MARGIN_DETAIL_SIZE]);

/* Always fills the verdict and never allocates. call may be NULL. */
void margin_solve(struct margin_solver *solver, const struct margin_snapshot *snapshot,
		  const struct margin_call *call, struct margin_verdict *verdict);

/* Draws modes[mode_index] of the last solve. False when that solve found no such mode, or as soon
 * as *cancel, which may be NULL, is set. */
bool margin_solver_picture(struct margin_solver *solver, int mode_index, const atomic_bool *cancel,
			   struct margin_picture *picture);

/* From any thread, even during a solve: one of the solver's workers runs the errand, and the rest
 * do its share meanwhile. Needs two threads or more, and the last errand to have started. */
void margin_solver_lend(struct margin_solver *solver, void (*errand)(void *context), void *context);

/* Where the last solve's time went. */
struct margin_timing margin_solver_timing(const struct margin_solver *solver);

/* The thread count in force, and the names of the vector and BLAS kernels in use. */
struct margin_solver_facts {
	int threads;
	const char *vector_kernels, *blas_kernels;
};
struct margin_solver_facts margin_solver_facts(const struct margin_solver *solver);

#ifdef __cplusplus
}
#endif

#endif
