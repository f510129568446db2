/* Lagrange interpolation: l_i(x) is the product over j != i of (x - x_j) / (x_i - x_j). */
#ifndef SOLVER_GEOMETRY_LAGRANGE_H
#define SOLVER_GEOMETRY_LAGRANGE_H

#include "solver/support/numeric.h"

#include <assert.h>

enum { LAGRANGE_STENCIL_MAX = 8 };

/* Each l_i(x) for any distinct nodes, and its slope unless `slope` is NULL. */
void lagrange_weights(int count, const double *nodes, double x, double *value, double *slope);

/* Each l_i(x) for the nodes 0, 1, ..., count - 1. Their denominators are +-i! (count - 1 - i)!,
 * which the compiler works out when `count` is a constant. */
INLINED void lagrange_stencil(int count, double x, double *value)
{
	static const double FACTORIAL[LAGRANGE_STENCIL_MAX] = {1, 1, 2, 6, 24, 120, 720, 5040};
	assert(count <= LAGRANGE_STENCIL_MAX);
	double before = 1, after = 1;
#pragma GCC unroll 8
	for (int i = 0; i < count; i++) {
		int nodes_after = count - 1 - i;
		double sign = nodes_after % 2 ? -1 : 1;
		value[i] = before * (sign / (FACTORIAL[i] * FACTORIAL[nodes_after]));
		before *= x - i;
	}
	for (int i = count - 1; i >= 0; i--) {
		value[i] *= after;
		after *= x - i;
	}
}

#endif
