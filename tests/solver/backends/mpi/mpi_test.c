#include "solver/backends/mpi/roles.h"
#include "solver/support/random.h"
#include "tests/solver/backends/mpi/forked_ranks.h"
#include "tests/support/check.h"
#include "tests/support/solving.h"

#include <signal.h>
#include <unistd.h>

#define DATA "tests/data/"

static const struct margin_options SMALL = {
	.n_count = 1, .n = {1}, .threads = 1, .backend = MARGIN_BACKEND_MPI};

static const struct example {
	const char *name, *path;
	struct margin_options options;
} EXAMPLES[] = {
	{"stable", DATA "dshape_P1.10.geqdsk", {.n_count = 2, .n = {1, 3}}},
	{"kink", DATA "dshape_P1.35.geqdsk", {.n_count = 1, .n = {1}, .threads = 2}},
	{"internal", DATA "dshape_P2.10.geqdsk", {.n_count = 1, .n = {3}}},
	{"wall", DATA "dshape_P1.35.geqdsk", {1, {1}, .wall = {MARGIN_WALL_CONFORMAL, .gap = 0.3}}},
	{"sawtooth", DATA "solovev_A3_E1_q0.900.geqdsk", {1, {1}, .tolerate_sawtooth = true}},
	{"few probes and stations",
	 DATA "dshape_P1.10.geqdsk",
	 {1, {1}, .elements = 200, .order = 1, .harmonics = 50}},
	{"few elements", DATA "dshape_P1.10.geqdsk", {1, {1}, .elements = 7, .order = 5}},
	{"cyclic",
	 DATA "dshape_P1.35.geqdsk",
	 {1, {1}, .elements = 40, .preconditioner = MARGIN_PRECONDITIONER_CYCLIC}},
	{"local LU",
	 DATA "dshape_P1.35.geqdsk",
	 {1, {1}, .elements = 40, .order = 2, .preconditioner = MARGIN_PRECONDITIONER_LOCAL_LU}},
};

enum { EXAMPLE_COUNT = sizeof EXAMPLES / sizeof *EXAMPLES };

static void check_same(double actual, double expected)
{
	if (!isnan(actual) || !isnan(expected)) {
		CHECK_NEAR(actual, expected, 1e-6 * fmax(1, fabs(expected)));
	}
}

static void check_agreement(const struct margin_verdict *actual,
			    const struct margin_verdict *expected)
{
	CHECK(actual->verdict == expected->verdict && actual->mode_count == expected->mode_count);
	for (int i = 0; i < expected->mode_count; i++) {
		const struct margin_mode *a = &actual->modes[i], *b = &expected->modes[i];
		CHECK(a->kind == b->kind && a->dominant_m == b->dominant_m);
		CHECK_NEAR(a->lambda, b->lambda, 1e-6 * fmax(1, fabs(b->lambda)));
		check_same(a->margin, b->margin);
		check_same(a->margin_no_wall, b->margin_no_wall);
		check_same(a->margin_core_pinned, b->margin_core_pinned);
		CHECK_NEAR(a->peak_psi_n, b->peak_psi_n, 0.02);
	}
}

static struct margin_verdict solve(const struct example *example, enum margin_backend backend)
{
	struct margin_options options = example->options;
	options.threads = options.threads ? options.threads : 1;
	options.backend = backend;
	return *solving_file(example->path, options);
}

/* One set of ranks serves all the solvers, whose threads and memory differ. */
static void any_number_of_ranks_agrees_with_one_process(void)
{
	static struct margin_verdict alone[EXAMPLE_COUNT], together[EXAMPLE_COUNT];
	for (int e = 0; e < EXAMPLE_COUNT; e++) {
		alone[e] = solve(&EXAMPLES[e], MARGIN_BACKEND_CPU);
	}
	const int counts[] = {1, 2, 3, FORKED_RANKS_MAX};
	for (int c = 0; c < 4; c++) {
		forked_ranks_start(counts[c], (struct mishap){0});
		for (int e = 0; e < EXAMPLE_COUNT; e++) {
			together[e] = solve(&EXAMPLES[e], MARGIN_BACKEND_MPI);
		}
		int outermost_messages = forked_ranks_messages(counts[c] - 1);
		CHECK(forked_ranks_stop() == 0);
		CHECK(counts[c] == 1 || outermost_messages > 200);
		for (int e = 0; e < EXAMPLE_COUNT; e++) {
			check_case("%s on %d ranks", EXAMPLES[e].name, counts[c]);
			check_agreement(&together[e], &alone[e]);
		}
	}
}

/* The complete LU would hide a fault of the local one by finishing its work, so count steps. */
static void the_local_lu_weakens_with_more_ranks_and_still_converges(void)
{
	int iterations[2];
	for (int i = 0; i < 2; i++) {
		forked_ranks_start(2 + 3 * i, (struct mishap){0});
		iterations[i] =
			solve(&EXAMPLES[EXAMPLE_COUNT - 1], MARGIN_BACKEND_MPI).modes[0].iterations;
		CHECK(forked_ranks_stop() == 0);
	}
	check_case("%d and %d iterations", iterations[0], iterations[1]);
	CHECK(iterations[0] > 8 && iterations[1] > iterations[0] && iterations[1] < 300);
}

static void ranks_stay_in_step_after_deadlines_and_bad_snapshots(void)
{
	static struct margin_verdict before, cut, after;
	struct geqdsk file = solving_read(DATA "dshape_P1.35.geqdsk");
	struct margin_snapshot bad = file.snapshot;
	bad.r_count = -1;
	forked_ranks_start(4, (struct mishap){0});
	struct margin_solver *solver = solving_create(SMALL);
	margin_solve(solver, &file.snapshot, NULL, &before);
	int late = 0, stable = 0;
	for (int tenths = 0; tenths < 10; tenths++) {
		int64_t allowed_ns = (int64_t)(1e5 * tenths * before.elapsed_ms);
		struct margin_call call = {.deadline_mono_ns = clock_mono_ns() + allowed_ns};
		margin_solve(solver, &file.snapshot, &call, &cut);
		late += cut.reason == MARGIN_REASON_LATE;
		stable += cut.verdict == MARGIN_STABLE;
	}
	margin_solve(solver, &bad, NULL, &cut);
	margin_solve(solver, &file.snapshot, NULL, &after);
	margin_solver_destroy(solver);
	geqdsk_free(&file);
	CHECK(forked_ranks_stop() == 0);
	CHECK(late > 0 && stable == 0 && cut.reason == MARGIN_REASON_BAD_INPUT);
	CHECK(before.verdict == MARGIN_UNSTABLE && after.verdict == MARGIN_UNSTABLE);
	CHECK_NEAR(after.modes[0].margin, before.modes[0].margin, 0.01);
}

/* Solves a stable plasma twice on four ranks. Returns the unlucky rank's messages in the first. */
static int solve_twice(struct mishap mishap, struct margin_verdict verdicts[2])
{
	struct geqdsk file = solving_read(DATA "dshape_P0.80.geqdsk");
	forked_ranks_start(4, mishap);
	if (mishap.signal == SIGSTOP) {
		cluster_ranks()->patience_ns = 300000000;
	}
	struct margin_solver *solver = solving_create(SMALL);
	margin_solve(solver, &file.snapshot, NULL, &verdicts[0]);
	int messages = forked_ranks_messages(mishap.rank);
	margin_solve(solver, &file.snapshot, NULL, &verdicts[1]);
	margin_solver_destroy(solver);
	geqdsk_free(&file);
	CHECK((forked_ranks_stop() > 0) == (mishap.signal != 0));
	return messages;
}

static void a_rank_lost_at_any_moment_never_yields_stable(void)
{
	static struct margin_verdict verdicts[2];
	uint64_t seed = 8;
	for (int rank = 1; rank < 4; rank++) {
		/* The last may be the wait for the next snapshot. */
		int messages = solve_twice((struct mishap){.rank = rank}, verdicts) - 1;
		CHECK(verdicts[0].verdict == MARGIN_STABLE && verdicts[1].verdict == MARGIN_STABLE);
		for (int trial = 0; trial < 12; trial++) {
			int moment = (int)random_between(&seed, 1, messages);
			struct mishap mishap = {rank,
						trial == 0 ? 1 : (trial == 1 ? messages : moment),
						trial == 2 ? SIGSTOP : SIGKILL};
			check_case("signal %d to rank %d at message %d of %d", mishap.signal, rank,
				   mishap.message, messages);
			solve_twice(mishap, verdicts);
			for (int v = 0; v < 2; v++) {
				CHECK(verdicts[v].verdict == MARGIN_UNKNOWN);
				CHECK(verdicts[v].mode_count == 0);
				CHECK_CONTAINS(verdicts[v].detail, "is lost");
			}
		}
	}
}

static void a_program_that_has_not_joined_is_told_to(void)
{
	char why[MARGIN_DETAIL_SIZE];
	CHECK(!margin_solver_create(&SMALL, why));
	CHECK_CONTAINS(why, "margin_cluster_join");
}

int main(void)
{
	alarm(600); /* ranks that are out of step wait for ever */
	RUN(any_number_of_ranks_agrees_with_one_process);
	RUN(the_local_lu_weakens_with_more_ranks_and_still_converges);
	RUN(ranks_stay_in_step_after_deadlines_and_bad_snapshots);
	RUN(a_rank_lost_at_any_moment_never_yields_stable);
	RUN(a_program_that_has_not_joined_is_told_to);
	return check_finish();
}
