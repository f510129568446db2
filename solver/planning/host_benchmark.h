/* Measures the parameters of this computer with the solver's own kernels. */
#ifndef SOLVER_PLANNING_HOST_BENCHMARK_H
#define SOLVER_PLANNING_HOST_BENCHMARK_H

#include "solver/plan.h"
#include "solver/support/arena.h"

/* Each figure is the best of some tries. Needs 200 MiB of scratch. Messages are not measured. */
void host_benchmark_run(struct margin_host *host, struct team *team, int tries,
			struct arena scratch);

#endif
