/* Order against size: the fewest elements of each order from which the margin stays within a
 * tolerance, and the time of that matrix alone. */
#include "tests/support/solving.h"

#include <math.h>

enum { HARMONICS = 32 };
static const double TOLERANCES[] = {0.005, 0.001};

static struct margin_verdict verdict;

static double matrix_ms(const struct margin_snapshot *snapshot, struct margin_options options)
{
	struct margin_solver *solver = solving_create(options);
	struct margin_timing time = solving_time(solver, snapshot, 9, &verdict).stages;
	margin_solver_destroy(solver);
	return time.ms[MARGIN_STAGE_DENSITY] + time.ms[MARGIN_STAGE_FACTOR] +
	       time.ms[MARGIN_STAGE_EIGEN];
}

int main(void)
{
	struct geqdsk file = solving_read(solving_usual_path());
	struct margin_options options = {.n_count = 1, .n = {1}};
	double guide_ms = matrix_ms(&file.snapshot, options);
	options.harmonics = HARMONICS;
	options.order = 4;
	options.elements = 400;
	double truth = solving_once(&file.snapshot, options)->modes[0].margin;
	printf("%s, n = 1, %d harmonics\ntolerance order elements     ms\n", solving_usual_path(),
	       HARMONICS);
	for (int t = 0; t < 2; t++) {
		for (options.order = 1; options.order <= MARGIN_ORDER_MAX; options.order++) {
			int enough = 2400 / (options.order * options.order);
			for (options.elements = enough; options.elements >= 4;
			     options.elements = options.elements * 7 / 8) {
				if (!(fabs(solving_once(&file.snapshot, options)->modes[0].margin -
					   truth) < TOLERANCES[t])) {
					break;
				}
				enough = options.elements;
			}
			options.elements = enough;
			printf("%9.3f %5d %8d %6.2f\n", TOLERANCES[t], options.order, enough,
			       matrix_ms(&file.snapshot, options) - guide_ms);
		}
	}
	geqdsk_free(&file);
	return 0;
}
