#include "tests/support/discharge.h"

#include "solver/support/random.h"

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

void discharge_add_pressure(struct discharge *discharge, double noise, uint64_t *random)
{
	static const int knots[] = {0, 4, 10, 18, 26, 34, 42, 49, 54, 58, 60, 62};
	const struct margin_snapshot *truth = discharge->truth;
	struct margin_magnetics *magnetics = &discharge->magnetics;
	for (size_t k = 0; k < sizeof knots / sizeof *knots; k++) {
		double pressure = truth->pressure_pa[knots[k] * (truth->profile_count - 1) / 64],
		       sigma = noise * pressure;
		magnetics->pressure[magnetics->pressure_count++] = (struct margin_pressure_point){
			.psi_n = knots[k] / 64.0,
			.pressure_pa = {pressure + sigma * random_normal(random), sigma}};
	}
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
