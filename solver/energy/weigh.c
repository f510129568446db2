#include "solver/energy/energy.h"

#include "solver/energy/formulas.h"
#include "solver/support/numeric.h"

#include <string.h>

/* B is the integral over rho of |y_m|^2 / (1 + k_m^2). */
VECTORISED void energy_weigh_element(const struct energy *energy, int element,
				     const struct strip *x, struct strip *y)
{
	const struct layout *layout = energy->layout;
	struct band band = layout->mesh.bands[element];
	int order = layout->mesh.order;
	struct strip weighed[MARGIN_ORDER_MAX][STRIPS_MAX];
	for (int g = 0; g < order; g++) {
		const struct quadrature_point *point = &layout->points[element * order + g];
		layout_gather(layout, x, element, layout->basis.value[g], weighed[g]);
		for (int t = 0; t < band_size(band); t++) {
			double first_k = layout->mesh.m_low + TILE * (band.first + t) - point->nq;
#pragma omp simd
			for (int i = 0; i < TILE; i++) {
				double weight =
					formula_weight(point->weight, first_k + LANE_INDEX[i]);
				weighed[g][t].re[i] *= weight;
				weighed[g][t].im[i] *= weight;
			}
		}
	}
	for (int node = 0; node <= order; node++) {
		struct local_node local = layout_node(layout, element, node);
		for (int t = 0; t < band_size(local.band); t++) {
			for (int g = 0; g < order; g++) {
				strip_add(&y[local.offset + t], layout->basis.value[g][node],
					  &weighed[g][local.band.first - band.first + t]);
			}
		}
	}
	layout_clear_held(layout, energy->pin, element, y);
}

void energy_weigh(const void *source, const struct strip *x, struct strip *y)
{
	const struct energy *energy = source;
	memset(y, 0, energy->layout->length * sizeof *y);
	for (int element = 0; element < energy->layout->mesh.count; element++) {
		energy_weigh_element(energy, element, x, y);
	}
}
