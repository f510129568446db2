/* One row of the scaling table: 1,024 blocks of 128, on one process's threads or on mpiexec's
 * ranks. Usage: mpi_bench threads|ranks THREADS_EACH [ELEMENTS HARMONICS] */
#include "solver/cluster.h"
#include "tests/support/solving.h"
#include "tests/support/yardstick.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { TRIES = 7 };

static long peak_mib(void)
{
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss >> 10;
}

static void lead(struct margin_options options)
{
	static struct margin_verdict verdict;
	struct geqdsk file = solving_read(solving_usual_path());
	struct margin_solver *solver = solving_create(options);
	struct solving_time time = solving_time(solver, &file.snapshot, TRIES, &verdict);
	long mib = peak_mib();
	margin_solver_destroy(solver);
	geqdsk_free(&file);
	const double *ms = time.stages.ms;
	double factor = ms[MARGIN_STAGE_DENSITY] + ms[MARGIN_STAGE_FACTOR];
	printf("%2d x %2d threads: %7.1f ms = %.3f yardsticks (build and factor %.1f, CG %.1f, "
	       "rest "
	       "%.1f), %ld MiB, lambda %.9f\n",
	       margin_cluster_size(), options.threads, time.ms,
	       1e-3 * time.ms / yardstick_seconds(), factor, ms[MARGIN_STAGE_EIGEN],
	       time.ms - factor - ms[MARGIN_STAGE_EIGEN], mib, verdict.modes[0].lambda);
	fflush(stdout);
}

int main(int count, char **words)
{
	if (count != 3 && count != 5) {
		errx(2, "usage: mpi_bench threads|ranks THREADS_EACH [ELEMENTS HARMONICS]");
	}
	bool on_ranks = strcmp(words[1], "ranks") == 0;
	struct margin_options options = {
		.n_count = 1,
		.n = {1},
		.elements = count == 5 ? atoi(words[3]) : 1024,
		.order = 1,
		.harmonics = count == 5 ? atoi(words[4]) : 128,
		.threads = atoi(words[2]),
		.backend = on_ranks ? MARGIN_BACKEND_MPI : MARGIN_BACKEND_CPU,
	};
	char why[MARGIN_DETAIL_SIZE];
	int rank = on_ranks ? margin_cluster_join(why) : 0;
	if (rank == 0) {
		lead(options);
	} else if (rank < 0 || !margin_cluster_serve(&options, why)) {
		errx(1, "%s", why);
	} else if (rank == 1 || rank == margin_cluster_size() - 1) {
		printf("    rank %d: %ld MiB\n", rank, peak_mib());
	}
	margin_cluster_leave(0);
	return 0;
}
