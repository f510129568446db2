/* One slice's readings as the rows of a regression: the circuits, the loops, the probes, the plasma
 * current, and last the prior on the loops' common offset. */
#ifndef SOLVER_RECONSTRUCTION_CHANNELS_H
#define SOLVER_RECONSTRUCTION_CHANNELS_H

#include "solver/free_boundary/tables.h"
#include "solver/reconstruction/reconstruction.h"
#include "solver/reconstruction/regression.h"

struct channels {
	const struct tables *tables;
	struct regression regression;
	int ip_row, offset_row;
	double *value, *weight;		   /* [row]; weight is 1 / sigma, or 0 */
	struct margin_channel_fit *report; /* [row], up to ip_row */
	int default_sigma_count;
	double typical_ip_a; /* from the size of the readings alone */

	/* The fit works on a positive plasma current: everything is multiplied by this. */
	double sign;
	float *response; /* [shape][sensor], of the last shapes */
	double shape_current_a[AMPLITUDES];
	int fitted_circuits; /* the first ones; passives that are not supplied carry nothing */
	double *currents_a;  /* [circuit] */
	double loop_offset_wb;
};

/* Check the arena afterwards. */
void channels_create(struct channels *channels, const struct tables *tables, struct arena *arena);

/* Weighs the readings, whose counts match the machine's, and factors the circuits' columns. Ip's
 * scale is at least least_ip_a. */
void channels_load(struct channels *channels, const struct margin_magnetics *magnetics,
		   double least_ip_a);

/* Fills the regression's columns from AMPLITUDES shapes. */
void channels_observe(struct channels *channels, const struct shapes *shapes);

/* Finds the circuits' currents and the loop offset that go with the regression's amplitudes. */
void channels_settle(struct channels *channels);

/* Sums over the readings in use. */
double channels_chi_squared(const struct channels *channels, int *used);

/* Fills the report, and points the fit's channels at it. */
void channels_report(struct channels *channels, struct margin_fit *fit);

const char *channels_name(const struct channels *channels, int row);

#endif
