/* A program linked with this and --wrap=backend_create chooses what --backend cuda makes. */
#ifndef TESTS_SOLVER_BACKENDS_CUDA_INTERPOSE_H
#define TESTS_SOLVER_BACKENDS_CUDA_INTERPOSE_H

#include "solver/backends/cuda/cuda.h"

/* One matrix, and two back ends that can load it. */
struct rivals {
	const struct backend_problem *problem;
	struct backend *cpu, *cuda;
	struct arena scratch;
};

struct interposition {
	struct cuda_choices choices; /* at first: every matrix on the device */

	/* If set, sees each matrix with both back ends, after which the CPU solves it. */
	void (*compare)(struct rivals rivals);
};
extern struct interposition interposition;

#endif
