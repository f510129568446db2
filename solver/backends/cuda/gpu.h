/* An open GPU: the module of kernels, its stream, and the memory that it took once. */
#ifndef SOLVER_BACKENDS_CUDA_GPU_H
#define SOLVER_BACKENDS_CUDA_GPU_H

#include "solver/backends/cuda/device.h"
#include "solver/blocks/chain.h"
#include "solver/verdict.h"

struct gpu {
	const struct device_methods *methods;
	struct device *device;
	struct arena memory; /* of device addresses, which the host must not follow */
};

/* Takes up to so many bytes of the device's memory. False, with the cause in words, on failure. */
bool gpu_open(struct gpu *gpu, const char *module_path, size_t bytes, char why[MARGIN_DETAIL_SIZE]);
void gpu_close(struct gpu *gpu);

/* NULL until something has failed. */
const char *gpu_error(const struct gpu *gpu);

/* Waits for the queued work: FACTOR_DONE, FACTOR_LATE or FACTOR_FAILED. */
enum factor_status gpu_wait(const struct gpu *gpu, const struct deadline *deadline);

/* A copy in the device's memory. The caller checks memory.exhausted, here and below. */
void *gpu_put(struct gpu *gpu, const void *data, size_t bytes);

struct device_block gpu_take_block(struct gpu *gpu, int rows, int columns);
struct device_block gpu_take_lower(struct gpu *gpu, int rows);

/* These convert between the two layouts of a tile, in `staging`, which is as large as the block. */
struct device_block gpu_put_block(struct gpu *gpu, struct block block, struct device_tile *staging);
void gpu_get_block(const struct gpu *gpu, struct device_block from, struct device_tile *staging,
		   struct block to);

#endif
