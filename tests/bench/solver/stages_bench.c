/* A verdict through the library, stage by stage, on every equilibrium at hand. */
#include "tests/support/solving.h"
#include "tests/support/yardstick.h"

#include <glob.h>
#include <string.h>

static void time_file(struct margin_solver *solvers[2], const char *path, double yardstick_ms)
{
	static struct margin_verdict verdict;
	struct geqdsk file = solving_read(path);
	struct solving_time all = solving_time(solvers[1], &file.snapshot, 5, &verdict);
	struct solving_time one = solving_time(solvers[0], &file.snapshot, 21, &verdict);
	printf("%-28.28s %4dx%-4d", strrchr(path, '/') + 1, file.snapshot.r_count,
	       file.snapshot.z_count);
	for (int stage = 0; stage < MARGIN_STAGES; stage++) {
		printf(" %6.2f", one.stages.ms[stage]);
	}
	printf(" %7.2f  1/%-4.0f %7.1f  1/%.0f\n", one.ms, yardstick_ms / one.ms, all.ms,
	       yardstick_ms / all.ms);
	geqdsk_free(&file);
}

int main(void)
{
	double yardstick_ms = 1e3 * yardstick_seconds();
	glob_t files;
	if (glob("../shared/equilibria/*/*.geqdsk", 0, NULL, &files) != 0) {
		puts("../shared is not there, so only the tests' own equilibria are timed");
		glob("tests/data/*.geqdsk", 0, NULL, &files);
	}
	struct margin_solver *solvers[] = {
		solving_create((struct margin_options){.n_count = 1, .n = {1}}),
		solving_create(margin_options_default())};
	printf("One yardstick is %.0f ms. Median ms for n = 1, then in yardsticks, then for n = 1, "
	       "2, 3.\n%-28s %-9s",
	       yardstick_ms, "file", "grid");
	for (int stage = 0; stage < MARGIN_STAGES; stage++) {
		printf(" %6.6s", MARGIN_STAGE_NAMES[stage]);
	}
	printf(" %7s %15s\n", "n = 1", "n = 1,2,3");
	for (size_t i = 0; i < files.gl_pathc; i++) {
		time_file(solvers, files.gl_pathv[i], yardstick_ms);
	}
	margin_solver_destroy(solvers[0]);
	margin_solver_destroy(solvers[1]);
	globfree(&files);
	return 0;
}
