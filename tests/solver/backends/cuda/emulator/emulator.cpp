/* Each thread of a block is a fibre. The lanes of a warp take turns up to each exchange, and the
 * warps take turns up to each barrier. */
#include <cuda_runtime.h>

#include <mutex>
#include <ucontext.h>

dim3 threadIdx, blockIdx, blockDim;

struct emulated_stream {
	long launches, fails_at;
};

namespace
{
constexpr unsigned WARP = 32, THREADS_MAX = 320, OPERANDS = 6;
constexpr size_t STACK_BYTES = 32 << 10, DEVICE_BYTES = 128 << 20;

enum class state { running, at_barrier, done };

/* swapcontext() makes a system call, so it only starts a fibre. */
using resumption = void *[5];

struct fibre {
	resumption resume;
	bool started;
	state now;
	unsigned exchanges;
	alignas(64) char stack[STACK_BYTES];
};

fibre fibres[THREADS_MAX];
resumption scheduler;
const std::function<void()> *kernel;
bool votes, barrier_result;
double operands[2][WARP][OPERANDS]; /* two exchanges, since a lane runs ahead by one at most */
std::mutex one_grid;

__attribute__((noinline)) void jump(resumption to)
{
	__builtin_longjmp(to, 1);
}

__attribute__((noinline)) void pass(resumption from, resumption to)
{
	if (!__builtin_setjmp(from)) {
		jump(to);
	}
}

void pause_as(state next)
{
	fibres[threadIdx.x].now = next;
	pass(fibres[threadIdx.x].resume, scheduler);
}

void serve()
{
	for (;;) {
		(*kernel)();
		pause_as(state::done);
	}
}

__attribute__((noinline)) void start(fibre &thread)
{
	static ucontext_t context;
	getcontext(&context);
	context.uc_stack = {.ss_sp = thread.stack, .ss_flags = 0, .ss_size = STACK_BYTES};
	makecontext(&context, serve, 0);
	thread.started = true;
	if (!__builtin_setjmp(scheduler)) {
		setcontext(&context);
	}
}

/* Returns whether any of its lanes waits at a barrier. */
bool run_warp(unsigned first)
{
	bool waiting = false;
	for (bool running = true; running;) {
		running = false;
		for (threadIdx.x = first; threadIdx.x < min(first + WARP, blockDim.x);
		     threadIdx.x++) {
			fibre &thread = fibres[threadIdx.x];
			if (thread.now == state::running) {
				thread.started ? pass(scheduler, thread.resume) : start(thread);
			}
			running |= thread.now == state::running;
			waiting |= thread.now == state::at_barrier;
		}
	}
	return waiting;
}

void run_block()
{
	for (unsigned t = 0; t < blockDim.x; t++) {
		fibres[t].now = state::running;
		fibres[t].exchanges = 0;
	}
	for (bool waiting = true; waiting;) {
		waiting = votes = false;
		for (unsigned first = 0; first < blockDim.x; first += WARP) {
			waiting |= run_warp(first);
		}
		barrier_result = votes;
		for (unsigned t = 0; t < blockDim.x; t++) {
			fibres[t].now = fibres[t].now == state::done ? state::done : state::running;
		}
	}
}

/* Returns what every lane of the warp has offered. */
auto exchange(std::initializer_list<double> offered)
{
	auto *all = operands[fibres[threadIdx.x].exchanges++ % 2];
	std::copy(offered.begin(), offered.end(), all[threadIdx.x % WARP]);
	pause_as(state::running);
	return all;
}

long setting(const char *name, long otherwise)
{
	const char *text = getenv(name);
	return text ? atol(text) : otherwise;
}
} // namespace

double __shfl_sync(unsigned, double value, int source)
{
	return exchange({value})[source][0];
}

bool __syncthreads_or(bool vote)
{
	votes |= vote;
	pause_as(state::at_barrier);
	return barrier_result;
}

/* Lane 4 g + t holds a[g + 8 i][t + 4 j] at i + 2 j, b[t + 4 j][g] at j, and sum[g + 8 i][2 t + j]
 * at 2 i + j. */
void multiply_16x8x8(double (&sum)[4], const double (&a)[4], const double (&b)[2])
{
	auto *all = exchange({a[0], a[1], a[2], a[3], b[0], b[1]});
	unsigned row = threadIdx.x % WARP / 4, column = 2 * (threadIdx.x % 4);
	for (unsigned at = 0; at < 4; at++) {
		for (unsigned k = 0; k < 8; k++) {
			sum[at] += all[4 * row + k % 4][at / 2 + 2 * (k / 4)] *
				   all[4 * (column + at % 2) + k % 4][4 + k / 4];
		}
	}
}

/* As on a real device, a launch that fails is only reported by a later call. */
cudaError_t emulate_grid(const cudaLaunchConfig_t &configuration, const std::function<void()> &body)
{
	configuration.stream->launches++;
	if (cudaStreamQuery(configuration.stream) != cudaSuccess) {
		return cudaSuccess;
	}
	std::lock_guard<std::mutex> lock(one_grid);
	kernel = &body;
	blockDim = configuration.blockDim;
	for (blockIdx.z = 0; blockIdx.z < configuration.gridDim.z; blockIdx.z++) {
		for (blockIdx.y = 0; blockIdx.y < configuration.gridDim.y; blockIdx.y++) {
			for (blockIdx.x = 0; blockIdx.x < configuration.gridDim.x; blockIdx.x++) {
				run_block();
			}
		}
	}
	return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, int)
{
	*stream = new emulated_stream{0, setting("EMULATED_GPU_FAILS_AT", 1L << 60)};
	return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
	delete stream;
	return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
	return stream->launches >= stream->fails_at ? cudaErrorLaunchFailure : cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
	return cudaStreamQuery(stream);
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *installed)
{
	*available = *installed = setting("EMULATED_GPU_BYTES", DEVICE_BYTES);
	return cudaSuccess;
}

/* Filled with NaN, so that reading what was never written shows. */
cudaError_t cudaMalloc(void **memory, size_t bytes)
{
	*memory = memset(aligned_alloc(256, (bytes + 255) / 256 * 256), 0xff, bytes);
	return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
	free(memory);
	return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind, cudaStream_t)
{
	memcpy(to, from, bytes);
	return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t)
{
	memset(memory, value, bytes);
	return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t)
{
	return "emulated launch failure";
}
