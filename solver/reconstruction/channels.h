/* One slice's readings as the rows of a regression: the circuits, the loops, the probes, the plasma
 * current, the prior on the loops' common offset, and last the MSE channels. */
#ifndef SOLVER_RECONSTRUCTION_CHANNELS_H
#define SOLVER_RECONSTRUCTION_CHANNELS_H

#include "solver/reconstruction/model.h"
#include "solver/reconstruction/mse_tables.h"
#include "solver/reconstruction/reconstruction.h"

struct channels {
	const struct tables *tables;
	struct regression regression;
	int ip_row, offset_row, mse_row;
	double *value, *weight;		   /* [row]; weight is 1 / sigma, or 0 */
	struct margin_channel_fit *report; /* [row] */
	int default_sigma_count;
	double typical_ip_a; /* from the size of the readings alone */

	/* The fit works on a positive plasma current: everything is multiplied by this. */
	double sign;
	float *response; /* [amplitude][sensor] */
	double shape_current_a[AMPLITUDES];
	int fitted_circuits; /* the first ones; passives that are not supplied carry nothing */
	double *currents_a;  /* [circuit] */
	double loop_offset_wb;

	/* An MSE channel's row is B_Z, which is its pitch times the last iteration's B_phi. */
	int mse_count, mse_stride;
	struct mse_tables mse;
	float mse_response[AMPLITUDES * MARGIN_MSE_POINTS_MAX]; /* [amplitude][channel] */
	double mse_b_phi_t[MARGIN_MSE_POINTS_MAX];
};

/* Check the arena afterwards. */
void channels_create(struct channels *channels, const struct tables *tables, struct arena *arena);

/* Weighs the readings, whose counts match the machine's, and factors the circuits' columns. Ip's
 * scale is at least least_ip_a. */
void channels_load(struct channels *channels, const struct margin_magnetics *magnetics,
		   double least_ip_a);

/* Adds the MSE channels to those loaded. R*Bt must be a number, and not zero. */
void channels_load_mse(struct channels *channels, const struct margin_magnetics *magnetics);

/* Finds what every channel reads from each amplitude of the model, in this flux map. */
void channels_respond(struct channels *channels, const struct margin_magnetics *magnetics,
		      const struct model *model, const struct model_cells *cells,
		      const struct picard *picard);

/* Fills the regression's columns from the responses. */
void channels_observe(struct channels *channels);

/* Finds the circuits' currents and the loop offset that go with the regression's amplitudes. */
void channels_settle(struct channels *channels);

/* An error that all loops share cancels in the difference of two. */
bool channels_shares_offset(const struct tables *tables, int sensor);

/* Of the readings in use among some rows. */
struct channel_misfit {
	double chi_squared;
	int used, left_out;
};

/* Over the magnetic channels, and over those of the MSE. */
struct channel_misfit channels_misfit(const struct channels *channels);
struct channel_misfit channels_mse_misfit(const struct channels *channels);

/* Over the loops and probes alone. */
struct channel_misfit channels_sensor_misfit(const struct channels *channels);

#endif
