/* Green's tables for the channels of a motional Stark effect diagnostic, which read B_Z inside the
 * plasma. Their places come with each slice, and a channel is tabulated afresh when it moves. */
#ifndef SOLVER_RECONSTRUCTION_MSE_TABLES_H
#define SOLVER_RECONSTRUCTION_MSE_TABLES_H

#include "solver/free_boundary/tables.h"
#include "solver/magnetics.h"

struct mse_tables {
	const struct tables *tables;
	struct point places[MARGIN_MSE_POINTS_MAX]; /* as tabulated */
	float *cell_response;			    /* laid out as in struct tables */
	double *circuit_response;		    /* [channel][circuit] */
};

/* Check the arena afterwards. */
void mse_tables_create(struct mse_tables *mse, const struct tables *tables, struct arena *arena);

/* False when the place is outside the limiter, where no beam can be seen. */
bool mse_tables_place(struct mse_tables *mse, int channel, struct point place);

#endif
