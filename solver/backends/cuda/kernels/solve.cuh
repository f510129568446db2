/* One level of a solve. The factors are inverted, so all of it is products with a vector: a warp
 * makes one strip (x) for one step (y). */
#ifndef SOLVER_BACKENDS_CUDA_KERNELS_SOLVE_CUH
#define SOLVER_BACKENDS_CUDA_KERNELS_SOLVE_CUH

#include "solver/backends/cuda/kernels/eliminate.cuh"

constexpr int SOLVE_WARPS = 4;

/* The bounds let the compiler spend registers on a whole batch. */
#define SOLVE_KERNEL static __global__ void __launch_bounds__(SOLVE_WARPS *WARP, 3)

/* Calls use(tile, k) for tiles[k * stride], with k from `first` to below `end`. The upper levels
 * have too few warps to hide the memory's latency, so each warp asks for many tiles at once. */
template <typename user>
INLINED void each_in_line(const device_tile *tiles, int stride, int first, int end, user use)
{
	constexpr int BATCH = 8;
	for (int start = first; start < end; start += BATCH) {
		fragment batch[BATCH];
#pragma unroll
		for (int i = 0; i < BATCH; i++) {
			batch[i] =
				start + i < end ? load(tiles + (start + i) * stride) : fragment{};
		}
#pragma unroll
		for (int i = 0; i < BATCH; i++) {
			use(batch[i], min(start + i, end - 1));
		}
	}
}

/* A lane's share of block x in one row of tiles, from the column `first` on. */
INLINED number row_product(const device_block &block, int row, int first, const device_strip *x)
{
	number sum = {};
	each_in_line(tile_row(block, row), 1, first, block.columns,
		     [&](const fragment &tile, int k) {
			     sum = sum + tile.even * vector_get(x + k, lane_column()) +
				   tile.odd * vector_get(x + k, lane_column() + 1);
		     });
	return sum;
}

/* Adds a lane's share of block^H x in one column of tiles, from the rows below `end`. */
INLINED void add_column_product(fragment &sum, const device_block &block, int column, int end,
				const device_strip *x)
{
	each_in_line(tile_row(block, 0) + column, block.columns, 0, end,
		     [&](const fragment &tile, int k) {
			     number factor = vector_get(x + k, lane_row());
			     sum = {sum.even + conjugate(tile.even) * factor,
				    sum.odd + conjugate(tile.odd) * factor};
		     });
}

/* Sums the lanes' shares into a strip: in place of it, or taken from it. */
INLINED void finish_row(device_strip *strip, number share, bool subtract)
{
	number sum = sum_lanes(share, 1, 4);
	if (lane_column() == 0) {
		vector_set(strip, lane_row(), subtract ? vector_get(strip, lane_row()) - sum : sum);
	}
}

INLINED void finish_column(device_strip *strip, const fragment &share, bool subtract)
{
	number even = sum_lanes(share.even, 4, WARP), odd = sum_lanes(share.odd, 4, WARP);
	if (lane_row() < 2) {
		int index = lane_column() + lane_row();
		number sum = lane_row() ? odd : even;
		vector_set(strip, index, subtract ? vector_get(strip, index) - sum : sum);
	}
}

/* z = L^-1 x */
SOLVE_KERNEL forward_pivots(device_level level, const device_strip *x, device_strip *z)
{
	const device_step &step = level.steps[blockIdx.y];
	int strip = warp_index();
	if (strip < step.inverse.rows) {
		fragment sum = {};
		add_column_product(sum, step.inverse, strip, strip + 1, x + step.at);
		finish_column(z + step.at + strip, sum, false);
	}
}

/* x -= side z, for each side (the grid's z). */
SOLVE_KERNEL forward_sides(device_level level, device_strip *x, const device_strip *z)
{
	const device_step *step = &level.steps[blockIdx.y];
	int strip = warp_index(), side = blockIdx.z;
	if (strip < step->sides[side].rows && updates_side(level, blockIdx.y, side)) {
		number sum = row_product(step->sides[side], strip, 0, z + step->at);
		if (speaks_for_neighbour(level, blockIdx.y, side)) {
			sum = sum + row_product(step[-1].sides[1], strip, 0, z + step[-1].at);
		}
		finish_row(x + step->side_at[side] + strip, sum, true);
	}
}

/* z -= side^H x */
SOLVE_KERNEL backward_sides(device_level level, const device_strip *x, device_strip *z)
{
	const device_step &step = level.steps[blockIdx.y];
	int strip = warp_index();
	if (strip < step.pivot.rows) {
		fragment sum = {};
		for (int side = 0; side < 2; side++) {
			add_column_product(sum, step.sides[side], strip, step.sides[side].rows,
					   x + step.side_at[side]);
		}
		finish_column(z + step.at + strip, sum, true);
	}
}

/* x = L^-H z */
SOLVE_KERNEL backward_pivots(device_level level, device_strip *x, const device_strip *z)
{
	const device_step &step = level.steps[blockIdx.y];
	int strip = warp_index();
	if (strip < step.inverse.rows) {
		finish_row(x + step.at + strip,
			   row_product(step.inverse, strip, strip, z + step.at), false);
	}
}

#endif
