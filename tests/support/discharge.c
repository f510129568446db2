#include "tests/support/discharge.h"

#include <math.h>
#include <stdlib.h>

struct discharge *discharge_start(uint64_t seed, double noise)
{
	static struct discharge discharge;
	char why[MARGIN_DETAIL_SIZE];
	margin_reconstructor_destroy(discharge.reconstructor);
	simulation_destroy(discharge.simulation);
	discharge = (struct discharge){.simulation = simulation_create(seed, noise)};
	if (!discharge.simulation) {
		abort();
	}
	discharge.machine = simulation_machine(discharge.simulation);
	discharge.reconstructor = margin_reconstructor_create(discharge.machine, why);
	if (!discharge.reconstructor) {
		abort();
	}
	discharge.fit = margin_reconstructor_fit(discharge.reconstructor);
	return &discharge;
}

void discharge_run_to(struct discharge *discharge, double time_s)
{
	do {
		double step_s = fmin(time_s - discharge->magnetics.time_s, 0.3);
		double heating = simulation_default_heating(discharge->magnetics.time_s + step_s);
		discharge->truth = simulation_step(discharge->simulation, step_s, heating,
						   &discharge->magnetics);
	} while (discharge->magnetics.time_s < time_s - 1e-6);
}

struct margin_reading *discharge_channel(struct margin_magnetics *magnetics, int index)
{
	for (int group = 0; group < MARGIN_GROUPS; index -= magnetics->count[group++]) {
		if (index < magnetics->count[group]) {
			return &magnetics->readings[group][index];
		}
	}
	return index == 0 ? &magnetics->ip_a : NULL;
}
