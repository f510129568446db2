#include "protocol/geqdsk.h"
#include "solver/limit/limit.h"
#include "tests/support/check.h"
#include "tests/support/family.h"
#include "tests/support/solving.h"

#include <math.h>

static struct margin_limits limits;
static char why[MARGIN_DETAIL_SIZE];

static struct margin_options for_n(int n)
{
	return (struct margin_options){.n_count = 1, .n = {n}, .threads = 1};
}

static void find(struct margin_options options, const struct margin_snapshot *snapshot,
		 const struct margin_call *call)
{
	struct margin_limit_finder *finder = margin_limit_finder_create(&options, why);
	CHECK(finder);
	margin_limit_find(finder, snapshot, call, &limits);
	margin_limit_finder_destroy(finder);
}

static void find_in(struct margin_options options, const char *path, const struct margin_call *call)
{
	struct geqdsk file;
	check_case("%s", path);
	CHECK(geqdsk_read(path, &file, why));
	find(options, &file.snapshot, call);
	geqdsk_free(&file);
}

/* DCON's margins along the D-shaped scan cross zero at these beta_N. */
static void the_scans_limits_are_found(void)
{
	find_in(for_n(1), "tests/data/dshape_P1.10.geqdsk", NULL);
	CHECK_NEAR(limits.beta_n_limit / 3.35, 1, 0.05);
	CHECK(limits.beta_n_limit_no_wall == limits.beta_n_limit && !limits.reason);
	CHECK(limits.modes[0].limit.kind == MARGIN_KIND_EXTERNAL);
	find_in(for_n(1), "tests/data/dshape_P1.25.geqdsk", NULL);
	CHECK_NEAR(limits.beta_n_limit / 3.35, 1, 0.03);
	find_in(for_n(1), "tests/data/dshape_P1.35.geqdsk", NULL);
	CHECK_NEAR(limits.beta_n_limit / 3.35, 1, 0.03);
	CHECK(limits.beta_n_limit < limits.beta_n);

	struct margin_options walled = for_n(2);
	walled.wall = (struct margin_wall){.kind = MARGIN_WALL_CONFORMAL, .gap = 0.3};
	find_in(walled, "tests/data/dshape_P1.35.geqdsk", NULL);
	CHECK_NEAR(limits.beta_n_limit_no_wall / 3.57, 1, 0.03);
	CHECK_NEAR(limits.beta_n_limit / 3.89, 1, 0.03);
}

static void check_error_covers(const struct margin_limit *limit, double truth)
{
	CHECK_NEAR(limit->beta_n, truth, limit->beta_n_error);
	CHECK(limit->beta_n_error < 0.2 + 0.4 * fabs(limit->beta_n - limits.beta_n));
}

/* The scan holds only q0 and the edge q, so it strays from the search's path as a discharge does.
 */
static void the_error_covers_the_way_to_the_scans_limits(void)
{
	static const char *const paths[] = {"tests/data/dshape_P0.80.geqdsk",
					    "tests/data/dshape_P1.25.geqdsk",
					    "tests/data/dshape_P2.10.geqdsk"};
	struct margin_options options = {.n_count = 2, .n = {1, 2}, .threads = 1};
	options.wall = (struct margin_wall){.kind = MARGIN_WALL_CONFORMAL, .gap = 0.3};
	for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
		find_in(options, paths[i], NULL);
		check_error_covers(&limits.modes[0].no_wall, 3.35);
		check_error_covers(&limits.modes[1].no_wall, 3.57);
		check_error_covers(&limits.modes[0].limit, 4.14);
		check_error_covers(&limits.modes[1].limit, 3.89);
	}
}

static void a_streams_limit_does_not_depend_on_the_last(void)
{
	const struct margin_least_limit lasts[] = {
		{0}, {3.1, 0.3, 3}, {2.3, 0.1, 1}, {9, 2, 2}, {NAN, NAN, 0}};
	struct margin_options options = margin_options_default();
	options.threads = 1;
	struct geqdsk file = solving_read("tests/data/dshape_P0.80.geqdsk");
	const struct margin_verdict *own = solving_once(&file.snapshot, options);
	struct margin_limit_finder *finder = margin_limit_finder_create(&options, why);
	margin_limit_find(finder, &file.snapshot, NULL, &limits);
	for (size_t i = 0; i < sizeof lasts / sizeof *lasts; i++) {
		check_case("last %zu", i);
		struct margin_least_limit least =
			margin_limit_follow(finder, &file.snapshot, own, NULL, lasts[i]);
		CHECK(least.n == 3);
		CHECK_NEAR(least.beta_n, limits.beta_n_limit, limits.beta_n_limit_error / 5);
		CHECK_NEAR(least.beta_n_error / limits.beta_n_limit_error, 1, 0.2);
	}
	margin_limit_finder_destroy(finder);
	geqdsk_free(&file);
}

static enum margin_outcome verdict_at(struct family_recipe recipe, double scale, struct arena arena)
{
	struct margin_snapshot snapshot;
	recipe.beta_n *= scale;
	CHECK(family_build(&recipe, &arena, &snapshot));
	return solving_once(&snapshot, for_n(1))->verdict;
}

/* The family's members at other pressures are made from nothing, on another mesh. */
static void the_limit_parts_stable_from_unstable(void)
{
	const struct family_recipe recipe = {.aspect_ratio = 3,
					     .elongation = 1.7,
					     .triangularity = 0.3,
					     .tilt = 0.1,
					     .q0 = 1.2,
					     .q_edge = 4.4,
					     .slope = 0.9,
					     .beta_n = 1.2,
					     .peaking = 0.6,
					     .pedestal = 0.08,
					     .grid_points = 129};
	struct arena arena;
	struct margin_snapshot snapshot;
	CHECK(arena_create(&arena, FAMILY_ARENA_BYTES) && family_build(&recipe, &arena, &snapshot));
	find(for_n(1), &snapshot, NULL);
	double scale = limits.beta_n_limit / limits.beta_n;
	CHECK(scale > 1.5);
	CHECK(verdict_at(recipe, 0.98 * scale, arena) == MARGIN_STABLE);
	CHECK(verdict_at(recipe, 1.02 * scale, arena) == MARGIN_UNSTABLE);
	arena_destroy(&arena);
}

static void a_kink_at_any_pressure_is_said_in_words(void)
{
	find_in(for_n(1), "tests/data/solovev_A3_E1_q0.900.geqdsk", NULL);
	CHECK(limits.modes[0].limit.outcome == MARGIN_LIMIT_ALWAYS_UNSTABLE);
	CHECK(limits.beta_n_limit == 0 && !limits.reason);
	CHECK_CONTAINS(limits.modes[0].limit.detail, "any pressure");
}

static void a_cancelled_search_gives_no_limit(void)
{
	atomic_bool cancel = true;
	find_in(for_n(1), "tests/data/dshape_P1.10.geqdsk",
		&(struct margin_call){.cancel = &cancel});
	CHECK(limits.reason == MARGIN_REASON_LATE && isnan(limits.beta_n_limit) &&
	      limits.trials == 0);
}

static void measured_plasmas(void)
{
	check_needs_shared();
	find_in(for_n(1), "../shared/equilibria/public/diiid-145419-efit.geqdsk", NULL);
	CHECK(limits.modes[0].limit.outcome == MARGIN_LIMIT_FOUND);
	CHECK(limits.beta_n_limit > limits.beta_n && limits.beta_n_limit < 4);
	find_in(for_n(1), "../shared/equilibria/public/diiid-186610-vacuum-efit.geqdsk", NULL);
	CHECK(limits.reason == MARGIN_REASON_NO_PLASMA);
	find_in(for_n(1), "../shared/equilibria/public/manta-negtri-freegs.geqdsk", NULL);
	CHECK(isnan(limits.beta_n_limit));
	CHECK_CONTAINS(limits.detail, "force balance");
}

int main(void)
{
	RUN(the_scans_limits_are_found);
	RUN(the_error_covers_the_way_to_the_scans_limits);
	RUN(a_streams_limit_does_not_depend_on_the_last);
	RUN(the_limit_parts_stable_from_unstable);
	RUN(a_kink_at_any_pressure_is_said_in_words);
	RUN(a_cancelled_search_gives_no_limit);
	RUN(measured_plasmas);
	return check_finish();
}
