/* Seeded pseudo-random numbers (SplitMix64): the same sequence on every machine. */
#ifndef SOLVER_SUPPORT_RANDOM_H
#define SOLVER_SUPPORT_RANDOM_H

#include "solver/support/numeric.h"

#include <stdint.h>

/* In [low, high). Any value seeds the state. */
static inline double random_between(uint64_t *state, double low, double high)
{
	uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
	z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
	return low + (high - low) * 0x1p-53 * (double)((z ^ (z >> 31)) >> 11);
}

static inline double random_normal(uint64_t *state)
{
	double radius = sqrt(-2 * log(1 - random_between(state, 0, 1)));
	return radius * cos(random_between(state, 0, TAU));
}

#endif
