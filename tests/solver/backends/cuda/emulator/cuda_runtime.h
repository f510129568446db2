/* Enough of CUDA for g++ to compile the kernels and run them on the CPU, one thread at a time. It
 * checks their logic where there is no GPU, and says nothing of races or speed. */
#ifndef TESTS_SOLVER_BACKENDS_CUDA_EMULATOR_CUDA_RUNTIME_H
#define TESTS_SOLVER_BACKENDS_CUDA_EMULATOR_CUDA_RUNTIME_H

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <functional>

#define __device__
#define __global__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static

using std::isfinite, std::max, std::min;

struct dim3 {
	unsigned x, y, z;
	constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
	    : x(width), y(height), z(depth)
	{
	}
};
extern dim3 threadIdx, blockIdx, blockDim;

double __shfl_sync(unsigned lanes, double value, int source);
bool __syncthreads_or(bool vote);
void multiply_16x8x8(double (&sum)[4], const double (&a)[4], const double (&b)[2]);

inline void __syncthreads()
{
	__syncthreads_or(false);
}

inline void atomicOr(int *flags, int more)
{
	*flags |= more;
}

inline double rsqrt(double x)
{
	return 1 / std::sqrt(x);
}

enum cudaError_t { cudaSuccess, cudaErrorNotReady, cudaErrorLaunchFailure };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum { cudaStreamNonBlocking };
using cudaStream_t = struct emulated_stream *;
struct cudaFuncAttributes {
};
struct cudaLaunchConfig_t {
	dim3 gridDim, blockDim;
	cudaStream_t stream;
};

/* A stream fails from its Nth launch on if EMULATED_GPU_FAILS_AT is N when it is made. The device
 * has EMULATED_GPU_BYTES of memory, if that is set. */
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, int flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamQuery(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaMemGetInfo(size_t *available, size_t *installed);
cudaError_t cudaMalloc(void **memory, size_t bytes);
cudaError_t cudaFree(void *memory);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind, cudaStream_t);
cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t);
const char *cudaGetErrorString(cudaError_t);

cudaError_t emulate_grid(const cudaLaunchConfig_t &configuration,
			 const std::function<void()> &body);

template <typename kernel> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, kernel)
{
	return cudaSuccess;
}

template <typename kernel, typename... arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *configuration, kernel body,
			       const arguments &...values)
{
	return emulate_grid(*configuration, [&] { body(values...); });
}

#endif
