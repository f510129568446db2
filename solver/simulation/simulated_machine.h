/* The simulation's tokamak: R = 1.5 m, a = 0.5 m, 2 T, with a lower divertor. */
#ifndef SOLVER_SIMULATION_SIMULATED_MACHINE_H
#define SOLVER_SIMULATION_SIMULATED_MACHINE_H

#include "solver/machine.h"

enum {
	SHAPING_COILS = 14,
	SIMULATED_COILS = SHAPING_COILS + 1, /* the solenoid is last */
	SIMULATED_PASSIVES = 12,
	SIMULATED_LOOPS = 36,
	SIMULATED_PROBES = 60,
	SIMULATED_CIRCUITS = SIMULATED_COILS + SIMULATED_PASSIVES,
	SIMULATED_SENSORS = SIMULATED_LOOPS + SIMULATED_PROBES,
};

#define SIMULATED_INNER_WALL_M 0.96

struct simulated_machine {
	struct margin_machine machine; /* points into the rest */
	struct margin_channel channels[SIMULATED_CIRCUITS + SIMULATED_SENSORS];
	struct margin_conductor conductors[SIMULATED_CIRCUITS];
};

void simulated_machine_build(struct simulated_machine *storage);

#endif
