#include "solver/energy/basis.h"

#include "solver/geometry/gauss.h"
#include "solver/geometry/lagrange.h"

_Static_assert((int)MARGIN_ORDER_MAX <= (int)GAUSS_POINTS_MAX, "each order needs its Gauss rule");

void basis_make(struct basis *basis, int order)
{
	basis->order = order;
	for (int i = 0; i <= order; i++) {
		basis->nodes[i] = (1 - cos(M_PI * i / order)) / 2;
	}
	for (int g = 0; g < order; g++) {
		basis->points[g] = gauss_rule(order)->at[g];
		basis->weights[g] = gauss_rule(order)->weight[g];
		lagrange_weights(order + 1, basis->nodes, basis->points[g], basis->value[g],
				 basis->slope[g]);
	}
}
