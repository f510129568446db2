#include "solver/planning/host_benchmark.h"

#include "solver/blocks/cost.h"
#include "solver/blocks/kernels.h"
#include "solver/support/clock.h"
#include "solver/support/numeric.h"

#include <string.h>

enum { SUMMED_TILES = 16, CACHE_TILES = 4 << 10, MEMORY_TILES = 96 << 10, ROW_TILES = 16 };

struct trial {
	const struct kernels *kernels;
	struct team *team;
	struct tile *tiles;
	int size, tasks;
};

static double best_ns(void (*work)(struct trial *trial), struct trial trial, int repeats, int tries)
{
	double best = INFINITY;
	for (int attempt = 0; attempt < tries; attempt++) {
		int64_t start = clock_mono_ns();
		for (int i = 0; i < repeats; i++) {
			work(&trial);
		}
		best = fmin(best, (double)(clock_mono_ns() - start) / repeats);
	}
	return best;
}

/* The identity is its own factor, so every repeat does the same arithmetic. */
static void eliminate(struct trial *trial)
{
	int size = trial->size;
	struct block pivot = {trial->tiles, size, size, .lower = true};
	struct block side = {trial->tiles + size * size, size, size, .lower = false};
	struct block onward = {trial->tiles + 2 * size * size, size, size, .lower = true};
	trial->kernels->factor(pivot);
	trial->kernels->divide(side, pivot);
	trial->kernels->subtract(onward, side, side, true);
}

static void sum_tiles(struct trial *trial)
{
	const struct tile *tiles[SUMMED_TILES];
	const double weights[SUMMED_TILES] = {0};
	for (int i = 0; i < SUMMED_TILES; i++) {
		tiles[i] = &trial->tiles[i];
	}
	struct blend blend = {.count = SUMMED_TILES, .tiles = tiles, .weights = weights};
	trial->kernels->blend(&blend, &trial->tiles[SUMMED_TILES]);
}

static void read_share(void *context, int task, int member)
{
	(void)member;
	const struct trial *trial = context;
	struct strip x[ROW_TILES] = {0}, y[ROW_TILES] = {0};
	int share = trial->size / trial->tasks, block_tiles = ROW_TILES * ROW_TILES;
	for (int at = task * share; at + block_tiles <= (task + 1) * share; at += block_tiles) {
		struct block block = {trial->tiles + at, ROW_TILES, ROW_TILES, .lower = false};
		trial->kernels->apply(block, x, y);
	}
}

static void read_tiles(struct trial *trial)
{
	team_run(trial->team, trial->tasks, read_share, trial);
}

static double read_gb_s(struct trial trial, int tiles, int tasks, int tries)
{
	trial.size = tiles;
	trial.tasks = tasks;
	return (double)(tiles * sizeof(struct tile)) / best_ns(read_tiles, trial, 1, tries);
}

void host_benchmark_run(struct margin_host *host, struct team *team, int tries,
			struct arena scratch)
{
	struct trial trial = {kernels_supported(0), team,
			      .tiles = ARENA_ARRAY(&scratch, struct tile, MEMORY_TILES)};
	memset(trial.tiles, 0, MEMORY_TILES * sizeof *trial.tiles);
	host->core_gb_s = read_gb_s(trial, MEMORY_TILES, 1, tries);
	host->memory_gb_s =
		fmax(read_gb_s(trial, MEMORY_TILES, team_size(team), tries), host->core_gb_s);
	host->cache_gb_s = read_gb_s(trial, CACHE_TILES, 1, 4 * tries);
	host->assembly_gb_s =
		SUMMED_TILES * sizeof(struct tile) / best_ns(sum_tiles, trial, 200, tries);
	trial.tasks = team_size(team);
	host->handover_us = 1e-3 * best_ns(read_tiles, trial, 100, tries);

	for (int i = 0; i < MARGIN_HOST_SIZES; i++) {
		trial.size = MARGIN_HOST_BLOCK_SIZES[i] / TILE;
		struct block pivot = {trial.tiles, trial.size, trial.size, .lower = true};
		for (int d = 0; d < TILE * trial.size; d++) {
			block_set(pivot, d, d, 1);
		}
		double products = cost_of_step(trial.size, trial.size);
		host->gflops[i] = products * PRODUCT_FLOPS /
				  best_ns(eliminate, trial, 1 + (int)(4000 / products), tries);
		block_clear(pivot);
	}
}
