/* A first look at a slice that needs no equilibrium: the moments of whatever current flows inside
 * the limiter. It tells whether there is a plasma even when the Ip channel has failed, and where
 * to start from. */
#ifndef SOLVER_RECONSTRUCTION_SURVEY_H
#define SOLVER_RECONSTRUCTION_SURVEY_H

#include "solver/reconstruction/channels.h"

enum { SURVEY_MOMENTS = 9 };

/* Fixed distributions of current that a survey fits, and what the sensors read from them. */
struct survey_moments {
	float *response; /* [moment][sensor] */
	double current_a[SURVEY_MOMENTS];
	struct point first_moment[SURVEY_MOMENTS]; /* of the current, in A m */
};

struct survey {
	double ip_a, ip_sigma_a;
	struct point centre;
	double currents_a[2 * MARGIN_GROUP_MAX]; /* of the circuits, for a positive ip */
};

/* `shapes` is scratch. Check the arena afterwards. */
void survey_prepare(const struct tables *tables, struct shapes *shapes, struct arena *arena,
		    struct survey_moments *moments);

/* For channels with no MSE loaded. False when the readings determine nothing. */
bool survey_take(struct channels *channels, const struct survey_moments *moments,
		 struct survey *survey);

#endif
