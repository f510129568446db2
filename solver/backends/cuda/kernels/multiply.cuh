/* Products with A and B, whose entries are made as they are needed. A thread has one harmonic in
 * one element; elements of one colour share no node. */
#ifndef SOLVER_BACKENDS_CUDA_KERNELS_MULTIPLY_CUH
#define SOLVER_BACKENDS_CUDA_KERNELS_MULTIPLY_CUH

#include "solver/backends/cuda/kernels/element.cuh"

/* Sums one harmonic's nodal values, with a weight for each node. */
INLINED number gather(const device_energy &energy, int element, int harmonic, const double *weights,
		      const device_strip *x)
{
	number sum = {};
	for (int node = 0; node <= energy.order; node++) {
		unknown at = find_unknown(energy, element, node, harmonic);
		if (at.exists && !at.held) {
			sum = sum + weights[node] * vector_get(x, at.in_vector);
		}
	}
	return sum;
}

/* The adjoint of that. */
INLINED void scatter(const device_energy &energy, int element, int harmonic, const double *weights,
		     number value, device_strip *y)
{
	for (int node = 0; node <= energy.order; node++) {
		unknown at = find_unknown(energy, element, node, harmonic);
		if (at.exists && !at.held) {
			vector_add(y, at.in_vector, weights[node] * value);
		}
	}
}

static __global__ void weigh_elements(const __grid_constant__ device_energy energy, int colour,
				      const device_strip *x, device_strip *y)
{
	int element = 2 * blockIdx.x + colour;
	int harmonic = TILE * energy.elements[element].first_tile + threadIdx.x;
	for (int g = 0; g < energy.order; g++) {
		const device_point &point = energy.points[element * energy.order + g];
		double weight = formula_weight(point.weight, energy.m_low + harmonic - point.nq);
		number value = gather(energy, element, harmonic, energy.value[g], x);
		scatter(energy, element, harmonic, energy.value[g], weight * value, y);
	}
}

static __global__ void multiply_elements(const __grid_constant__ device_energy energy, double shift,
					 int colour, const device_strip *x, device_strip *y)
{
	int element = 2 * blockIdx.x + colour, first = TILE * energy.elements[element].first_tile;
	int row = first + threadIdx.x;
	int end = first + TILE * energy.elements[element].tiles;
	for (int g = 0; g < energy.order && row < end; g++) {
		number for_slope = {}, for_value = {};
		for (int column = first; column < end; column++) {
			point_terms terms = terms_at(energy, element, g, shift, row, column);
			number slope = gather(energy, element, column, energy.slope[g], x);
			number value = gather(energy, element, column, energy.value[g], x);
			for_slope =
				for_slope + terms.slope_slope * slope + terms.slope_value * value;
			for_value =
				for_value + terms.value_slope * slope + terms.value_value * value;
		}
		scatter(energy, element, row, energy.slope[g], for_slope, y);
		scatter(energy, element, row, energy.value[g], for_value, y);
	}
}

/* One thread block. There are never more probes than harmonics. */
static __global__ void multiply_edge(const __grid_constant__ device_energy energy,
				     const device_strip *x, device_strip *y)
{
	const device_step &step = energy.element_steps[energy.element_count];
	const device_strip *edge = x + step.side_at[INNER], *probes = x + step.side_at[OUTER];
	int row = threadIdx.x, size = TILE * energy.edge_edge.rows;
	int probe_count = TILE * energy.probe_probe.rows;
	number on_edge = {}, on_probe = {};
	for (int k = 0; k < size && row < size; k++) {
		on_edge = on_edge + hermitian_entry(energy.edge_edge, row, k) * vector_get(edge, k);
		if (k < probe_count) {
			on_edge = on_edge + conjugate(entry(energy.probe_edge, k, row)) *
						    vector_get(probes, k);
		}
	}
	for (int k = 0; k < size && row < probe_count; k++) {
		on_probe = on_probe + entry(energy.probe_edge, row, k) * vector_get(edge, k);
		if (k < probe_count) {
			on_probe = on_probe + hermitian_entry(energy.probe_probe, row, k) *
						      vector_get(probes, k);
		}
	}
	if (row < size) {
		vector_add(y + step.side_at[INNER], row, on_edge);
	}
	if (row < probe_count) {
		vector_add(y + step.side_at[OUTER], row, on_probe);
	}
}

#endif
