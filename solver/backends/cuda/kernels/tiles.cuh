/* Complex numbers, and tiles as a warp holds them for the tensor cores. */
#ifndef SOLVER_BACKENDS_CUDA_KERNELS_TILES_CUH
#define SOLVER_BACKENDS_CUDA_KERNELS_TILES_CUH

#include "solver/backends/cuda/device.h"

#include <cuda_runtime.h>

#define INLINED static __device__ __forceinline__

using number = device_complex;

constexpr int TILE = DEVICE_TILE, WARP = 32;
constexpr unsigned ALL_LANES = ~0U;

INLINED number operator+(number a, number b)
{
	return {a.re + b.re, a.im + b.im};
}

INLINED number operator-(number a, number b)
{
	return {a.re - b.re, a.im - b.im};
}

INLINED number operator*(double a, number b)
{
	return {a * b.re, a * b.im};
}

INLINED number operator*(number a, number b)
{
	return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

INLINED number conjugate(number a)
{
	return {a.re, -a.im};
}

INLINED int lane()
{
	return threadIdx.x % WARP;
}

/* Among all the warps along the grid's x. */
INLINED int warp_index()
{
	return (blockIdx.x * blockDim.x + threadIdx.x) / WARP;
}

INLINED number from_lane(number value, int source)
{
	return {__shfl_sync(ALL_LANES, value.re, source), __shfl_sync(ALL_LANES, value.im, source)};
}

/* The sum over the lanes whose indices differ only in the bits from `first` to below `end`. */
INLINED number sum_lanes(number value, int first, int end)
{
	for (int bit = first; bit < end; bit *= 2) {
		value = value + from_lane(value, lane() ^ bit);
	}
	return value;
}

INLINED number vector_get(const device_strip *strips, int index)
{
	return {strips[index / TILE].re[index % TILE], strips[index / TILE].im[index % TILE]};
}

INLINED void vector_set(device_strip *strips, int index, number value)
{
	strips[index / TILE].re[index % TILE] = value.re;
	strips[index / TILE].im[index % TILE] = value.im;
}

INLINED void vector_add(device_strip *strips, int index, number value)
{
	vector_set(strips, index, vector_get(strips, index) + value);
}

INLINED device_tile *tile_row(const device_block &block, int row)
{
#ifdef __CUDACC__
	__builtin_assume(__isGlobal(block.tiles));
#endif
	return block.tiles + (block.lower ? row * (row + 1) / 2 : row * block.columns);
}

/* These two count entries. */
INLINED number &entry(const device_block &block, unsigned row, unsigned column)
{
	return tile_row(block, row / TILE)[column / TILE]
		.entries[DEVICE_TILE_INDEX(row % TILE, column % TILE)];
}

INLINED number hermitian_entry(const device_block &block, unsigned row, unsigned column)
{
	return row / TILE >= column / TILE ? entry(block, row, column)
					   : conjugate(entry(block, column, row));
}

/* A lane's share of a tile: lane_row(), in the columns lane_column() and the next. The tensor cores
 * take both factors and the sum in this form, so a result can be a factor straight away. */
struct fragment {
	number even, odd;
};

INLINED int lane_row()
{
	return lane() / 4;
}

INLINED int lane_column()
{
	return 2 * (lane() % 4);
}

INLINED fragment load(const device_tile *tile)
{
	return {tile->entries[lane()], tile->entries[WARP + lane()]};
}

INLINED void store(device_tile *tile, const fragment &value)
{
	tile->entries[lane()] = value.even;
	tile->entries[WARP + lane()] = value.odd;
}

INLINED fragment operator*(double factor, const fragment &value)
{
	return {factor * value.even, factor * value.odd};
}

INLINED fragment identity()
{
	return {{double(lane_row() == lane_column()), 0},
		{double(lane_row() == lane_column() + 1), 0}};
}

#ifdef __CUDACC__
/* sum += a b, with the operands of PTX's mma.m16n8k8 in double precision. */
INLINED void multiply_16x8x8(double (&sum)[4], const double (&a)[4], const double (&b)[2])
{
	asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
	    "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
	    : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
	    : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
}
#endif

/* sum += left right^H over the even or the odd columns alone. As a real product, left is the matrix
 * (re, im; im, -re) and right is (re, im), which is how it lies in memory. */
INLINED void add_half_product(fragment &sum, number left, number right)
{
	double stacked[4] = {sum.even.re, sum.odd.re, sum.even.im, sum.odd.im};
	multiply_16x8x8(stacked, {left.re, left.im, left.im, -left.re}, {right.re, right.im});
	sum = {{stacked[0], stacked[2]}, {stacked[1], stacked[3]}};
}

INLINED void add_product(fragment &sum, const fragment &left, const fragment &right)
{
	add_half_product(sum, left.even, right.even);
	add_half_product(sum, left.odd, right.odd);
}

#endif
