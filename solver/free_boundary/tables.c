#include "solver/free_boundary/tables.h"

#include "solver/free_boundary/rings.h"
#include "solver/support/numeric.h"

#include <string.h>

/* Closer than this to a filament, the flux is taken to be flat. */
static const double THIN_CORE_M = 1e-4;

const struct margin_channel *tables_circuit(const struct tables *tables, int circuit)
{
	const struct margin_machine *machine = tables->machine;
	int coils = machine->count[MARGIN_COILS];
	return circuit < coils ? &machine->channels[MARGIN_COILS][circuit]
			       : &machine->channels[MARGIN_PASSIVES][circuit - coils];
}

static void sensor_taps(const struct margin_machine *machine, int sensor, struct taps *taps)
{
	int loops = machine->count[MARGIN_LOOPS];
	if (sensor < loops) {
		rings_loop_taps(&machine->channels[MARGIN_LOOPS][sensor], taps);
	} else {
		rings_probe_taps(&machine->channels[MARGIN_PROBES][sensor - loops], taps);
	}
}

/* Returns the count, and writes the points if there is somewhere to put them. */
static int sample_limiter(const struct tables *tables, struct point *points)
{
	const struct margin_outline *limiter = &tables->machine->limiter;
	int count = 0;
	for (int a = limiter->count - 1, b = 0; b < limiter->count; a = b++) {
		double dr = limiter->r_m[b] - limiter->r_m[a],
		       dz = limiter->z_m[b] - limiter->z_m[a];
		int steps = (int)ceil(hypot(dr / tables->lattice.dr_m, dz / tables->lattice.dz_m));
		for (int k = 0; points && k < steps; k++) {
			points[count + k] = (struct point){limiter->r_m[a] + dr * k / steps,
							   limiter->z_m[a] + dz * k / steps};
		}
		count += steps;
	}
	return count;
}

/* A lower bound on the distance from the nearest of the points to the conductor. */
static double clearance(const struct margin_conductor *conductor, const struct point *points,
			int count)
{
	struct box box = outline_box((struct margin_outline){4, conductor->r_m, conductor->z_m});
	struct point centre = box_centre(box);
	double half_width = box_half_width_m(box), half_height = box_half_height_m(box);
	double least = INFINITY;
	for (int k = 0; k < count; k++) {
		double across = fabs(points[k].r_m - centre.r_m) - half_width;
		double up = fabs(points[k].z_m - centre.z_m) - half_height;
		double squared = (across > 0 ? square(across) : 0) + (up > 0 ? square(up) : 0);
		least = squared < least ? squared : least;
	}
	return sqrt(least);
}

/* One set of filaments serves the whole map, which is then an exact vacuum field. */
static void tabulate_circuit_flux(struct tables *tables, int circuit)
{
	const struct margin_channel *channel = tables_circuit(tables, circuit);
	double cell = fmax(tables->lattice.dr_m, tables->lattice.dz_m);
	double map[LATTICE_NODES] = {0};
	for (int c = 0; c < channel->conductor_count; c++) {
		double gap =
			clearance(&channel->conductors[c], tables->limiter, tables->limiter_count);
		struct taps taps;
		rings_conductor_taps(&channel->conductors[c], fmax(0.7 * gap, 1.5 * cell), &taps);
		rings_add_to_map(&taps, &tables->lattice, 0.1 * cell, map);
	}
	for (int node = 0; node < LATTICE_NODES; node++) {
		tables->circuit_flux[circuit * LATTICE_NODES + node] = (float)map[node];
	}
}

static double circuit_coupling(const struct margin_channel *circuit, const struct taps *sensor)
{
	struct point places[RINGS_TAPS_MAX];
	for (int k = 0; k < sensor->count; k++) {
		places[k] = (struct point){sensor->r_m[k], sensor->z_m[k]};
	}
	double sum = 0;
	for (int c = 0; c < circuit->conductor_count; c++) {
		double gap = clearance(&circuit->conductors[c], places, sensor->count);
		struct taps source;
		rings_conductor_taps(&circuit->conductors[c], fmax(0.4 * gap, THIN_CORE_M),
				     &source);
		sum += rings_coupling(&source, sensor, THIN_CORE_M);
	}
	return sum;
}

void tables_store_cell_response(float *cell_response, int sensor, const double *map)
{
	int lane = sensor % TABLES_SENSOR_BLOCK;
	float *block = cell_response + (sensor - lane) * LATTICE_NODES;
	for (int node = 0; node < LATTICE_NODES; node++) {
		block[node * TABLES_SENSOR_BLOCK + lane] = (float)map[node];
	}
}

static void tabulate_sensor(struct tables *tables, int sensor)
{
	struct taps taps;
	sensor_taps(tables->machine, sensor, &taps);
	for (int circuit = 0; circuit < tables->circuit_count; circuit++) {
		tables->circuit_response[circuit * tables->sensor_count + sensor] =
			circuit_coupling(tables_circuit(tables, circuit), &taps);
	}
	double map[LATTICE_NODES] = {0};
	rings_add_to_map(&taps, &tables->lattice,
			 0.3 * fmin(tables->lattice.dr_m, tables->lattice.dz_m), map);
	tables_store_cell_response(tables->cell_response, sensor, map);
}

bool tables_create(struct tables *tables, const struct margin_machine *machine, struct arena *arena)
{
	int circuits = machine->count[MARGIN_COILS] + machine->count[MARGIN_PASSIVES];
	int sensors = machine->count[MARGIN_LOOPS] + machine->count[MARGIN_PROBES];
	*tables = (struct tables){.machine = machine,
				  .box = outline_box(machine->limiter),
				  .circuit_count = circuits,
				  .sensor_count = sensors,
				  .sensor_stride = tables_stride_for(sensors)};
	tables->lattice = lattice_around(tables->box);
	tables->poisson = poisson_create(&tables->lattice, arena);
	tables->circuit_flux = ARENA_ARRAY(arena, float, (size_t)circuits *LATTICE_NODES);
	tables->circuit_response = ARENA_ARRAY(arena, double, (size_t)circuits *sensors);
	tables->cell_response = ARENA_ARRAY(arena, float, tables->sensor_stride *LATTICE_NODES);
	tables->limiter_count = sample_limiter(tables, NULL);
	tables->limiter = ARENA_ARRAY(arena, struct point, tables->limiter_count);
	if (!tables->poisson || arena->exhausted) {
		return false;
	}
	sample_limiter(tables, tables->limiter);
	memset(tables->cell_response, 0, sizeof(float) * tables->sensor_stride * LATTICE_NODES);
	for (int circuit = 0; circuit < circuits; circuit++) {
		tabulate_circuit_flux(tables, circuit);
	}
	for (int sensor = 0; sensor < sensors; sensor++) {
		tabulate_sensor(tables, sensor);
	}
	return true;
}

typedef float lanes __attribute__((vector_size(32), aligned(4), may_alias));
enum { ROW_VECTORS = TABLES_SENSOR_BLOCK * sizeof(float) / sizeof(lanes) };

/* A block of sensors by a block of shapes fills AVX2's registers. */
INLINED void respond_block(const float *block, const struct shapes *shapes, int first_shape,
			   float *response, int stride)
{
	const float(*current)[LATTICE_NODES] = shapes->current_a + first_shape;
	lanes sums[TABLES_SHAPE_BLOCK][ROW_VECTORS] = {0};
	for (int cell = 0; cell < shapes->cell_count; cell++) {
		const lanes *row =
			(const lanes *)(block + shapes->node[cell] * TABLES_SENSOR_BLOCK);
#pragma GCC unroll 16
		for (int k = 0; k < ROW_VECTORS * TABLES_SHAPE_BLOCK; k++) {
			int v = k / TABLES_SHAPE_BLOCK, s = k % TABLES_SHAPE_BLOCK;
			sums[s][v] += current[s][cell] * row[v];
		}
	}
#pragma GCC unroll 16
	for (int k = 0; k < ROW_VECTORS * TABLES_SHAPE_BLOCK; k++) {
		int v = k / TABLES_SHAPE_BLOCK, s = k % TABLES_SHAPE_BLOCK;
		((lanes *)(response + s * stride))[v] = sums[s][v];
	}
}

VECTORISED void tables_respond(const struct tables *tables, const struct shapes *shapes,
			       int shape_count, float *response)
{
	int stride = tables->sensor_stride;
	for (int first = 0; first < stride; first += TABLES_SENSOR_BLOCK) {
		for (int shape = 0; shape < shape_count; shape += TABLES_SHAPE_BLOCK) {
			respond_block(tables->cell_response + first * LATTICE_NODES, shapes, shape,
				      response + shape * stride + first, stride);
		}
	}
}

double tables_reading(const struct tables *tables, int sensor, const float *response,
		      int shape_count, const double *amplitudes, const double *currents_a)
{
	double sum = 0;
	for (int shape = 0; shape < shape_count; shape++) {
		sum += amplitudes[shape] * response[shape * tables->sensor_stride + sensor];
	}
	for (int c = 0; c < tables->circuit_count; c++) {
		sum += currents_a[c] * tables->circuit_response[c * tables->sensor_count + sensor];
	}
	return sum;
}

VECTORISED void tables_plasma_flux(const struct tables *tables, const struct shapes *shapes,
				   int shape_count, const double *amplitudes, double *psi)
{
	/* psi holds the cells' currents until the solver overwrites it. */
	double map[LATTICE_NODES] = {0};
	memset(psi, 0, shapes->cell_count * sizeof *psi);
	for (int shape = 0; shape < shape_count; shape++) {
		double amplitude = amplitudes[shape];
		for (int cell = 0; cell < shapes->cell_count; cell++) {
			psi[cell] += amplitude * shapes->current_a[shape][cell];
		}
	}
	for (int cell = 0; cell < shapes->cell_count; cell++) {
		map[shapes->node[cell]] = psi[cell];
	}
	poisson_solve(tables->poisson, map, psi);
}

VECTORISED void tables_add_circuit_flux(const struct tables *tables, const double *currents_a,
					double *psi)
{
	enum { AT_ONCE = 4 };
	for (int next = 0; next < tables->circuit_count;) {
		const float *flux[AT_ONCE];
		float current[AT_ONCE];
		for (int k = 0; k < AT_ONCE; k++, next++) {
			while (next < tables->circuit_count && currents_a[next] == 0) {
				next++;
			}
			bool spare = next >= tables->circuit_count;
			flux[k] = tables->circuit_flux + (spare ? 0 : next * LATTICE_NODES);
			current[k] = spare ? 0 : (float)currents_a[next];
		}
#pragma omp simd
		for (int n = 0; n < LATTICE_NODES; n++) {
			psi[n] += current[0] * flux[0][n] + current[1] * flux[1][n] +
				  current[2] * flux[2][n] + current[3] * flux[3][n];
		}
	}
}
