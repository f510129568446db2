/* What a solve says when its time or its memory runs out part of the way. */
#include "solver/driver/solver.h"
#include "tests/support/check.h"
#include "tests/support/solving.h"

#include <math.h>

#define STABLE_PLASMA "tests/data/dshape_P1.10.geqdsk"
#define REFINED_PLASMA "tests/data/dshape_P1.10.geqdsk" /* stable, on three rungs at n = 7 */
#define UNSTABLE_PLASMA "tests/data/dshape_P1.35.geqdsk"

static const struct margin_options FIRST_MODE = {.n_count = 1, .n = {1}, .threads = 1};
static struct margin_verdict verdict;

/* Stands between the solver and its back end, and cancels the solve in one of its matrices. */
static struct rig {
	struct backend real;
	struct pencil_methods methods;
	int matrices_left;
	enum factor_status last_word; /* of that matrix's first factorisation */
	atomic_bool cancel;
} rig;

static enum factor_status factor_and_cancel(void *self, const struct factoring_request *request)
{
	(void)self;
	(void)request;
	return atomic_exchange(&rig.cancel, true) ? FACTOR_LATE : rig.last_word;
}

static enum factor_status load_rigged(struct backend *self, const struct backend_problem *problem,
				      struct arena *arena, struct pencil *pencil)
{
	enum factor_status status = rig.real.load(self, problem, arena, pencil);
	if (status == FACTOR_DONE && --rig.matrices_left == 0) {
		rig.methods = *pencil->methods;
		rig.methods.factor = factor_and_cancel;
		pencil->methods = &rig.methods;
	}
	return status;
}

/* The matrices count from 1. */
static void solve_cancelled(const char *path, struct margin_options options, int matrix,
			    enum factor_status last_word)
{
	struct geqdsk file = solving_read(path);
	struct margin_solver *solver = solving_create(options);
	rig = (struct rig){*solver->backend, .matrices_left = matrix, .last_word = last_word};
	solver->backend->load = load_rigged;
	margin_solve(solver, &file.snapshot, &(struct margin_call){.cancel = &rig.cancel},
		     &verdict);
	CHECK(rig.cancel);
	margin_solver_destroy(solver);
	geqdsk_free(&file);
}

static bool is_late(void)
{
	return verdict.verdict == MARGIN_UNKNOWN && verdict.reason == MARGIN_REASON_LATE;
}

static void one_rung_is_no_verdict(void)
{
	for (int matrix = 1; matrix <= 2; matrix++) {
		solve_cancelled(STABLE_PLASMA, FIRST_MODE, matrix, FACTOR_LATE);
		CHECK(is_late());
	}
}

static void an_unfinished_rung_that_is_unstable_withdraws_stable(void)
{
	struct margin_options options = FIRST_MODE;
	options.n[0] = 7;
	solve_cancelled(REFINED_PLASMA, options, 3, FACTOR_LATE);
	CHECK(verdict.verdict == MARGIN_STABLE);
	solve_cancelled(REFINED_PLASMA, options, 3, FACTOR_INDEFINITE);
	CHECK(is_late());
}

static void a_given_resolution_that_is_late_leaves_only_instability_proved(void)
{
	struct margin_options options = FIRST_MODE;
	options.elements = 40;
	solve_cancelled(UNSTABLE_PLASMA, options, 3, FACTOR_LATE);
	CHECK(verdict.verdict == MARGIN_UNSTABLE);
	solve_cancelled(STABLE_PLASMA, options, 3, FACTOR_LATE);
	CHECK(is_late());
	/* Here the third matrix is still the ladder's. */
	options.n[0] = 7;
	solve_cancelled(REFINED_PLASMA, options, 3, FACTOR_LATE);
	CHECK(is_late());
}

static void an_unfinished_rung_leaves_the_margin_without_the_wall_alone(void)
{
	struct margin_options options = FIRST_MODE;
	options.wall = (struct margin_wall){MARGIN_WALL_CONFORMAL, .gap = 0.3};
	double expected = solving_file(UNSTABLE_PLASMA, options)->modes[0].margin_no_wall;
	options.harmonics = 21; /* shifts the vacuum's range off the ladder's */
	solve_cancelled(UNSTABLE_PLASMA, options, 3, FACTOR_LATE);
	CHECK_NEAR(verdict.modes[0].margin_no_wall, expected, 1e-9);
}

static void a_flat_q_is_marginal_however_short_the_time(void)
{
	check_needs_shared();
	struct margin_options options = FIRST_MODE;
	options.elements = 40;
	solve_cancelled("../shared/equilibria/public/aug-example-unknown.geqdsk", options, 3,
			FACTOR_LATE);
	CHECK(verdict.verdict == MARGIN_UNKNOWN);
	CHECK_CONTAINS(verdict.detail, "q is flat");
}

static void a_deadline_in_the_vacuum_makes_each_n_late(void)
{
	struct margin_options options = margin_options_default();
	options.wall = (struct margin_wall){MARGIN_WALL_CONFORMAL, .gap = 0.005};
	struct geqdsk file = solving_read(STABLE_PLASMA);
	struct margin_solver *solver = solving_create(options);
	const int64_t allowed_ns = 5000000;
	margin_solve(solver, &file.snapshot,
		     &(struct margin_call){.deadline_mono_ns = clock_mono_ns() + allowed_ns},
		     &verdict);
	CHECK(is_late() && verdict.mode_count == options.n_count);
	for (int i = 0; i < verdict.mode_count; i++) {
		CHECK(verdict.modes[i].reason == MARGIN_REASON_LATE);
	}
	margin_solver_destroy(solver);
	geqdsk_free(&file);
}

static void too_little_memory_is_unknown(void)
{
	struct geqdsk file = solving_read(UNSTABLE_PLASMA);
	struct margin_solver *solver = solving_create(FIRST_MODE);
	struct arena *arenas[] = {&solver->kept, &solver->work};
	for (int a = 0; a < 2; a++) {
		size_t whole = arenas[a]->size;
		verdict.verdict = MARGIN_UNKNOWN;
		for (size_t size = 4096; size < whole && verdict.verdict == MARGIN_UNKNOWN;
		     size += size / 8) {
			check_case("arena %d of %zu bytes", a, size);
			arenas[a]->size = size;
			margin_solve(solver, &file.snapshot, NULL, &verdict);
			CHECK(verdict.verdict == MARGIN_UNSTABLE ||
			      verdict.reason == MARGIN_REASON_UNRESOLVED);
		}
		CHECK_NEAR(verdict.modes[0].margin, -0.1744, 0.013);
		arenas[a]->size = whole;
	}
	margin_solver_destroy(solver);
	geqdsk_free(&file);
}

int main(void)
{
	RUN(one_rung_is_no_verdict);
	RUN(an_unfinished_rung_that_is_unstable_withdraws_stable);
	RUN(a_given_resolution_that_is_late_leaves_only_instability_proved);
	RUN(an_unfinished_rung_leaves_the_margin_without_the_wall_alone);
	RUN(a_flat_q_is_marginal_however_short_the_time);
	RUN(a_deadline_in_the_vacuum_makes_each_n_late);
	RUN(too_little_memory_is_unknown);
	return check_finish();
}
