/* Cubic not-a-knot splines on equal steps, as B-spline coefficients. */
#ifndef SOLVER_EQUILIBRIUM_SPLINE_H
#define SOLVER_EQUILIBRIUM_SPLINE_H

#include "solver/support/arena.h"
#include "solver/support/numeric.h"

/* Fits `width` splines side by side, in place. There are count + 2 rows of `width` numbers, and
 * the values come in rows 1 to count. count is at least 4. */
void spline_fit(double *rows, int count, int width);

/* The four coefficients from `first` on bear on a place, which lies `t` of the way through a step.
 */
struct spline_place {
	int first;
	double t;
};

/* x is in steps, and is held within 0 to count - 1. */
INLINED struct spline_place spline_place(double x, int count)
{
	x = x > 0 ? x : 0;
	x = x < count - 1 ? x : count - 1;
	int first = int_min((int)x, count - 2);
	return (struct spline_place){first, x - first};
}

/* A value and its first three derivatives, per step. */
struct cubic {
	double value, slope, bend, third;
};

INLINED struct cubic spline_cubic(double c0, double c1, double c2, double c3, double t)
{
	double before = c1 - c0, within = c2 - c1, after = c3 - c2;
	double first_bend = within - before, first_slope = before + 0.5 * first_bend;
	double third = after - within - first_bend, bend = first_bend + t * third;
	double bends = first_bend + bend;
	return (struct cubic){
		.value = c1 + first_bend * (1.0 / 6) +
			 t * (first_slope + t * (1.0 / 6) * (first_bend + bends)),
		.slope = first_slope + t * 0.5 * bends,
		.bend = bend,
		.third = third,
	};
}

/* A function of psi_N from 0 to 1. */
struct profile {
	int count;
	double *coefficients;
};

/* The result lives in the arena. False when that is full. */
bool profile_fit(struct profile *profile, const double *values, int count, struct arena *arena);
void profile_scale(struct profile *profile, double factor);

INLINED struct cubic profile_cubic(const struct profile *profile, double psi_n)
{
	struct spline_place at = spline_place(psi_n * (profile->count - 1), profile->count);
	const double *c = profile->coefficients;
	return spline_cubic(c[at.first], c[at.first + 1], c[at.first + 2], c[at.first + 3], at.t);
}

INLINED double profile_value(const struct profile *profile, double psi_n)
{
	return profile_cubic(profile, psi_n).value;
}

/* d/dpsi_N. */
INLINED double profile_slope(const struct profile *profile, double psi_n)
{
	return profile_cubic(profile, psi_n).slope * (profile->count - 1);
}

#endif
