#include "solver/backends/cuda/gpu.h"

#include "solver/backends/module.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define QUOTED(name) #name
#define NAME_OF(symbol) QUOTED(symbol)

_Static_assert(sizeof(struct device_tile) == sizeof(struct tile) &&
		       sizeof(struct device_strip) == sizeof(struct strip),
	       "the device's tiles and strips are as large as the host's");

/* The driver sets up its buffers for transfers when they are first used. */
static void rehearse_transfers(const struct gpu *gpu)
{
	enum { BYTES = 4 << 20 };
	char *zeros = gpu->memory.size >= 2 * (size_t)BYTES ? calloc(1, BYTES) : NULL;
	if (zeros) {
		gpu->methods->upload(gpu->device, gpu->memory.base, zeros, BYTES);
		gpu->methods->copy(gpu->device, gpu->memory.base + BYTES, gpu->memory.base, BYTES);
		gpu->methods->clear(gpu->device, gpu->memory.base, BYTES);
		gpu->methods->download(gpu->device, zeros, gpu->memory.base, BYTES);
	}
	free(zeros);
}

bool gpu_open(struct gpu *gpu, const char *module_path, size_t bytes, char why[MARGIN_DETAIL_SIZE])
{
	struct module module = {"cuda", module_path, NAME_OF(DEVICE_METHODS), .built_with = "nvcc"};
	*gpu = (struct gpu){.methods = module_load(module, why)};
	if (!gpu->methods) {
		return false;
	}
	/* Signals belong to the program's own threads, not to those that the driver starts. */
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	gpu->device = gpu->methods->open(bytes, &gpu->memory.base, &gpu->memory.size);
	if (gpu->device && !gpu_error(gpu)) {
		rehearse_transfers(gpu);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	const char *error = gpu->device ? gpu_error(gpu) : "out of memory";
	if (error) {
		snprintf(why, MARGIN_DETAIL_SIZE,
			 "the cuda back end found no usable GPU; it needs NVIDIA's driver and "
			 "compute capability 9.0 or later (%s)",
			 error);
		gpu_close(gpu);
	}
	return !error;
}

void gpu_close(struct gpu *gpu)
{
	if (gpu->device) {
		gpu->methods->close(gpu->device);
	}
	*gpu = (struct gpu){0};
}

const char *gpu_error(const struct gpu *gpu)
{
	return gpu->methods->error(gpu->device);
}

enum factor_status gpu_wait(const struct gpu *gpu, const struct deadline *deadline)
{
	do {
		if (deadline_passed(deadline)) {
			return FACTOR_LATE;
		}
	} while (gpu->methods->busy(gpu->device));
	return gpu_error(gpu) ? FACTOR_FAILED : FACTOR_DONE;
}

void *gpu_put(struct gpu *gpu, const void *data, size_t bytes)
{
	void *copy = arena_take(&gpu->memory, bytes);
	if (copy) {
		gpu->methods->upload(gpu->device, copy, data, bytes);
	}
	return copy;
}

/* Blocks start on a line of the device's caches, which is twice the arena's alignment. */
static struct device_block take(struct gpu *gpu, struct block shape)
{
	arena_take(&gpu->memory, -gpu->memory.used % 128);
	return (struct device_block){arena_take(&gpu->memory, block_bytes(shape)), shape.rows,
				     shape.columns, shape.lower};
}

struct device_block gpu_take_block(struct gpu *gpu, int rows, int columns)
{
	return take(gpu, (struct block){.rows = rows, .columns = columns});
}

struct device_block gpu_take_lower(struct gpu *gpu, int rows)
{
	return take(gpu, (struct block){.rows = rows, .columns = rows, .lower = true});
}

struct device_block gpu_put_block(struct gpu *gpu, struct block block, struct device_tile *staging)
{
	for (size_t t = 0; t < block_bytes(block) / sizeof *staging; t++) {
		for (int column = 0; column < TILE; column++) {
			const struct strip *strip = &block.tiles[t].column[column];
			for (int row = 0; row < TILE; row++) {
				staging[t].entries[DEVICE_TILE_INDEX(row, column)] =
					(struct device_complex){strip->re[row], strip->im[row]};
			}
		}
	}
	struct device_block copy = take(gpu, block);
	if (copy.tiles) {
		gpu->methods->upload(gpu->device, copy.tiles, staging, block_bytes(block));
	}
	return copy;
}

void gpu_get_block(const struct gpu *gpu, struct device_block from, struct device_tile *staging,
		   struct block to)
{
	gpu->methods->download(gpu->device, staging, from.tiles, block_bytes(to));
	for (size_t t = 0; t < block_bytes(to) / sizeof *staging; t++) {
		for (int column = 0; column < TILE; column++) {
			struct strip *strip = &to.tiles[t].column[column];
			for (int row = 0; row < TILE; row++) {
				int index = DEVICE_TILE_INDEX(row, column);
				strip->re[row] = staging[t].entries[index].re;
				strip->im[row] = staging[t].entries[index].im;
			}
		}
	}
}
