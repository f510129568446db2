#include "solver/checks/vertical/conductors.h"

#include "solver/free_boundary/rings.h"

#include <assert.h>
#include <lapacke.h>
#include <string.h>

/* A conductor is cut into at most this many panels along its longer side. */
static const double PANELS_MAX = 4;

/* With its own term taken at this share of the sum of its two spacings, a sum over filaments gives
 * the integral of a logarithm: 1 / (2 pi) for a strip and 0.135 for a square lattice. */
static const double CORE_SHARE = 0.155;

/* Conductors that overlap would otherwise have a pattern of currents with no inductance. */
static const double LEAKAGE_SHARE = 1e-4;

/* Rounding could leave a superconductor's rate below zero. */
static const double DECAY_LEAST_PER_S = 1e-9;

const struct margin_channel *conductors_without_resistance(const struct margin_machine *machine,
							   enum margin_group group)
{
	for (int k = 0; k < machine->count[group]; k++) {
		const struct margin_channel *circuit = &machine->channels[group][k];
		if (circuit->conductor_count > 0 && !(circuit->resistance_ohm > 0)) {
			return circuit;
		}
	}
	return NULL;
}

static struct point corner(const struct margin_conductor *conductor, int k)
{
	return (struct point){conductor->r_m[k], conductor->z_m[k]};
}

static struct point centre_of(const struct margin_conductor *conductor)
{
	return point_between(corner(conductor, 0), corner(conductor, 2), 0.5);
}

/* Filaments fine enough to be seen from that far away. Returns the core that suits them. */
static double divide(const struct margin_conductor *conductor, double distance_m, struct taps *taps)
{
	const double thinnest_m = 1e-4;
	double one = point_distance(corner(conductor, 0), corner(conductor, 1));
	double other = point_distance(corner(conductor, 0), corner(conductor, 3));
	double longer = fmax(fmax(one, other), thinnest_m), shorter = fmin(one, other);
	double panel_m = fmax(distance_m / 2, longer / PANELS_MAX * 1.001);
	rings_conductor_taps(conductor, panel_m, taps);
	double along = fmin(2 * ceil(longer / panel_m), taps->count);
	return CORE_SHARE * (longer / along + shorter * along / taps->count);
}

static double mutual_inductance(const struct margin_channel *one,
				const struct margin_channel *other)
{
	struct taps source, sensor;
	double sum = 0;
	for (int a = 0; a < one->conductor_count; a++) {
		for (int b = 0; b < other->conductor_count; b++) {
			const struct margin_conductor *first = &one->conductors[a];
			const struct margin_conductor *second = &other->conductors[b];
			double apart_m = point_distance(centre_of(first), centre_of(second));
			double core_m = fmin(divide(first, apart_m, &source),
					     divide(second, apart_m, &sensor));
			sum += rings_coupling(&source, &sensor, core_m);
		}
	}
	return sum;
}

/* The lower triangle, column-major. */
static void fill_inductance(const struct tables *tables, double *inductance)
{
	int count = tables->circuit_count;
	for (int column = 0; column < count; column++) {
		for (int row = column; row < count; row++) {
			inductance[row + count * column] = mutual_inductance(
				tables_circuit(tables, row), tables_circuit(tables, column));
		}
		/* A placeholder with no conductors is coupled to nothing, so any value will do. */
		double *own = &inductance[column + count * column];
		*own = *own == 0 ? 1 : *own * (1 + LEAKAGE_SHARE);
	}
}

/* R u = rate L u. `inductance` is over all circuits. */
static struct decay_modes find_modes(const struct tables *tables, const double *inductance,
				     int first, struct arena *arena)
{
	int all = tables->circuit_count, count = all - first;
	struct decay_modes modes = {first, count, ARENA_ARRAY(arena, double, count),
				    ARENA_ARRAY(arena, double, count *count)};
	struct arena scratch = *arena;
	double *part = ARENA_ARRAY(&scratch, double, count *count);
	assert(part); /* by conductors_bytes() */
	memset(modes.currents, 0, sizeof(double) * count * count);
	memset(part, 0, sizeof(double) * count * count);
	for (int k = 0; k < count; k++) {
		int diagonal = k + count * k;
		modes.currents[diagonal] = tables_circuit(tables, first + k)->resistance_ohm / TAU;
		memcpy(&part[diagonal], &inductance[(first + k) * (all + 1)],
		       sizeof(double) * (count - k));
	}
	if (LAPACKE_dsygvd(LAPACK_COL_MAJOR, 1, 'V', 'L', count, modes.currents, count, part, count,
			   modes.rate_per_s) != 0) {
		modes.count = 0;
	}
	for (int mode = 0; mode < modes.count; mode++) {
		modes.rate_per_s[mode] = fmax(modes.rate_per_s[mode], DECAY_LEAST_PER_S);
	}
	return modes;
}

size_t conductors_bytes(const struct margin_machine *machine)
{
	const size_t lattice_and_limiter = 32 << 20;
	size_t count = machine->count[MARGIN_COILS] + machine->count[MARGIN_PASSIVES];
	return lattice_and_limiter + 2 * count * LATTICE_NODES * sizeof(float) +
	       4 * count * count * sizeof(double);
}

bool conductors_make(struct conductors *conductors, const struct margin_machine *machine,
		     struct arena *arena)
{
	*conductors = (struct conductors){.without_sensors = *machine};
	conductors->without_sensors.count[MARGIN_LOOPS] = 0;
	conductors->without_sensors.count[MARGIN_PROBES] = 0;
	struct tables *tables = &conductors->tables;
	if (!tables_create(tables, &conductors->without_sensors, arena)) {
		return false;
	}
	int count = tables->circuit_count;
	conductors->flux = ARENA_ARRAY(arena, float, count *LATTICE_NODES);
	double *inductance = ARENA_ARRAY(arena, double, count *count);
	if (arena->exhausted) {
		return false;
	}
	for (int circuit = 0; circuit < count; circuit++) {
		for (int node = 0; node < LATTICE_NODES; node++) {
			conductors->flux[node * count + circuit] =
				tables->circuit_flux[circuit * LATTICE_NODES + node];
		}
	}
	fill_inductance(tables, inductance);
	conductors->held = find_modes(tables, inductance, machine->count[MARGIN_COILS], arena);
	if (!conductors_without_resistance(machine, MARGIN_COILS)) {
		conductors->shorted = find_modes(tables, inductance, 0, arena);
	}
	return true;
}
