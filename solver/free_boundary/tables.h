/* A machine's Green's tables: from currents to the flux map and to the sensors. Circuits are the
 * coils and then the passives; sensors are the loops and then the probes. */
#ifndef SOLVER_FREE_BOUNDARY_TABLES_H
#define SOLVER_FREE_BOUNDARY_TABLES_H

#include "solver/free_boundary/poisson.h"
#include "solver/machine.h"

enum {
	TABLES_SENSOR_BLOCK = 32,
	TABLES_SHAPE_BLOCK = 3,
	TABLES_SHAPES_MAX = 3 * TABLES_SHAPE_BLOCK,
};

struct tables {
	const struct margin_machine *machine;
	struct box box; /* of the limiter */
	struct lattice lattice;
	struct poisson *poisson;
	int circuit_count, sensor_count;
	int sensor_stride;	  /* sensor_count, rounded up to whole blocks */
	float *circuit_flux;	  /* [circuit][node] */
	double *circuit_response; /* [circuit][sensor] */
	float *cell_response;	  /* [block][node][sensor in block] */
	int limiter_count;
	struct point *limiter; /* every corner, and at most a cell apart */
};

/* Several distributions of current over the same cells. */
struct shapes {
	int cell_count;
	int node[LATTICE_NODES];
	float current_a[TABLES_SHAPES_MAX][LATTICE_NODES]; /* [shape][cell] */
};

static inline int tables_stride_for(int sensor_count)
{
	return (sensor_count + TABLES_SENSOR_BLOCK - 1) / TABLES_SENSOR_BLOCK * TABLES_SENSOR_BLOCK;
}

/* Borrows the machine. False when the arena is too small. */
bool tables_create(struct tables *tables, const struct margin_machine *machine,
		   struct arena *arena);

const struct margin_channel *tables_circuit(const struct tables *tables, int circuit);

/* Puts one sensor's map in a table that is laid out as cell_response is. */
void tables_store_cell_response(float *cell_response, int sensor, const double *map);

/* What the sensors read from each of the first shape_count shapes, a multiple of
 * TABLES_SHAPE_BLOCK: response[shape * sensor_stride + sensor]. */
void tables_respond(const struct tables *tables, const struct shapes *shapes, int shape_count,
		    float *response);

/* What one sensor reads from the circuits and a weighted sum of shapes, given their response. */
double tables_reading(const struct tables *tables, int sensor, const float *response,
		      int shape_count, const double *amplitudes, const double *currents_a);

/* The map of psi from a weighted sum of shapes. */
void tables_plasma_flux(const struct tables *tables, const struct shapes *shapes, int shape_count,
			const double *amplitudes, double *psi);

void tables_add_circuit_flux(const struct tables *tables, const double *currents_a, double *psi);

#endif
