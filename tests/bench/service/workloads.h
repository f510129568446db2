/* What the benchmarks of the daemon stream, held in memory. Each fails loudly. */
#ifndef TESTS_BENCH_SERVICE_WORKLOADS_H
#define TESTS_BENCH_SERVICE_WORKLOADS_H

#include "client/marginctl/command.h"
#include "client/marginctl/streaming/playlist.h"
#include "tests/support/ramp.h"

#include <stdlib.h>

/* Ends the program, saying why, unless done. */
static inline void need(bool done, const char *why)
{
	if (!done) {
		exit(command_fail("%s", why));
	}
}

/* From the arguments SEED and BASE: a G-EQDSK file, `simulated`, or `usual`. */
struct ramp_recipe workload_recipe(const char *seed, const char *base);

/* One period of the ramp. */
struct playlist workload_maps(struct ramp_recipe recipe);

/* The sensors, with MSE, from the start of the heating to its end. */
struct playlist workload_sensors(struct simulation *simulation, int count);

/* A folder's files in a seeded order, in which none follows itself. */
struct playlist workload_shuffled(const char *folder, uint64_t seed, int count);

#endif
