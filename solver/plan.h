/* The timing model, and the plans that the solver makes with it. */
#ifndef SOLVER_PLAN_H
#define SOLVER_PLAN_H

#include "solver/margin.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { MARGIN_HOST_SIZES = 8, MARGIN_PLAN_STEPS = 3 * MARGIN_MODES_MAX };
static const int MARGIN_HOST_BLOCK_SIZES[MARGIN_HOST_SIZES] = {8, 16, 24, 32, 48, 64, 128, 256};

/* A problem that stays in cache, and one that does not. */
enum margin_regime { MARGIN_IN_CACHE, MARGIN_IN_MEMORY, MARGIN_REGIMES };

/* The parameters of a computer. Plain data. */
struct margin_host {
	int cores, nodes;		  /* cores of each node */
	bool gpu;			  /* takes the large matrices */
	double gflops[MARGIN_HOST_SIZES]; /* one core, eliminating blocks of each size */
	double assembly_gb_s;		 /* one core, summing tiles that are in its nearest cache */
	double cache_gb_s, core_gb_s;	 /* one core, reading its last cache and memory */
	double memory_gb_s;		 /* a whole node */
	double handover_us;		 /* of tasks to the threads, and back */
	double message_us, network_gb_s; /* between nodes */
	double correction[MARGIN_REGIMES][MARGIN_STAGES]; /* measured time over modelled */
};

/* One matrix to be built and solved. */
struct margin_plan_step {
	int n, elements, order, harmonics;
	int parts; /* that are swept side by side; above `elements` it is cyclic reduction */
	double predicted_ms;
};

struct margin_plan {
	int step_count;
	struct margin_plan_step steps[MARGIN_PLAN_STEPS]; /* in the order that they would run */
	struct margin_timing predicted;
	double predicted_ms;
	bool coarsened; /* the usual resolution did not fit the deadline */
	bool fits;
};

/* Measures this computer, faults in the solver's memory, and checks the solver on a problem with a
 * known answer. It takes a tenth of a second, or some seconds if thorough. With `tuned` not NULL
 * its parameters are kept instead. False, with the cause, when the check fails. A solver that is
 * never calibrated assumes a typical computer. Every solve corrects the model. */
bool margin_solver_calibrate(struct margin_solver *solver, const struct margin_host *tuned,
			     bool thorough, char why[MARGIN_DETAIL_SIZE]);

struct margin_host margin_solver_host(const struct margin_solver *solver);

/* What the solver would do with a snapshot, up to its first verdict for every n, on the host
 * described. NULL is a built-in plasma with q95 = 3.4, and a deadline of 0 is none. False, with the
 * cause in the verdict, when the snapshot is refused. */
bool margin_solver_plan(struct margin_solver *solver, const struct margin_snapshot *snapshot,
			const struct margin_host *host, double deadline_ms,
			struct margin_plan *plan, struct margin_verdict *verdict);

#ifdef __cplusplus
}
#endif

#endif
