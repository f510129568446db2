/* Order against size: the fewest elements of each order from which the margin stays within a
 * tolerance of its limit, and the time to build and factor that matrix. */
#include "solver/backends/host_pencil.h"
#include "solver/driver/solver.h"
#include "tests/support/solving.h"

#include <err.h>
#include <math.h>

enum { HARMONICS = 32, TOLERANCE_COUNT = 2 };
static const double TOLERANCES[TOLERANCE_COUNT] = {0.005, 0.001};

static double matrix_ms(const struct margin_snapshot *snapshot, struct margin_options options,
			struct arena arena)
{
	static struct margin_verdict verdict;
	struct margin_solver *solver = solving_create(options);
	margin_solve(solver, snapshot, NULL, &verdict);
	struct factoring_request request = {.deadline = &(struct deadline){0}};
	double best = INFINITY;
	for (int attempt = 0; attempt < 20; attempt++) {
		struct arena scratch = arena;
		struct pencil pencil;
		int64_t start = clock_mono_ns();
		struct elements elements = solving_elements(solver, &scratch);
		if (!host_pencil_make(&elements, team_size(solver->team), kernels_supported(0),
				      solver->team, &scratch, &pencil) ||
		    pencil.methods->factor(pencil.self, &request) != FACTOR_DONE) {
			errx(1, "the matrix could not be factored");
		}
		best = fmin(best, 1e-6 * (double)(clock_mono_ns() - start));
	}
	margin_solver_destroy(solver);
	return best;
}

static int fewest_elements(const struct margin_snapshot *snapshot, struct margin_options options,
			   double tolerance)
{
	int enough = options.elements = 2400 / options.order;
	double limit = solving_once(snapshot, options)->modes[0].margin;
	while (enough > 4) {
		options.elements = enough * 7 / 8;
		if (!(fabs(solving_once(snapshot, options)->modes[0].margin - limit) < tolerance)) {
			break;
		}
		enough = options.elements;
	}
	return enough;
}

int main(void)
{
	struct arena arena;
	if (!arena_create(&arena, 1 << 30)) {
		return 1;
	}
	struct geqdsk file = solving_read(solving_usual_path());
	struct margin_options options = {.n_count = 1, .n = {1}, .harmonics = HARMONICS};
	printf("%s, n = 1, %d harmonics\ntolerance order elements     ms\n", solving_usual_path(),
	       HARMONICS);
	for (int t = 0; t < TOLERANCE_COUNT; t++) {
		for (options.order = 1; options.order <= MARGIN_ORDER_MAX; options.order++) {
			options.elements = fewest_elements(&file.snapshot, options, TOLERANCES[t]);
			printf("%9.3f %5d %8d %6.2f\n", TOLERANCES[t], options.order,
			       options.elements, matrix_ms(&file.snapshot, options, arena));
		}
	}
	geqdsk_free(&file);
	arena_destroy(&arena);
	return 0;
}
