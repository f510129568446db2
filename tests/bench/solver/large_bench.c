/* The paper's matrix and others of its kind: time, memory and the share of the machine's peak. Each
 * size runs in a process of its own, and the first solve there is the cold one.
 *
 * `large_bench avx2` times the paper's size alone, with those kernels. Set
 * OPENBLAS_CORETYPE=Haswell to hold the yardstick to them too. */
#include "solver/blocks/kernels.h"
#include "solver/support/clock.h"
#include "tests/support/solving.h"
#include "tests/support/yardstick.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A yardstick's work, which OpenBLAS does at about one core's peak. */
static const double YARDSTICK_FLOPS = 1024 * 8.0 * 128 * 128 * 128;

static int first_rank;

// NOLINTBEGIN(bugprone-reserved-identifier)
const struct kernels *__real_kernels_supported(int rank);

const struct kernels *__wrap_kernels_supported(int rank)
{
	return __real_kernels_supported(first_rank + rank);
}
// NOLINTEND(bugprone-reserved-identifier)

static void choose_kernels(const char *name)
{
	while (strcmp(__wrap_kernels_supported(0)->name, name) != 0) {
		if (!__wrap_kernels_supported(1)) {
			errx(1, "this processor has no %s kernels", name);
		}
		first_rank++;
	}
}

static void time_size(struct margin_options options, double yardstick_ms)
{
	static struct margin_verdict verdict;
	struct geqdsk file = solving_read(solving_usual_path());
	int64_t start = clock_mono_ns();
	struct margin_solver *solver = solving_create(options);
	double start_up_ms = 1e-6 * (double)(clock_mono_ns() - start);
	struct solving_time cold = solving_time(solver, &file.snapshot, 1, &verdict);
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);

	/* Block Cholesky alone, in the usual count; its stage includes the assembly too. */
	double size = options.harmonics, flops = options.elements * 8 * size * size * size * 7 / 6;
	int threads = margin_solver_facts(solver).threads;
	double peak = threads * YARDSTICK_FLOPS / yardstick_ms;
	const double *ms = cold.stages.ms;
	printf("%6d %5d %7d %-7s %8.0f %7.0f %6.0f %6.0f %7.0f %10.2f %7.0f %7.0f%% %9.5f\n",
	       options.elements, options.harmonics, threads,
	       options.preconditioner ? "cyclic" : "lu", start_up_ms, ms[MARGIN_STAGE_DENSITY],
	       ms[MARGIN_STAGE_FACTOR], ms[MARGIN_STAGE_EIGEN], cold.ms, cold.ms / yardstick_ms,
	       (double)usage.ru_maxrss / 1024, 100 * flops / ms[MARGIN_STAGE_FACTOR] / peak,
	       verdict.modes[0].lambda);
	exit(verdict.verdict != MARGIN_STABLE);
}

static bool run(int elements, int harmonics, int threads, enum margin_preconditioner preconditioner,
		double yardstick_ms)
{
	fflush(stdout);
	pid_t child = fork();
	if (child == 0) {
		time_size((struct margin_options){.n_count = 1,
						  .n = {1},
						  .elements = elements,
						  .order = 1,
						  .harmonics = harmonics,
						  .threads = threads,
						  .preconditioner = preconditioner},
			  yardstick_ms);
	}
	int status = 1;
	return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv)
{
	double yardstick_ms = 1e3 * yardstick_seconds();
	printf("One yardstick is %.0f ms; %s, n = 1, order 1.\n", yardstick_ms,
	       solving_usual_path());
	puts("blocks  size threads method  start-up density factor     CG      ms yardsticks     "
	     "MiB  of peak    lambda");
	if (argc > 1) {
		choose_kernels(argv[1]);
		return !run(1024, 128, 0, MARGIN_PRECONDITIONER_LU, yardstick_ms);
	}
	bool good = run(1024, 128, 0, MARGIN_PRECONDITIONER_CYCLIC, yardstick_ms);
	good &= run(1024, 100, 0, MARGIN_PRECONDITIONER_LU, yardstick_ms);
	for (int threads = 1; threads < sysconf(_SC_NPROCESSORS_ONLN); threads *= 2) {
		good &= run(1024, 128, threads, MARGIN_PRECONDITIONER_LU, yardstick_ms);
	}
	const int blocks[] = {1024, 2048, 5120, 10240};
	for (int i = 0; i < 4; i++) {
		good &= run(blocks[i], 128, 0, MARGIN_PRECONDITIONER_LU, yardstick_ms);
	}
	return !good;
}
