/* The potential of a ring source that varies as exp(i n phi) is Q_{n-1/2}(x) / (2 pi sqrt(R R')),
 * with Legendre's Q and x = 1 + excess, excess = distance^2 / (2 R R'). */
#ifndef SOLVER_VACUUM_GREEN_H
#define SOLVER_VACUUM_GREEN_H

#include "solver/support/numeric.h"

/* Writes Q_{n-1/2} to `value` and Q_{n-3/2} to `below`, to 1e-8 of their size or better. n is at
 * least 1 and each excess is above 0. */
void green_legendre_q(int n, int count, const double *excess, double *value, double *below);

/* The same for P. Q is -P log(distance^2) / 2 plus a smooth function. */
void green_legendre_p(int n, int count, const double *excess, double *value, double *below);

/* The limit of Q_{n-1/2} + log(distance / (8 R)) as the distance goes to 0. */
double green_finite_part(int n);

/* dQ/dx or dP/dx. */
INLINED double green_slope(int n, double excess, double value, double below)
{
	return (n - 0.5) * (excess * value + (value - below)) / (excess * (2 + excess));
}

/* Q_{n+1/2}, accurate beside Q_{n-3/2}. */
INLINED double green_above(int n, double excess, double value, double below)
{
	return (2 * n * (1 + excess) * value - (n - 0.5) * below) * (1 / (n + 0.5));
}

/* R times the derivative of Q / sqrt(R R') along `normal` at the ring of radius R, times
 * sqrt(R R'). `approach` is (this ring - the other) . normal / R'. */
INLINED double green_flux(double excess, double value, double slope, double approach,
			  double normal_r)
{
	return slope * (approach - excess * normal_r) - 0.5 * value * normal_r;
}

#endif
