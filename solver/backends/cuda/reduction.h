/* The plan of block cyclic reduction on the device: its steps, and their storage. */
#ifndef SOLVER_BACKENDS_CUDA_REDUCTION_H
#define SOLVER_BACKENDS_CUDA_REDUCTION_H

#include "solver/backends/cuda/gpu.h"
#include "solver/energy/layout.h"

enum { REDUCTION_LEVELS_MAX = 20 };

/* The first level removes the elements' interiors, and is empty at order 1. Each further one
 * removes every other node that is left, and the last removes the probes. */
struct reduction {
	const struct device_step *element_steps; /* as in struct device_energy */
	int level_count;
	struct device_level levels[REDUCTION_LEVELS_MAX];
	struct device_block last; /* the last level's pivot */
};

/* False when the device's memory or the scratch is too small. */
bool reduction_plan(struct reduction *reduction, const struct layout *layout, struct gpu *gpu,
		    struct arena scratch);

#endif
