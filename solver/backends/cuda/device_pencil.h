/* A pencil whose matrix, factor and vectors stay in a GPU's memory. */
#ifndef SOLVER_BACKENDS_CUDA_DEVICE_PENCIL_H
#define SOLVER_BACKENDS_CUDA_DEVICE_PENCIL_H

#include "solver/backends/backend.h"
#include "solver/backends/cuda/gpu.h"

/* As a back end's `load`. Takes over all of the GPU's memory; if that is too small it fails and
 * leaves gpu->memory.exhausted set. */
enum factor_status device_pencil_make(struct gpu *gpu, const struct backend_problem *problem,
				      struct team *team, struct arena *arena,
				      struct pencil *pencil);

void device_pencil_pin(const struct pencil *pencil, struct core_pin pin);

#endif
