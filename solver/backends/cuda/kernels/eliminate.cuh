/* One level of block Cholesky elimination in three kernels: factor the pivots, divide the sides by
 * them, and subtract the sides' products. Blocks have any size, and are read through the caches. */
#ifndef SOLVER_BACKENDS_CUDA_KERNELS_ELIMINATE_CUH
#define SOLVER_BACKENDS_CUDA_KERNELS_ELIMINATE_CUH

#include "solver/backends/cuda/kernels/tiles.cuh"

constexpr int FACTOR_WARPS = 8, DIVIDE_WARPS = 4, UPDATE_WARPS = 8;

/* A warp sums a patch of tiles in its registers, and the warps of an update share a square. */
constexpr int PATCH_ROWS = 2, PATCH_COLUMNS = 4, SQUARE = 8;
using patch = fragment[PATCH_ROWS][PATCH_COLUMNS];

INLINED fragment row_of(const fragment &tile, int row)
{
	int source = 4 * row + lane() % 4;
	return {from_lane(tile.even, source), from_lane(tile.odd, source)};
}

INLINED void subtract_scaled(fragment &from, number factor, const fragment &term)
{
	from = {from.even - factor * term.even, from.odd - factor * term.odd};
}

/* Replaces a Hermitian tile by the inverse of its Cholesky factor, by taking the identity through
 * the same row operations. False unless every pivot is positive and finite. */
INLINED bool invert_factor(fragment &tile)
{
	fragment inverse = identity();
	double own_pivot = 1;
#pragma unroll
	for (int c = 0; c < TILE; c++) {
		number column = c % 2 ? tile.odd : tile.even;
		double pivot = __shfl_sync(ALL_LANES, column.re, 4 * c + c / 2);
		number beside = from_lane(column, 4 * lane_row() + c / 2);
		number factor = (lane_row() > c ? 1 / pivot : 0) * beside;
		subtract_scaled(tile, factor, row_of(tile, c));
		subtract_scaled(inverse, factor, row_of(inverse, c));
		own_pivot = lane_row() == c ? pivot : own_pivot;
	}
	tile = rsqrt(own_pivot) * inverse;
	return own_pivot > 0 && isfinite(own_pivot);
}

/* A tile of the block, less the products of the factor's columns before it. */
INLINED fragment reduced_tile(const device_block &block, int row, int column)
{
	const device_tile *left = tile_row(block, row), *right = tile_row(block, column);
	fragment sum = -1 * load(left + column);
#pragma unroll 4
	for (int k = 0; k < column; k++) {
		add_product(sum, load(left + k), load(right + k));
	}
	return -1 * sum;
}

/* One thread block for each step. */
static __global__ void __launch_bounds__(FACTOR_WARPS *WARP)
	factor_pivots(device_level level, int *failed)
{
	const device_block pivot = level.steps[blockIdx.x].pivot;
	int warp = threadIdx.x / WARP;
	bool broken = *failed;
	for (int column = 0; column < pivot.rows && !__syncthreads_or(broken); column++) {
		for (int row = column + warp; row < pivot.rows; row += FACTOR_WARPS) {
			fragment tile = reduced_tile(pivot, row, column);
			if (row == column && !invert_factor(tile)) {
				broken = true;
				atomicOr(failed, 1);
			}
			store(tile_row(pivot, row) + column, tile);
		}
		__syncthreads();
		fragment inverse = load(tile_row(pivot, column) + column);
		for (int row = column + 1 + warp; row < pivot.rows; row += FACTOR_WARPS) {
			device_tile *tile = tile_row(pivot, row) + column;
			fragment quotient = {};
			add_product(quotient, load(tile), inverse);
			store(tile, quotient);
		}
	}
}

/* sum += left right^H over the columns from `first` to below `end`. A patch that overhangs a block
 * repeats its last row. */
INLINED void add_products(patch &sum, const device_block &left, int row, const device_block &right,
			  int column, int first, int end)
{
	const number *lefts[PATCH_ROWS], *rights[PATCH_COLUMNS];
#pragma unroll
	for (int i = 0; i < PATCH_ROWS; i++) {
		lefts[i] = tile_row(left, min(row + i, left.rows - 1))[first].entries + lane();
	}
#pragma unroll
	for (int j = 0; j < PATCH_COLUMNS; j++) {
		rights[j] =
			tile_row(right, min(column + j, right.rows - 1))[first].entries + lane();
	}
#pragma unroll 4
	for (int half = 2 * first; half < 2 * end; half++) {
#pragma unroll
		for (int i = 0; i < PATCH_ROWS; i++) {
#pragma unroll
			for (int j = 0; j < PATCH_COLUMNS; j++) {
				add_half_product(sum[i][j], *lefts[i], *rights[j]);
			}
			lefts[i] += WARP;
		}
#pragma unroll
		for (int j = 0; j < PATCH_COLUMNS; j++) {
			rights[j] += WARP;
		}
	}
}

/* Calls visit(fragment, row, column) for each tile of a patch that the block stores. */
template <typename visitor>
INLINED void each_tile(patch &tiles, const device_block &block, int row, int column, visitor visit)
{
#pragma unroll
	for (int i = 0; i < PATCH_ROWS; i++) {
#pragma unroll
		for (int j = 0; j < PATCH_COLUMNS; j++) {
			int end = block.lower ? row + i + 1 : block.columns;
			if (row + i < block.rows && column + j < end) {
				visit(tiles[i][j], row + i, column + j);
			}
		}
	}
}

/* Turns minus a patch into its quotient by the factor's triangle at `column`. */
INLINED void divide_patch(patch &sum, const device_block &factor, int column)
{
#pragma unroll
	for (int j = 0; j < PATCH_COLUMNS; j++) {
		const device_tile *tiles = tile_row(factor, column + j) + column;
#pragma unroll
		for (int k = 0; k <= j && column + j < factor.rows; k++) {
			fragment b = load(tiles + k);
#pragma unroll
			for (int i = 0; i < PATCH_ROWS; i++) {
				fragment a = k < j ? sum[i][k] : -1 * sum[i][j];
				sum[i][j] = k < j ? sum[i][j] : fragment{};
				add_product(sum[i][j], a, b);
			}
		}
	}
}

/* block = block L^-H, for the two sides and for an identity (y) of each step (z). Rows are
 * independent, and a lane reads back only what it wrote itself. */
static __global__ void __launch_bounds__(DIVIDE_WARPS *WARP, 2)
	divide_sides(device_level level, const int *failed)
{
	const device_step &step = level.steps[blockIdx.z];
	bool inverting = blockIdx.y == 2;
	const device_block factor = step.pivot;
	const device_block block = inverting ? step.inverse : step.sides[blockIdx.y];
	int row = PATCH_ROWS * warp_index();
	if (row >= block.rows || *failed) {
		return;
	}
	int first = inverting ? row - row % PATCH_COLUMNS : 0;
	for (int column = first; column < block.columns; column += PATCH_COLUMNS) {
		patch sum = {};
		each_tile(sum, block, row, column, [&](fragment &tile, int i, int j) {
			tile = inverting ? -double(i == j) * identity()
					 : -1 * load(tile_row(block, i) + j);
		});
		add_products(sum, block, row, factor, column, first, column);
		divide_patch(sum, factor, column);
		each_tile(sum, block, row, column, [&](fragment &tile, int i, int j) {
			store(tile_row(block, i) + j, tile);
		});
	}
}

/* Of the two steps that share a node, the outer one updates it for both, so nothing is locked. */
INLINED bool updates_side(const device_level &level, int step, int side)
{
	return side == 0 || !level.chained || step == level.count - 1;
}

INLINED bool speaks_for_neighbour(const device_level &level, int step, int side)
{
	return side == 0 && level.chained && step > 0;
}

/* Updates the two sides' diagonal blocks and the bridge (y) of each step (z). */
static __global__ void __launch_bounds__(UPDATE_WARPS *WARP, 1)
	update_onward(device_level level, const int *failed)
{
	const device_step *step = &level.steps[blockIdx.z];
	int side = blockIdx.y, warp = threadIdx.x / WARP;
	bool bridging = side == 2;
	const device_block result = bridging ? step->bridge : step->onward[side];
	int squares = (level.side_size + SQUARE - 1) / SQUARE, stack = SQUARE / PATCH_ROWS;
	int row = SQUARE * (blockIdx.x / squares) + PATCH_ROWS * (warp % stack);
	int column = SQUARE * (blockIdx.x % squares) + PATCH_COLUMNS * (warp / stack);
	if (row >= result.rows || column >= (result.lower ? row + PATCH_ROWS : result.columns) ||
	    !(bridging || updates_side(level, blockIdx.z, side)) || *failed) {
		return;
	}
	patch sum = {};
	if (!bridging || level.bridges_exist) {
		each_tile(sum, result, row, column, [&](fragment &tile, int i, int j) {
			tile = -1 * load(tile_row(result, i) + j);
		});
	}
	const device_block *left = &step->sides[bridging ? step->bridge_rows : side];
	const device_block *right = bridging ? &step->sides[1 - step->bridge_rows] : left;
	for (int terms = 1 + speaks_for_neighbour(level, blockIdx.z, side); terms > 0; terms--) {
		add_products(sum, *left, row, *right, column, 0, left->columns);
		left = right = terms > 1 ? &step[-1].sides[1] : nullptr;
	}
	each_tile(sum, result, row, column,
		  [&](fragment &tile, int i, int j) { store(tile_row(result, i) + j, -1 * tile); });
}

#endif
