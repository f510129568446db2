/* The few independent directions, among a fit's uncertainties, that matter to stability. */
#ifndef SOLVER_RECONSTRUCTION_DIRECTIONS_H
#define SOLVER_RECONSTRUCTION_DIRECTIONS_H

#include "solver/reconstruction/fit.h"

enum {
	AXIS_CURRENT,
	AXIS_PRESSURE,
	MID_CURRENT,
	EDGE_CURRENT,
	EDGE_PRESSURE,
	MID_PRESSURE,
	Q_SCALE,
	DIRECTIONS,
	PROFILE_DIRECTIONS = Q_SCALE,
};
enum { LANDMARKS = 13 };

/* Longer pushes would reach hollow currents that a smooth prior does not really describe. */
#define PUSH_SIGMAS 2.0

struct directions {
	double push[PROFILE_DIRECTIONS][AMPLITUDES];
	double q_push; /* relative */

	/* Another fit is a neighbour when each of its landmarks is this near to ours. */
	double landmarks[LANDMARKS], near[LANDMARKS];
	int landmark_count;
};

/* For the solution that was converged last. */
void directions_find(const struct fit *fit, const struct fit_solution *solution,
		     struct directions *directions);

#endif
