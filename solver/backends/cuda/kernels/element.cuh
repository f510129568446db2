/* One element's entries of A - shift B, from the densities at the stations. Harmonics are counted
 * from the mesh's m_low. */
#ifndef SOLVER_BACKENDS_CUDA_KERNELS_ELEMENT_CUH
#define SOLVER_BACKENDS_CUDA_KERNELS_ELEMENT_CUH

#include "solver/backends/cuda/kernels/tiles.cuh"
#include "solver/energy/formulas.h"

/* The first two are a step's sides. */
enum group { INNER, OUTER, INTERIOR };

/* One harmonic at one node of an element. */
struct unknown {
	bool exists, held;
	enum group group;
	int in_group, in_vector; /* these count entries */
};

INLINED unknown find_unknown(const device_energy &energy, int element, int node, int harmonic)
{
	const device_step &step = energy.element_steps[element];
	const device_element &bands = energy.elements[element];
	enum group group = node == 0 ? INNER : (node == energy.order ? OUTER : INTERIOR);
	int size = TILE * (group == INTERIOR ? bands.tiles : step.onward[group].rows);
	int end_first_tile = group == INNER ? bands.inner_first_tile : bands.outer_first_tile;
	int index = harmonic - TILE * (group == INTERIOR ? bands.first_tile : end_first_tile);
	bool exists = index >= 0 && index < size;
	int in_group = group == INTERIOR ? (node - 1) * size + index : index;
	int in_vector = TILE * (group == INTERIOR ? step.at : step.side_at[group]) + in_group;
	bool held = exists && energy.held[in_vector / TILE] >> in_vector % TILE & 1;
	return {exists, held, group, in_group, in_vector};
}

/* What couples two harmonics at one quadrature point, with the quadrature's weight. The names give
 * the row's factor and the column's: a basis function's slope or its value. */
struct point_terms {
	number slope_slope, value_slope, slope_value, value_value;
};

INLINED point_terms terms_at(const device_energy &energy, int element, int g, double shift, int row,
			     int column)
{
	const device_point &point = energy.points[element * energy.order + g];
	point_terms sum = {};
	for (int s = 0; s < energy.stencil; s++) {
		int station = point.first_station + s;
		const device_step &density = energy.station_steps.steps[station];
		int first = TILE * energy.stations[station].first_tile;
		int r = row - first, c = column - first;
		double share = point.station_weights[s];
		sum = {sum.slope_slope + share * hermitian_entry(density.onward[0], r, c),
		       sum.value_slope + share * entry(density.bridge, r, c),
		       sum.slope_value + share * conjugate(entry(density.bridge, c, r)),
		       sum.value_value + share * hermitian_entry(density.onward[1], r, c)};
	}
	/* The density is in X = y / k. */
	double row_k = energy.m_low + row - point.nq, column_k = energy.m_low + column - point.nq;
	double weight = energy.weights[g], per_row_k = 1 / row_k, per_column_k = 1 / column_k;
	sum = {weight / point.d_psi * sum.slope_slope, weight * per_row_k * sum.value_slope,
	       weight * per_column_k * sum.slope_value,
	       weight * point.d_psi * per_row_k * per_column_k * sum.value_value};
	if (row == column) {
		sum.value_value.re -= weight * point.d_psi * point.current_slope * per_row_k +
				      shift * formula_weight(point.weight, row_k);
	}
	return sum;
}

/* A point's share of the entry between the nodes i and j. */
INLINED number between_nodes(const device_energy &energy, const point_terms &terms, int g, int i,
			     int j)
{
	const double *value = energy.value[g], *slope = energy.slope[g];
	return slope[i] * (slope[j] * terms.slope_slope + value[j] * terms.slope_value) +
	       value[i] * (slope[j] * terms.value_slope + value[j] * terms.value_value);
}

#endif
