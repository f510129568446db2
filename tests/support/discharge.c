#include "tests/support/discharge.h"

#include <math.h>
#include <stdlib.h>

static struct discharge current;

__attribute__((destructor)) static void finish(void)
{
	margin_reconstructor_destroy(current.reconstructor);
	simulation_destroy(current.simulation);
}

struct discharge *discharge_start(uint64_t seed, double noise)
{
	char why[MARGIN_DETAIL_SIZE];
	finish();
	current = (struct discharge){.simulation = simulation_create(seed, noise)};
	if (!current.simulation) {
		abort();
	}
	current.machine = simulation_machine(current.simulation);
	current.reconstructor = margin_reconstructor_create(current.machine, why);
	if (!current.reconstructor) {
		abort();
	}
	current.fit = margin_reconstructor_fit(current.reconstructor);
	return &current;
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
