#include "solver/reconstruction/mse_tables.h"

#include <string.h>

_Static_assert(MARGIN_MSE_POINTS_MAX % TABLES_SENSOR_BLOCK == 0, "the channels fill whole blocks");

void mse_tables_create(struct mse_tables *mse, const struct tables *tables, struct arena *arena)
{
	/* The arena's pages come zeroed, and those of unused blocks are never touched. */
	*mse = (struct mse_tables){
		.tables = tables,
		.cell_response = ARENA_ARRAY(arena, float, (MARGIN_MSE_POINTS_MAX * LATTICE_NODES)),
		.circuit_response =
			ARENA_ARRAY(arena, double, (MARGIN_MSE_POINTS_MAX * tables->circuit_count)),
	};
}

/* B_Z = (dpsi/dR) / R is a weighted sum over nodes. Mutual inductance is symmetric, so the flux of
 * those weights, taken as currents, is what the channel reads from one ampere in each cell. */
static void tabulate(struct mse_tables *mse, int channel, struct point place)
{
	const struct tables *tables = mse->tables;
	double weights[LATTICE_NODES] = {0}, map[LATTICE_NODES];
	lattice_add_d_r_weights(&tables->lattice, place, 1 / place.r_m, weights);
	poisson_solve(tables->poisson, weights, map);
	tables_store_cell_response(mse->cell_response, channel, map);

	double *from_circuit = mse->circuit_response + channel * tables->circuit_count;
	memset(from_circuit, 0, tables->circuit_count * sizeof *from_circuit);
	for (int node = 0; node < LATTICE_NODES; node++) {
		for (int c = 0; weights[node] != 0 && c < tables->circuit_count; c++) {
			from_circuit[c] +=
				weights[node] * tables->circuit_flux[c * LATTICE_NODES + node];
		}
	}
	mse->places[channel] = place;
}

bool mse_tables_place(struct mse_tables *mse, int channel, struct point place)
{
	const struct lattice *lattice = &mse->tables->lattice;
	/* The weights reach two nodes each way, and must stay out of the rim. */
	bool clears_rim = place.r_m > lattice->r_min_m + (LATTICE_RIM + 1) * lattice->dr_m;
	if (!clears_rim || !outline_encloses(mse->tables->machine->limiter, place)) {
		return false;
	}
	if (point_distance_squared(place, mse->places[channel]) > 0) {
		tabulate(mse, channel, place);
	}
	return true;
}
