#include "solver/geometry/lagrange.h"

void lagrange_weights(int count, const double *nodes, double x, double *value, double *slope)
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
