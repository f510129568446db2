/* Matrix generation: a thread makes one entry of each block. */
#ifndef SOLVER_BACKENDS_CUDA_KERNELS_ASSEMBLE_CUH
#define SOLVER_BACKENDS_CUDA_KERNELS_ASSEMBLE_CUH

#include "solver/backends/cuda/kernels/element.cuh"

constexpr int TILE_ENTRIES = TILE * TILE, ASSEMBLE_THREADS = 256;
constexpr int TILES_AT_ONCE = ASSEMBLE_THREADS / TILE_ENTRIES;

/* The entry of a tile that this thread makes, such that a warp's stores are contiguous. */
INLINED int own_row(int tile)
{
	return TILE * tile + lane_row();
}

INLINED int own_column(int tile)
{
	return TILE * tile + lane_column() + threadIdx.x / WARP % 2;
}

/* As coupling_fill(), for all the blocks of each station (y). */
static __global__ void couple_stations(const __grid_constant__ device_energy energy)
{
	const device_station &station = energy.stations[blockIdx.y];
	const device_step &step = energy.station_steps.steps[blockIdx.y];
	int size = step.pivot.rows, tile = warp_index() / 2, count = TILE * size;
	if (tile >= size * size) {
		return;
	}
	int row = own_row(tile / size), column = own_column(tile % size);
	int first_m = energy.m_low + TILE * station.first_tile;
	int m = first_m + row, l = first_m + column;
	const double *real = station.metric + abs(m - l), *imaginary = real + METRIC_TERMS * count;
	double per_n = 1.0 / energy.n, nq = energy.n * station.profiles.q;
	auto fill = [&](enum coupling_block which, const device_block &block) {
		if (block.lower && column / TILE > row / TILE) {
			return;
		}
		double re = formula_field(real, count, which, m, l, per_n, nq);
		double im =
			formula_field(imaginary, count, which, m, l, per_n, nq) * (m < l ? -1 : 1);
		number value = formula_is_turned(which) ? number{im, -re} : number{re, im};
		value.re += m == l ? formula_drive(&station.profiles, which, m, energy.n) : 0;
		entry(block, row, column) = value;
	};
	fill(COUPLING_B_B, step.pivot);
	fill(COUPLING_SLOPE_B, step.sides[0]);
	fill(COUPLING_X_B, step.sides[1]);
	fill(COUPLING_SLOPE_SLOPE, step.onward[0]);
	fill(COUPLING_X_X, step.onward[1]);
	fill(COUPLING_X_SLOPE, step.bridge);
}

/* Of an entry and its adjoint, whether a step stores the first. */
INLINED bool is_stored(const device_step &step, const unknown &row, const unknown &column)
{
	if (row.group == column.group) {
		return row.in_group / TILE >= column.in_group / TILE;
	}
	return column.group == INTERIOR || row.group == step.bridge_rows;
}

INLINED number &stored_entry(const device_step &step, const unknown &row, const unknown &column)
{
	const device_block *block = &step.bridge;
	if (column.group == INTERIOR) {
		block = row.group == INTERIOR ? &step.pivot : &step.sides[row.group];
	} else if (row.group == column.group) {
		block = &step.onward[row.group];
	}
	return entry(*block, row.in_group, column.in_group);
}

/* Red elements (the even ones) write their end nodes, and black ones then add to them. */
INLINED void write_entry(const device_energy &energy, int element, const unknown &row,
			 const unknown &column, bool diagonal_tile, number value)
{
	const device_step &step = energy.element_steps[element];
	if (row.held || column.held) {
		value = {double(row.in_vector == column.in_vector), 0};
	}
	if (is_stored(step, row, column)) {
		bool shared = row.group == INNER ||
			      (row.group == OUTER && element + 1 < energy.element_count);
		bool adds = element % 2 && shared && row.group == column.group;
		number &stored = stored_entry(step, row, column);
		stored = adds ? stored + value : value;
	} else if (!diagonal_tile) {
		stored_entry(step, column, row) = conjugate(value);
	}
}

/* One lower tile of harmonics (x) in a few elements of one colour (y), which share stations. */
template <int ORDER>
static __global__ void __launch_bounds__(ASSEMBLE_THREADS)
	assemble_elements(const __grid_constant__ device_energy energy, double shift, int colour)
{
	int element = 2 * (TILES_AT_ONCE * blockIdx.y + threadIdx.x / TILE_ENTRIES) + colour;
	int tile = blockIdx.x, tile_row = int((sqrtf(8.0F * tile + 2) - 1) / 2);
	int tile_column = tile - tile_row * (tile_row + 1) / 2;
	if (element >= energy.element_count || tile_row >= energy.elements[element].tiles) {
		return;
	}
	int first = energy.elements[element].first_tile;
	int row = own_row(first + tile_row), column = own_column(first + tile_column);
	point_terms terms[ORDER];
#pragma unroll
	for (int g = 0; g < ORDER; g++) {
		terms[g] = terms_at(energy, element, g, shift, row, column);
	}
	for (int i = 0; i <= ORDER; i++) {
		unknown of_row = find_unknown(energy, element, i, row);
		for (int j = 0; j <= ORDER && of_row.exists; j++) {
			unknown of_column = find_unknown(energy, element, j, column);
			number value = {};
#pragma unroll
			for (int g = 0; g < ORDER; g++) {
				value = value + between_nodes(energy, terms[g], g, i, j);
			}
			if (of_column.exists) {
				write_entry(energy, element, of_row, of_column,
					    tile_row == tile_column, value);
			}
		}
	}
}

INLINED int entry_count(const device_block &block)
{
	return TILE_ENTRIES * int(tile_row(block, block.rows) - block.tiles);
}

INLINED number &flat_entry(const device_block &block, int index)
{
	return block.tiles[index / TILE_ENTRIES].entries[index % TILE_ENTRIES];
}

static __global__ void assemble_edge(const __grid_constant__ device_energy energy)
{
	const device_step &step = energy.element_steps[energy.element_count];
	int index = blockIdx.x * blockDim.x + threadIdx.x;
	if (index < entry_count(energy.edge_edge)) {
		number &stored = flat_entry(step.onward[INNER], index);
		stored = stored + flat_entry(energy.edge_edge, index);
	}
	if (index < entry_count(energy.probe_edge)) {
		flat_entry(step.bridge, index) = flat_entry(energy.probe_edge, index);
	}
	if (index < entry_count(energy.probe_probe)) {
		flat_entry(step.onward[OUTER], index) = flat_entry(energy.probe_probe, index);
	}
}

static __global__ void cut_bridges(const __grid_constant__ device_energy energy, int cut_every)
{
	const device_block &bridge = energy.element_steps[cut_every * (blockIdx.x + 1) - 1].bridge;
	for (int index = threadIdx.x; index < entry_count(bridge); index += blockDim.x) {
		flat_entry(bridge, index) = {};
	}
}

#endif
