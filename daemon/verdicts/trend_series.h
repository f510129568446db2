/* The rate of change of one noisy figure, in which a single wild value leaves no trace. */
#ifndef DAEMON_VERDICTS_TREND_SERIES_H
#define DAEMON_VERDICTS_TREND_SERIES_H

#include "protocol/settings/settings.h"

/* All zero: empty. */
struct trend_series {
	int count;
	struct trend_point {
		double time_s, value;
	} points[SETTINGS_TREND_MAX]; /* oldest first */
};

struct trend_line {
	double rate_per_s; /* NaN with fewer than three points */
	double value;	   /* the newest, less any leap upwards that no later point has confirmed */
	bool beyond_noise; /* the scatter between points does not explain the rate */
	double change;	   /* along the line, from the first point fitted to the last */
	double wander;	   /* a change that slow noise seldom exceeds; infinite until it is known */
};

/* A point that is no later than the last takes its place. */
void trend_series_add(struct trend_series *series, double time_s, double value);

/* A straight line through the newest `window` points. A fall is the direction of danger: the
 * newest one always counts in full. */
struct trend_line trend_series_fit(const struct trend_series *series, int window);

#endif
