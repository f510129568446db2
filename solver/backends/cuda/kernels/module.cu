/* The loadable module: all that touches CUDA's runtime, which is linked into it. */
#include "solver/backends/cuda/kernels/assemble.cuh"
#include "solver/backends/cuda/kernels/multiply.cuh"
#include "solver/backends/cuda/kernels/solve.cuh"
#include "solver/backends/cuda/kernels/vectors.cuh"

#include <stdlib.h>

struct device {
	cudaError_t error;
	cudaStream_t stream;
	void *memory;
};

static decltype(&assemble_elements<1>) const ASSEMBLERS[DEVICE_ORDER_MAX] = {
	assemble_elements<1>, assemble_elements<2>, assemble_elements<3>,
	assemble_elements<4>, assemble_elements<5>, assemble_elements<6>};

/* Calls the runtime unless an earlier call has failed. */
#define ATTEMPT(device, call) ((device)->error = (device)->error ? (device)->error : (call))

static unsigned groups(int count, int size)
{
	return (count + size - 1) / size;
}

template <typename... parameters, typename... arguments>
static void launch(struct device *device, void (*kernel)(parameters...), dim3 grid, int threads,
		   const arguments &...values)
{
	if (grid.x > 0 && grid.y > 0 && grid.z > 0) {
		cudaLaunchConfig_t configuration = {};
		configuration.gridDim = grid;
		configuration.blockDim = dim3(threads);
		configuration.stream = device->stream;
		ATTEMPT(device, cudaLaunchKernelEx(&configuration, kernel, values...));
	}
}

/* The driver would otherwise load each kernel in the middle of the first solve. */
template <typename... kernels> static void preload(struct device *device, kernels... each)
{
	cudaFuncAttributes attributes;
	(ATTEMPT(device, cudaFuncGetAttributes(&attributes, each)), ...);
}

static struct device *open_device(size_t bytes, char **memory, size_t *taken)
{
	auto *device = static_cast<struct device *>(calloc(1, sizeof(struct device)));
	if (!device) {
		return nullptr;
	}
	ATTEMPT(device, cudaStreamCreateWithFlags(&device->stream, cudaStreamNonBlocking));
	preload(device, couple_stations, assemble_edge, cut_bridges, weigh_elements,
		multiply_elements, multiply_edge, factor_pivots, divide_sides, update_onward,
		forward_pivots, forward_sides, backward_sides, backward_pivots, combine_vectors,
		dot_vectors);
	for (auto assembler : ASSEMBLERS) {
		preload(device, assembler);
	}
	size_t available = 0, installed = 0;
	ATTEMPT(device, cudaMemGetInfo(&available, &installed));
	*taken = bytes < available / 8 * 7 ? bytes : available / 8 * 7;
	ATTEMPT(device, cudaMalloc(&device->memory, *taken));
	*memory = static_cast<char *>(device->memory);
	return device;
}

static void close_device(struct device *device)
{
	if (device->memory) {
		cudaFree(device->memory);
	}
	if (device->stream) {
		cudaStreamDestroy(device->stream);
	}
	free(device);
}

static const char *error(const struct device *device)
{
	return device->error ? cudaGetErrorString(device->error) : nullptr;
}

static bool busy(struct device *device)
{
	ATTEMPT(device, cudaStreamQuery(device->stream));
	bool working = device->error == cudaErrorNotReady;
	device->error = working ? cudaSuccess : device->error;
	return working;
}

static void upload(struct device *device, void *to, const void *from, size_t bytes)
{
	ATTEMPT(device, cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, device->stream));
}

static void download(struct device *device, void *to, const void *from, size_t bytes)
{
	ATTEMPT(device, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, device->stream));
	ATTEMPT(device, cudaStreamSynchronize(device->stream));
}

static void copy(struct device *device, void *to, const void *from, size_t bytes)
{
	ATTEMPT(device, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, device->stream));
}

static void clear(struct device *device, void *memory, size_t bytes)
{
	ATTEMPT(device, cudaMemsetAsync(memory, 0, bytes, device->stream));
}

static void couple(struct device *device, const device_energy *energy)
{
	dim3 grid(groups(energy->widest * energy->widest, TILES_AT_ONCE),
		  energy->station_steps.count);
	launch(device, couple_stations, grid, ASSEMBLE_THREADS, *energy);
}

static int elements_of_colour(const device_energy *energy, int colour)
{
	return (energy->element_count + 1 - colour) / 2;
}

static void assemble(struct device *device, const device_energy *energy, double shift)
{
	int widest = energy->widest;
	for (int colour = 0; colour < 2; colour++) {
		dim3 grid(widest * (widest + 1) / 2,
			  groups(elements_of_colour(energy, colour), TILES_AT_ONCE));
		launch(device, ASSEMBLERS[energy->order - 1], grid, ASSEMBLE_THREADS, *energy,
		       shift, colour);
	}
	launch(device, assemble_edge, dim3(groups(widest * widest, TILES_AT_ONCE)),
	       ASSEMBLE_THREADS, *energy);
}

static void cut(struct device *device, const device_energy *energy, int cut_every)
{
	launch(device, cut_bridges, dim3(energy->element_count / cut_every), ASSEMBLE_THREADS,
	       *energy, cut_every);
}

static void multiply(struct device *device, const device_energy *energy, double shift,
		     const device_strip *x, device_strip *y)
{
	for (int colour = 0; colour < 2; colour++) {
		launch(device, multiply_elements, dim3(elements_of_colour(energy, colour)),
		       TILE * energy->widest, *energy, shift, colour, x, y);
	}
	launch(device, multiply_edge, dim3(1), TILE * energy->widest, *energy, x, y);
}

static void weigh(struct device *device, const device_energy *energy, const device_strip *x,
		  device_strip *y)
{
	for (int colour = 0; colour < 2; colour++) {
		launch(device, weigh_elements, dim3(elements_of_colour(energy, colour)),
		       TILE * energy->widest, *energy, colour, x, y);
	}
}

static void eliminate(struct device *device, const device_level *level, int *failed)
{
	int rows = max(level->pivot_size, level->side_size);
	unsigned squares = groups(level->side_size, SQUARE);
	launch(device, factor_pivots, dim3(level->count), FACTOR_WARPS * WARP, *level, failed);
	launch(device, divide_sides, dim3(groups(rows, PATCH_ROWS * DIVIDE_WARPS), 3, level->count),
	       DIVIDE_WARPS * WARP, *level, failed);
	launch(device, update_onward, dim3(squares * squares, 3, level->count), UPDATE_WARPS * WARP,
	       *level, failed);
}

static void forward(struct device *device, const device_level *level, device_strip *x,
		    device_strip *z)
{
	launch(device, forward_pivots, dim3(groups(level->pivot_size, SOLVE_WARPS), level->count),
	       SOLVE_WARPS * WARP, *level, x, z);
	launch(device, forward_sides, dim3(groups(level->side_size, SOLVE_WARPS), level->count, 2),
	       SOLVE_WARPS * WARP, *level, x, z);
}

static void backward(struct device *device, const device_level *level, device_strip *x,
		     device_strip *z)
{
	dim3 grid(groups(level->pivot_size, SOLVE_WARPS), level->count);
	launch(device, backward_sides, grid, SOLVE_WARPS * WARP, *level, x, z);
	launch(device, backward_pivots, grid, SOLVE_WARPS * WARP, *level, x, z);
}

static void combine(struct device *device, const device_sums *sums)
{
	launch(device, combine_vectors, dim3(groups(TILE * sums->length, VECTOR_THREADS)),
	       VECTOR_THREADS, *sums);
}

static void dot(struct device *device, const device_dots *dots)
{
	launch(device, dot_vectors, dim3(DEVICE_DOT_CHUNKS, dots->count), VECTOR_THREADS, *dots);
}

extern "C" __attribute__((visibility("default"))) const device_methods DEVICE_METHODS = {
	.open = open_device,
	.close = close_device,
	.error = error,
	.busy = busy,
	.upload = upload,
	.download = download,
	.copy = copy,
	.clear = clear,
	.couple = couple,
	.assemble = assemble,
	.cut = cut,
	.multiply = multiply,
	.weigh = weigh,
	.eliminate = eliminate,
	.forward = forward,
	.backward = backward,
	.combine = combine,
	.dot = dot,
};
