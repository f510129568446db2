/* Cubic not-a-knot splines on equal steps, as B-spline coefficients. */
#ifndef SOLVER_EQUILIBRIUM_SPLINE_H
#define SOLVER_EQUILIBRIUM_SPLINE_H

#include "solver/support/arena.h"
#include "solver/support/numeric.h"

/* Fits `width` splines side by side, in place. There are count + 2 rows of `width` numbers, and
 * the values come in rows 1 to count. count is at least 4. */
void spline_fit(double *rows, int count, int width);

/* What the four coefficients from `first` on contribute at x, which is in steps and is held within
 * 0 to count - 1. */
struct spline_weights {
	int first;
	double value[4], slope[4], bend[4];
};

INLINED struct spline_weights spline_weights(double x, int count)
{
	x = x > 0 ? x : 0;
	x = x < count - 1 ? x : count - 1;
	int first = int_min((int)x, count - 2);
	double t = x - first, u = 1 - t;
	return (struct spline_weights){
		first,
		{u * u * u * (1.0 / 6), t * t * (0.5 * t - 1) + 2.0 / 3,
		 u * u * (0.5 * u - 1) + 2.0 / 3, t * t * t * (1.0 / 6)},
		{-0.5 * u * u, t * (1.5 * t - 2), u * (2 - 1.5 * u), 0.5 * t * t},
		{u, 3 * t - 2, 3 * u - 2, t},
	};
}

INLINED double spline_sum(const double weights[4], const double terms[4])
{
	return weights[0] * terms[0] + weights[1] * terms[1] + weights[2] * terms[2] +
	       weights[3] * terms[3];
}

/* A function of psi_N from 0 to 1. */
struct profile {
	int count;
	double *coefficients;
};

/* The result lives in the arena. False when that is full. */
bool profile_fit(struct profile *profile, const double *values, int count, struct arena *arena);
void profile_scale(struct profile *profile, double factor);

INLINED double profile_value(const struct profile *profile, double psi_n)
{
	struct spline_weights at = spline_weights(psi_n * (profile->count - 1), profile->count);
	return spline_sum(at.value, profile->coefficients + at.first);
}

/* d/dpsi_N. */
INLINED double profile_slope(const struct profile *profile, double psi_n)
{
	struct spline_weights at = spline_weights(psi_n * (profile->count - 1), profile->count);
	return spline_sum(at.slope, profile->coefficients + at.first) * (profile->count - 1);
}

#endif
