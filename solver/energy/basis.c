#include "solver/energy/basis.h"

#include "solver/support/numeric.h"

#include <stddef.h>

void basis_lagrange(int count, const double *nodes, double x, double *value, double *slope)
{
	for (int i = 0; i < count; i++) {
		double product = 1, derivative = 0, scale = 1;
		for (int j = 0; j < count; j++) {
			if (j != i) {
				derivative = derivative * (x - nodes[j]) + product;
				product *= x - nodes[j];
				scale *= nodes[i] - nodes[j];
			}
		}
		value[i] = product / scale;
		if (slope) {
			slope[i] = derivative / scale;
		}
	}
}

/* Newton's method on Legendre's polynomial. */
static void find_gauss_point(struct basis *basis, int g)
{
	int order = basis->order;
	double x = -cos(M_PI * (g + 0.75) / (order + 0.5)), slope = 1;
	for (int step = 0; step < 5; step++) {
		double legendre = x, below = 1;
		for (int k = 2; k <= order; k++) {
			double next = ((2 * k - 1) * x * legendre - (k - 1) * below) / k;
			below = legendre;
			legendre = next;
		}
		slope = order * (below - x * legendre) / (1 - x * x);
		x -= legendre / slope;
	}
	basis->points[g] = (1 + x) / 2;
	basis->weights[g] = 1 / ((1 - x * x) * square(slope));
}

void basis_make(struct basis *basis, int order)
{
	basis->order = order;
	for (int i = 0; i <= order; i++) {
		basis->nodes[i] = (1 - cos(M_PI * i / order)) / 2;
	}
	for (int g = 0; g < order; g++) {
		find_gauss_point(basis, g);
		basis_lagrange(order + 1, basis->nodes, basis->points[g], basis->value[g],
			       basis->slope[g]);
	}
}
