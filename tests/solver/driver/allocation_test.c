/* After start-up a solve allocates nothing, in our code or in the libraries. */
#include "solver/checks/checker.h"
#include "solver/plan.h"
#include "tests/support/check.h"
#include "tests/support/discharge.h"
#include "tests/support/solving.h"

#include <stdlib.h>
#include <unistd.h>

static atomic_long allocations;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
void __sanitizer_malloc_hook(const void *memory, size_t size)
{
	(void)memory, (void)size;
	allocations++;
}
#else
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

void *malloc(size_t size)
{
	allocations++;
	return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	allocations++;
	return __libc_calloc(count, size);
}
#endif
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

/* A sanitizer allocates on each new thread, some time after that was created. */
static long settled_allocations(void)
{
	long seen;
	do {
		seen = allocations;
		usleep(200000);
	} while (allocations != seen);
	return seen;
}

static void solving_allocates_nothing(void)
{
	static struct margin_verdict verdict;
	char why[MARGIN_DETAIL_SIZE];
	struct geqdsk file = solving_read("tests/data/dshape_P1.35.geqdsk");
	struct margin_options options[] = {
		margin_options_default(),
		{.n_count = 1, .n = {2}, .wall = {MARGIN_WALL_CONFORMAL, .gap = 0.3}},
		{.n_count = 1, .n = {1}, .elements = 128, .order = 1, .harmonics = 48},
	};
	for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
		check_case("options %zu", i);
		struct margin_solver *solver = solving_create(options[i]);
		CHECK(margin_solver_calibrate(solver, NULL, false, why));
		long before = settled_allocations();
		CHECK(before > 0);
		margin_solve(solver, &file.snapshot, NULL, &verdict);
		CHECK(allocations == before);
		CHECK(verdict.verdict != MARGIN_UNKNOWN);
		margin_solver_destroy(solver);
	}
	geqdsk_free(&file);
}

static void solving_magnetics_allocates_nothing(void)
{
	static struct margin_verdict verdict;
	struct margin_solver *solver =
		solving_create((struct margin_options){.n_count = 1, .n = {1}});
	struct discharge *shot = discharge_start(1, 0.01);
	discharge_run_to(shot, 2);
	shot->magnetics.readings[MARGIN_PROBES][0].value = 0;
	long before = settled_allocations();
	margin_solve_magnetics(shot->reconstructor, solver, &shot->magnetics, NULL, &verdict);
	CHECK(allocations == before);
	CHECK(verdict.verdict == MARGIN_STABLE && shot->fit->extra_solves > 0);
	margin_solver_destroy(solver);
}

static void checking_allocates_nothing(void)
{
	static struct margin_verdict verdict;
	char why[MARGIN_DETAIL_SIZE];
	struct discharge *shot = discharge_start(1, 0.01);
	discharge_run_to(shot, 2);
	struct geqdsk between_limits = solving_read("tests/data/dshape_P1.35.geqdsk");
	const struct margin_snapshot *snapshots[] = {shot->truth, &between_limits.snapshot};
	struct margin_solver *solver =
		solving_create((struct margin_options){.n_count = 1,
						       .n = {1},
						       .wall = {MARGIN_WALL_CONFORMAL, .gap = 0.3},
						       .wall_resistance_ohm = 1e-4});
	struct margin_checker *checker = margin_checker_create(solver, shot->machine, why);
	long before = settled_allocations();
	unsigned done = 0;
	for (int i = 0; i < 2; i++) {
		margin_solve(solver, snapshots[i], NULL, &verdict);
		margin_check(checker, snapshots[i], NULL, &verdict);
		for (int check = 0; check < MARGIN_CHECKS; check++) {
			done |= (unsigned)(verdict.checks[check].state == MARGIN_CHECK_DONE)
				<< check;
		}
	}
	CHECK(allocations == before);
	CHECK(done == margin_checker_list(checker) && verdict.modes[0].wall_growth_rate_per_s > 0);
	margin_checker_destroy(checker);
	margin_solver_destroy(solver);
	geqdsk_free(&between_limits);
}

int main(void)
{
	RUN(solving_allocates_nothing);
	RUN(solving_magnetics_allocates_nothing);
	RUN(checking_allocates_nothing);
	return check_finish();
}
