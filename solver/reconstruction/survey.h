/* A first look at a slice that needs no equilibrium: the moments of whatever current flows inside
 * the limiter. It tells whether there is a plasma even when the Ip channel has failed, and where
 * to start from. */
#ifndef SOLVER_RECONSTRUCTION_SURVEY_H
#define SOLVER_RECONSTRUCTION_SURVEY_H

#include "solver/reconstruction/channels.h"

struct survey {
	double ip_a, ip_sigma_a;
	struct point centre;
};

/* Draws the fixed shapes that a survey fits. */
void survey_prepare(const struct tables *tables, struct shapes *shapes);

/* Leaves the circuits' currents in the channels. False when the readings determine nothing. */
bool survey_take(struct channels *channels, const struct shapes *shapes, struct survey *survey);

#endif
