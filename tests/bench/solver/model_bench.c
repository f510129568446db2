/* The timing model against the clock, on plasmas and sizes that it was not fitted to. Each
 * prediction comes from one calibration, with nothing learnt from the problem itself. */
#include "solver/plan.h"
#include "tests/support/solving.h"

#include <err.h>
#include <math.h>

static const struct size {
	int n, elements, order, harmonics;
} SIZES[] = {
	{1, 0, 0, 0},	   {2, 0, 0, 0},     {6, 0, 0, 0},     {12, 0, 0, 0},	 {1, 40, 3, 32},
	{1, 130, 1, 24},   {2, 60, 4, 48},   {1, 512, 1, 64},  {3, 100, 3, 96},	 {1, 1024, 1, 100},
	{1, 1024, 1, 128}, {1, 4000, 1, 40}, {2, 200, 2, 160}, {1, 256, 1, 256}, {2, 500, 1, 200},
};

static void compare(const struct margin_snapshot *snapshot, struct size size, int threads,
		    const struct margin_host *host)
{
	static struct margin_verdict verdict;
	struct margin_solver *solver =
		solving_create((struct margin_options){.n_count = 1,
						       .n = {size.n},
						       .elements = size.elements,
						       .order = size.order,
						       .harmonics = size.harmonics,
						       .threads = threads});
	struct margin_plan plan;
	if (!margin_solver_plan(solver, snapshot, host, 0, &plan, &verdict)) {
		errx(1, "%s", verdict.detail);
	}
	struct solving_time time =
		solving_time(solver, snapshot, plan.predicted_ms < 40 ? 15 : 3, &verdict);
	const struct margin_mode *mode = &verdict.modes[0];
	printf("%7d %3d %6d %5d %9d %9.1f %9.1f %+5.0f%% ", host->cores, size.n, mode->blocks,
	       mode->order, mode->block_size, plan.predicted_ms, time.ms,
	       100 * (plan.predicted_ms / time.ms - 1));
	for (int stage = 0; stage < MARGIN_STAGES; stage++) {
		printf(" %+5.0f%%", 100 * (plan.predicted.ms[stage] / time.stages.ms[stage] - 1));
	}
	putchar('\n');
	margin_solver_destroy(solver);
}

int main(void)
{
	struct geqdsk file = solving_read(solving_usual_path());
	printf("threads   n blocks order harmonics predicted  measured  error ");
	for (int stage = 0; stage < MARGIN_STAGES; stage++) {
		printf(" %6.6s", MARGIN_STAGE_NAMES[stage]);
	}
	putchar('\n');
	for (int threads = 0; threads <= 1; threads++) {
		char why[MARGIN_DETAIL_SIZE];
		struct margin_solver *solver = solving_create(
			(struct margin_options){.n_count = 1, .n = {1}, .threads = threads});
		if (!margin_solver_calibrate(solver, NULL, true, why)) {
			errx(1, "%s", why);
		}
		struct margin_host host = margin_solver_host(solver);
		margin_solver_destroy(solver);
		for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; i++) {
			compare(&file.snapshot, SIZES[i], threads, &host);
		}
	}
	geqdsk_free(&file);
	return 0;
}
