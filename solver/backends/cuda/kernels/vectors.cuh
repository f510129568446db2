/* The sums and products of the CG iteration. */
#ifndef SOLVER_BACKENDS_CUDA_KERNELS_VECTORS_CUH
#define SOLVER_BACKENDS_CUDA_KERNELS_VECTORS_CUH

#include "solver/backends/cuda/kernels/tiles.cuh"

constexpr int VECTOR_THREADS = 256;

static __global__ void combine_vectors(const __grid_constant__ device_sums work)
{
	int index = blockIdx.x * blockDim.x + threadIdx.x;
	for (int s = 0; s < work.count && index < TILE * work.length; s++) {
		const device_sum &sum = work.sums[s];
		number total = {};
		for (int t = 0; t < sum.count; t++) {
			total = total + sum.factors[t] * vector_get(sum.terms[t], index);
		}
		vector_set(sum.to, index, total);
	}
}

/* One chunk (x) of one pair (y). The order of the sums is fixed, so results repeat exactly. */
static __global__ void dot_vectors(const __grid_constant__ device_dots work)
{
	__shared__ number of_warp[VECTOR_THREADS / WARP];
	const device_strip *left = work.left[blockIdx.y], *right = work.right[blockIdx.y];
	number sum = {};
#pragma unroll 4
	for (int index = blockIdx.x * VECTOR_THREADS + threadIdx.x; index < TILE * work.length;
	     index += DEVICE_DOT_CHUNKS * VECTOR_THREADS) {
		sum = sum + conjugate(vector_get(left, index)) * vector_get(right, index);
	}
	sum = sum_lanes(sum, 1, WARP);
	if (lane() == 0) {
		of_warp[threadIdx.x / WARP] = sum;
	}
	__syncthreads();
	if (threadIdx.x == 0) {
		for (int warp = 1; warp < VECTOR_THREADS / WARP; warp++) {
			sum = sum + of_warp[warp];
		}
		work.partials[DEVICE_DOT_CHUNKS * blockIdx.y + blockIdx.x] = sum;
	}
}

#endif
