#include "solver/reconstruction/simulation.h"

#include "solver/free_boundary/to_snapshot.h"
#include "solver/simulation/shape_control.h"
#include "solver/support/random.h"

#include <string.h>

enum { CURRENT_SHAPE, PRESSURE_SHAPE, SHAPE_COUNT, ITERATIONS_MAX = 200 };

static const size_t ARENA_BYTES = (size_t)16 << 20;
static const double R_BT_TM = 3, FLAT_TOP_A = 0.85e6;
static const double RAMP_END_S = 1, SHAPING_START_S = 0.8, CONFINEMENT_S = 0.3;

static const double TOLERANCE = 2e-5; /* of the flux: ten times finer than a fit's */

/* The size of p', in units of the mean current density: with no heating, and added by all of it. */
static const double OHMIC_PRESSURE = 0.25, HEATED_PRESSURE = 3.7;

/* The MSE channels lie on the midplane, from inside the axis to the edge. At a noise of 1% each
 * reads the pitch to 0.3 degrees. */
enum { MSE_CHANNELS = 12 };
static const double MSE_FIRST_R_M = 1.4, MSE_STEP_M = 0.05, MSE_SCALE = 0.5;

struct simulation {
	struct arena arena; /* holds this struct too */
	struct simulated_machine storage;
	struct tables tables;
	double coil_flux[SHAPING_COILS][LATTICE_NODES];
	uint64_t random;
	double noise;
	struct simulation_profiles profiles;
	int64_t shot;
	double time_s, heat; /* heat follows the heating, from 0 to 1 */

	bool has_plasma;
	double ip_a, currents_a[SIMULATED_CIRCUITS], amplitudes[TABLES_SHAPE_BLOCK];
	struct shape_control control;
	struct picard picard;
	struct shapes shapes;
	struct free_snapshot record;
};

struct simulation *simulation_create(uint64_t seed, double noise)
{
	struct arena arena;
	if (!arena_create(&arena, ARENA_BYTES)) {
		return NULL;
	}
	struct simulation *self = ARENA_ARRAY(&arena, struct simulation, 1);
	memset(self, 0, sizeof *self);
	simulated_machine_build(&self->storage);
	bool tabulated = tables_create(&self->tables, &self->storage.machine, &arena);
	self->arena = arena;
	if (!tabulated) {
		simulation_destroy(self);
		return NULL;
	}
	for (int coil = 0; coil < SHAPING_COILS; coil++) {
		double currents[SIMULATED_CIRCUITS] = {0};
		currents[coil] = 1;
		tables_add_circuit_flux(&self->tables, currents, self->coil_flux[coil]);
	}
	self->random = seed;
	self->noise = noise;
	simulation_restart(self);
	return self;
}

void simulation_destroy(struct simulation *simulation)
{
	if (simulation) {
		struct arena arena = simulation->arena;
		arena_destroy(&arena);
	}
}

const struct margin_machine *simulation_machine(const struct simulation *simulation)
{
	return &simulation->storage.machine;
}

void simulation_restart(struct simulation *simulation)
{
	simulation->shot++;
	simulation->time_s = simulation->heat = 0;
	simulation->has_plasma = false;
}

/* From 0 before the start to 1 after the end. */
static double progress(double time_s, double start_s, double end_s)
{
	return fmin(fmax((time_s - start_s) / (end_s - start_s), 0), 1);
}

double simulation_default_heating(double time_s)
{
	return progress(time_s, SIMULATION_HEATING_S, SIMULATION_END_S - 0.5);
}

void simulation_set_profiles(struct simulation *simulation, struct simulation_profiles profiles)
{
	simulation->profiles = profiles;
}

static double bell(double psi_n, double centre, double width)
{
	return exp(-square((psi_n - centre) / width));
}

static double pedestal_profile(const struct simulation *self, double psi_n)
{
	return self->profiles.pedestal * bell(psi_n, 0.94, 0.04);
}

/* Neither profile is made of a fit's terms. Heating broadens the current, as the bootstrap current
 * would. */
static double current_profile(const struct simulation *self, double psi_n)
{
	double peaked = pow(1 - pow(psi_n, 1.4 + self->heat), 1.2);
	return peaked * (1 - self->profiles.hollow * bell(psi_n, 0, 0.25));
}

static double pressure_profile(const struct simulation *self, double psi_n)
{
	return pow(cos(M_PI / 2 * 0.999 * psi_n), 0.8) + pedestal_profile(self, psi_n);
}

/* The current that goes with a unit of the pressure's profile. */
static double bootstrap_profile(const struct simulation *self, double psi_n)
{
	const double bootstrap_share = 0.45;
	return bootstrap_share * pedestal_profile(self, psi_n);
}

static struct shape_target programmed_shape(double time_s)
{
	double grown = progress(time_s, SIMULATION_BREAKDOWN_S, RAMP_END_S);
	double diverted = progress(time_s, SHAPING_START_S, SIMULATION_HEATING_S - 0.1);
	return (struct shape_target){.inner_r_m = SIMULATED_INNER_WALL_M + 0.05 * square(diverted),
				     .minor_radius_m = 0.32 + 0.18 * sqrt(grown),
				     .elongation = 1.1 + 0.4 * grown + 0.15 * diverted,
				     .triangularity = 0.2 * grown + 0.2 * diverted,
				     .null_weight = diverted};
}

/* The solenoid swings fastest during the ramp, and its loop voltage drives the vessel. */
static void programme_currents(struct simulation *self, bool discharge)
{
	double ramp = progress(self->time_s, SIMULATION_BREAKDOWN_S, RAMP_END_S);
	memset(self->currents_a, 0, sizeof self->currents_a);
	self->ip_a = discharge ? FLAT_TOP_A * (0.15 + 0.85 * ramp) : 0;
	if (self->time_s > SIMULATION_END_S) {
		return;
	}
	self->currents_a[SHAPING_COILS] = 1e4 - 1.2e4 * ramp - 1.5e3 * self->time_s;
	for (int k = SIMULATED_COILS; k < SIMULATED_CIRCUITS; k++) {
		double r = self->storage.conductors[k].r_m[0];
		self->currents_a[k] = (400 + 3000 * (1 - square(ramp))) / r;
	}
}

/* Scales the pressure to the heat, and the rest to the plasma current. */
static void draw_currents(struct simulation *self)
{
	const struct plasma *plasma = &self->picard.plasma;
	double totals[SHAPE_COUNT] = {0};
	self->shapes.cell_count = plasma->cell_count;
	for (int cell = 0; cell < plasma->cell_count; cell++) {
		double outward = plasma->r_m[cell] / plasma->axis.r_m, x = plasma->psi_n[cell];
		double densities[SHAPE_COUNT] = {
			[CURRENT_SHAPE] = current_profile(self, x) / outward,
			[PRESSURE_SHAPE] = pressure_profile(self, x) * (outward - 1 / outward) +
					   bootstrap_profile(self, x) / outward};
		self->shapes.node[cell] = plasma->node[cell];
		for (int s = 0; s < SHAPE_COUNT; s++) {
			self->shapes.current_a[s][cell] =
				(float)(densities[s] * plasma->cell_area_m2[cell]);
			totals[s] += self->shapes.current_a[s][cell];
		}
	}
	double pressure =
		(OHMIC_PRESSURE + HEATED_PRESSURE * self->heat) * self->ip_a / plasma->area_m2;
	self->amplitudes[PRESSURE_SHAPE] = pressure;
	self->amplitudes[CURRENT_SHAPE] =
		(self->ip_a - pressure * totals[PRESSURE_SHAPE]) / totals[CURRENT_SHAPE];
}

/* Takes the plasma's flux, sets the shaping coils, and adds every circuit's flux. */
static void close_the_loop(struct simulation *self, double *psi)
{
	double shaping[SIMULATED_CIRCUITS] = {0};
	memset(self->currents_a, 0, SHAPING_COILS * sizeof *self->currents_a);
	tables_add_circuit_flux(&self->tables, self->currents_a, psi);
	shape_control_currents(&self->control, &self->tables.lattice, psi, shaping);
	tables_add_circuit_flux(&self->tables, shaping, psi);
	memcpy(self->currents_a, shaping, SHAPING_COILS * sizeof *shaping);
}

static bool converge(struct simulation *self)
{
	enum picard_status status = PICARD_MOVING;
	picard_forget(&self->picard);
	for (int k = 0; k < ITERATIONS_MAX && status == PICARD_MOVING; k++) {
		draw_currents(self);
		tables_plasma_flux(&self->tables, &self->shapes, SHAPE_COUNT, self->amplitudes,
				   self->picard.next);
		close_the_loop(self, self->picard.next);
		status = picard_advance(&self->picard, &self->tables, TOLERANCE);
	}
	return status == PICARD_CONVERGED;
}

static bool find_equilibrium(struct simulation *self)
{
	struct shape_target target = programmed_shape(self->time_s);
	shape_control_aim(&self->control, target, &self->tables.lattice, self->coil_flux[0]);
	if (self->has_plasma && converge(self)) {
		return true;
	}
	struct point centre = {target.inner_r_m + target.minor_radius_m, 0};
	picard_seed(&self->picard, &self->tables, SEED_PEAKED, centre, self->ip_a, &self->shapes);
	close_the_loop(self, self->picard.psi);
	return plasma_find(&self->tables, self->picard.psi, &self->picard.plasma) && converge(self);
}

static bool record_truth(struct simulation *self)
{
	struct sources sources;
	for (int k = 0; k < SOURCE_POINTS; k++) {
		double psi_n = (double)k / (SOURCE_POINTS - 1);
		double current = self->amplitudes[CURRENT_SHAPE] * current_profile(self, psi_n) +
				 self->amplitudes[PRESSURE_SHAPE] * bootstrap_profile(self, psi_n);
		double pressure = self->amplitudes[PRESSURE_SHAPE] * pressure_profile(self, psi_n);
		sources_set(&sources, k, current, pressure, self->picard.plasma.axis.r_m);
	}
	struct free_request request = {
		.ip_a = self->ip_a, .r_bt_tm = R_BT_TM, .refined = self->profiles.pedestal > 0};
	return free_snapshot_fill(&self->record, &self->tables, &self->picard, &sources, request);
}

/* The noise is a share of the reading, or of `least` when the reading is smaller. A noiseless
 * sensor still states a sigma, because zero would hold it fixed. */
static struct margin_reading read_sensor(struct simulation *self, double value, double least)
{
	double size = fmax(fabs(value), least);
	return (struct margin_reading){value + self->noise * size * random_normal(&self->random),
				       fmax(self->noise, 1e-3) * size};
}

static void read_sensors(struct simulation *self, struct margin_magnetics *magnetics)
{
	static const double least[MARGIN_GROUPS] = {1000, 5000, 0.1, 0.04}; /* A, A, Wb, T */
	const struct tables *tables = &self->tables;
	double values[SIMULATED_CIRCUITS + SIMULATED_SENSORS] = {0};
	float response[TABLES_SHAPE_BLOCK * (SIMULATED_SENSORS + TABLES_SENSOR_BLOCK)] = {0};
	if (self->has_plasma) {
		tables_respond(tables, &self->shapes, TABLES_SHAPE_BLOCK, response);
	}
	memcpy(values, self->currents_a, sizeof self->currents_a);
	for (int s = 0; s < SIMULATED_SENSORS; s++) {
		values[SIMULATED_CIRCUITS + s] = tables_reading(tables, s, response, SHAPE_COUNT,
								self->amplitudes, self->currents_a);
	}
	margin_magnetics_clear(magnetics);
	magnetics->shot = self->shot;
	magnetics->time_s = self->time_s;
	magnetics->ip_a = read_sensor(self, self->has_plasma ? self->ip_a : 0, 0.1 * FLAT_TOP_A);
	magnetics->r_bt_tm = read_sensor(self, R_BT_TM, 0);
	for (int group = 0, index = 0; group < MARGIN_GROUPS; group++) {
		magnetics->count[group] = tables->machine->count[group];
		for (int k = 0; k < magnetics->count[group]; k++) {
			magnetics->readings[group][k] =
				read_sensor(self, values[index++], least[group]);
		}
	}
}

static void read_mse(struct simulation *self, struct margin_magnetics *magnetics)
{
	const struct lattice *lattice = &self->tables.lattice;
	const double *psi = self->picard.psi, *f_tm = self->record.f_tm;
	magnetics->mse_count = MSE_CHANNELS;
	for (int k = 0; k < MSE_CHANNELS; k++) {
		struct point place = {MSE_FIRST_R_M + k * MSE_STEP_M, 0};
		int last = self->record.snapshot.profile_count - 1;
		double at = last * plasma_psi_n(lattice, psi, &self->picard.plasma, place);
		int below = int_min((int)at, last - 1);
		double f = f_tm[below] + (at - below) * (f_tm[below + 1] - f_tm[below]);
		double pitch = lattice_sample(lattice, psi, place).d_r / f;
		magnetics->mse[k] =
			(struct margin_mse_point){.r_m = place.r_m,
						  .z_m = place.z_m,
						  .pitch = read_sensor(self, pitch, MSE_SCALE)};
	}
}

const struct margin_snapshot *simulation_step(struct simulation *simulation, double step_s,
					      double heating, struct margin_magnetics *magnetics)
{
	/* Whole nanoseconds, so that times print as they were asked for. */
	double time_s = simulation->time_s = round(1e9 * (simulation->time_s + step_s)) / 1e9;
	double wanted = time_s > SIMULATION_HEATING_S ? fmin(fmax(heating, 0), 1) : 0;
	simulation->heat += (wanted - simulation->heat) * -expm1(-step_s / CONFINEMENT_S);
	bool discharge = time_s >= SIMULATION_BREAKDOWN_S && time_s <= SIMULATION_END_S;
	programme_currents(simulation, discharge);
	simulation->has_plasma =
		discharge && find_equilibrium(simulation) && record_truth(simulation);
	read_sensors(simulation, magnetics);
	if (simulation->has_plasma) {
		read_mse(simulation, magnetics);
	}
	return simulation->has_plasma ? &simulation->record.snapshot : NULL;
}

const struct margin_snapshot *simulation_export(struct simulation *simulation)
{
	if (!simulation->has_plasma) {
		return NULL;
	}
	free_snapshot_trace(&simulation->record);
	return &simulation->record.snapshot;
}
