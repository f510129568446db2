/* The rules pass from one regime to the next along ramps, so that no margin jumps. */
#ifndef SOLVER_JUDGING_RAMP_H
#define SOLVER_JUDGING_RAMP_H

#include <math.h>

/* 0 at `from`, 1 at `to`, and level beyond each. Either may be the larger. NaN gives 0. */
static inline double ramp(double x, double from, double to)
{
	return fmin(fmax((x - from) / (to - from), 0), 1);
}

#endif
