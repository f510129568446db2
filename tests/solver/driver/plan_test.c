/* The planner's choices on described computers. Nothing here depends on this one's speed. */
#include "solver/driver/solver.h"
#include "tests/support/check.h"
#include "tests/support/solving.h"

#include <math.h>

static const struct margin_options LARGE = {
	.n_count = 1, .n = {1}, .elements = 400, .order = 1, .harmonics = 64};
static struct margin_verdict verdict;

static struct margin_plan plan_for(struct margin_options options, int cores, int nodes,
				   double deadline_ms)
{
	struct margin_plan plan;
	struct margin_host host = model_typical_host(cores);
	host.nodes = nodes;
	struct margin_solver *solver = solving_create(options);
	CHECK(margin_solver_plan(solver, NULL, &host, deadline_ms, &plan, &verdict));
	margin_solver_destroy(solver);
	return plan;
}

static void a_tight_deadline_gets_a_coarser_plan(void)
{
	struct margin_plan ample = plan_for(margin_options_default(), 2, 1, 0);
	CHECK(ample.fits && !ample.coarsened && ample.step_count == 6);
	struct margin_plan tight =
		plan_for(margin_options_default(), 2, 1, 0.9 * ample.predicted_ms);
	CHECK(tight.fits && tight.coarsened && tight.predicted_ms < 0.9 * ample.predicted_ms);
	CHECK(!plan_for(margin_options_default(), 2, 1, 0.1 * ample.predicted_ms).fits);
}

static void more_cores_and_nodes_get_more_parts_and_less_time(void)
{
	struct margin_plan one = plan_for(LARGE, 1, 1, 0), two = plan_for(LARGE, 2, 1, 0);
	struct margin_plan cluster = plan_for(LARGE, 4, 4, 0);
	CHECK(one.steps[2].elements == 400 && one.steps[2].parts == 1 && two.steps[2].parts == 2);
	CHECK(cluster.steps[2].parts == 16);
	CHECK(two.predicted_ms < 0.7 * one.predicted_ms &&
	      cluster.predicted_ms < two.predicted_ms / 2);
}

/* The model is told that all takes ages, so the deadline is tight without being near. */
static void check_hurried(const char *path, int n, double gap, enum margin_reason reason)
{
	struct geqdsk file = solving_read(path);
	struct margin_wall wall = {gap > 0 ? MARGIN_WALL_CONFORMAL : MARGIN_WALL_NONE, .gap = gap};
	struct margin_solver *solver =
		solving_create((struct margin_options){.n_count = 1, .n = {n}, .wall = wall});
	/* This leaves out the imbalance's error, which would hide that of the resolution. */
	struct margin_call call = {.skip_refinement = true};
	margin_solve(solver, &file.snapshot, &call, &verdict);
	struct margin_mode usual = verdict.modes[0];
	solver->host.correction[MARGIN_IN_CACHE][MARGIN_STAGE_FACTOR] = 1e9;
	call.deadline_mono_ns = clock_mono_ns() + INT64_C(600000000000);
	margin_solve(solver, &file.snapshot, &call, &verdict);
	const struct margin_mode *hurried = &verdict.modes[0];
	CHECK(verdict.verdict == (reason == MARGIN_REASON_NONE ? MARGIN_STABLE : MARGIN_UNKNOWN));
	CHECK(verdict.reason == reason && hurried->order < usual.order);
	CHECK(hurried->margin_error > 0.02 * (1 + fabs(hurried->margin)));
	CHECK_NEAR(hurried->margin, usual.margin, hurried->margin_error);
	CHECK(solver->host.correction[MARGIN_IN_CACHE][MARGIN_STAGE_FACTOR] < 1e9);
	margin_solver_destroy(solver);
	geqdsk_free(&file);
}

static void short_of_time_the_answer_is_coarser_and_its_error_honest(void)
{
	check_hurried("tests/data/dshape_P1.10.geqdsk", 1, 0, MARGIN_REASON_NONE);
	check_hurried("tests/data/dshape_P1.10.geqdsk", 2, 0, MARGIN_REASON_NONE);
}

static void a_small_margin_with_no_time_to_refine_is_marginal(void)
{
	check_hurried("tests/data/solovev_A3_E2_q1.200.geqdsk", 1, 0.295, MARGIN_REASON_MARGINAL);
}

static void coarse_rungs_that_agree_by_chance_keep_an_honest_error(void)
{
	check_needs_shared();
	check_hurried("../shared/equilibria/public/diiidlike-hmode-tokamaker.geqdsk", 3, 0,
		      MARGIN_REASON_NONE);
}

static void the_weakest_n_goes_first_next_time(void)
{
	struct geqdsk file = solving_read("tests/data/dshape_P1.25.geqdsk");
	struct margin_solver *solver = solving_create(margin_options_default());
	margin_solve(solver, &file.snapshot, NULL, &verdict);
	struct margin_plan plan;
	CHECK(margin_solver_plan(solver, &file.snapshot, &solver->host, 0, &plan, &verdict));
	CHECK(plan.steps[0].n == 3 && plan.steps[2].n == 1 && plan.steps[4].n == 2);
	margin_solver_destroy(solver);
	geqdsk_free(&file);
}

int main(void)
{
	RUN(a_tight_deadline_gets_a_coarser_plan);
	RUN(more_cores_and_nodes_get_more_parts_and_less_time);
	RUN(short_of_time_the_answer_is_coarser_and_its_error_honest);
	RUN(a_small_margin_with_no_time_to_refine_is_marginal);
	RUN(coarse_rungs_that_agree_by_chance_keep_an_honest_error);
	RUN(the_weakest_n_goes_first_next_time);
	return check_finish();
}
