/* The simulated discharge, with a reconstructor for its machine. */
#ifndef TESTS_SUPPORT_DISCHARGE_H
#define TESTS_SUPPORT_DISCHARGE_H

#include "solver/reconstruction/reconstruction.h"
#include "solver/reconstruction/simulation.h"

struct discharge {
	struct simulation *simulation;
	const struct margin_machine *machine;
	struct margin_reconstructor *reconstructor;
	const struct margin_fit *fit;
	struct margin_magnetics magnetics;
	const struct margin_snapshot *truth; /* NULL while there is no plasma */
};

/* Begins at time zero. It replaces the last one, and lasts until the next or the program's end. */
struct discharge *discharge_start(uint64_t seed, double noise);

/* Runs on, with the default heating. */
void discharge_run_to(struct discharge *discharge, double time_s);

/* Adds twelve points of the true pressure, with this relative noise. */
void discharge_add_pressure(struct discharge *discharge, double noise, uint64_t *random);

/* Channels are numbered through the groups, and ip is last. NULL past that. */
struct margin_reading *discharge_channel(struct margin_magnetics *magnetics, int index);

#endif
