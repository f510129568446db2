#include "protocol/geqdsk.h"
#include "solver/limit/limit.h"
#include "solver/limit/pressure_scan.h"
#include "tests/support/check.h"
#include "tests/support/discharge.h"
#include "tests/support/family.h"
#include "tests/support/solving.h"

#include <math.h>
#include <stdio.h>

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

/* Heating broadens the simulated current, so the limit that the discharge meets is not quite the
 * one that a fixed q leads to. */
static void slices_from_sensors_foresee_the_limit_that_the_discharge_meets(void)
{
	static struct margin_verdict verdict;
	struct discharge *discharge = discharge_start(1, 0.01);
	struct margin_options options = margin_options_default();
	options.n_count = options.threads = 1;
	struct margin_solver *solver = solving_create(options);
	struct margin_limit_finder *finder = margin_limit_finder_create(&options, why);
	struct margin_least_limit seen[8] = {0};
	for (int i = 1; i < 8; i++) {
		discharge_run_to(discharge, 1 + 0.375 * i);
		margin_solve_magnetics(discharge->reconstructor, solver, &discharge->magnetics,
				       NULL, &verdict);
		seen[i] = margin_limit_follow(finder, discharge->fit->snapshot, &verdict, NULL,
					      seen[i - 1]);
	}
	margin_solve(solver, discharge->truth, NULL, &verdict);
	CHECK(fabs(verdict.margin) < 0.1);
	margin_limit_find(finder, discharge->truth, NULL, &limits);
	int missed = 0;
	for (int i = 1; i < 8; i++) {
		check_case("slice %d", i);
		CHECK_NEAR(seen[i].beta_n, limits.beta_n_limit, 2 * seen[i].beta_n_error);
		missed += fabs(seen[i].beta_n - limits.beta_n_limit) > seen[i].beta_n_error;
	}
	CHECK(missed <= 1 && seen[7].beta_n_error < seen[1].beta_n_error);
	margin_limit_finder_destroy(finder);
	margin_solver_destroy(solver);
}

static double margin_at(struct family_recipe recipe, double scale, struct arena arena)
{
	struct margin_snapshot snapshot;
	recipe.beta_n *= scale;
	CHECK(family_build(&recipe, &arena, &snapshot));
	return solving_once(&snapshot, for_n(1))->margin;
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
	CHECK(margin_at(recipe, 0.98 * scale, arena) > 0);
	CHECK(margin_at(recipe, 1.02 * scale, arena) < 0);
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

/* Heats the plasma to a share of its limit, and looks again from there. */
static void a_flat_margin_does_not_hide_the_limit(void)
{
	check_needs_shared();
	static struct margin_verdict verdict;
	struct geqdsk file = solving_read("../shared/discharges/made/late-falling-margin.geqdsk");
	struct arena arena;
	const struct deadline never = {0};
	CHECK(arena_create(&arena, FAMILY_ARENA_BYTES));
	struct pressure_scan *scan = pressure_scan_begin(&file.snapshot, &never, &arena, &verdict);
	find(for_n(1), &file.snapshot, NULL);
	const struct margin_limits from_afar = limits;
	const struct margin_snapshot *heated =
		pressure_scan_at(scan, 0.92 * from_afar.beta_n_limit / from_afar.beta_n);
	CHECK(heated && solving_once(heated, for_n(1))->margin > 0.5);
	find(for_n(1), heated, NULL);
	CHECK_NEAR(limits.beta_n / limits.beta_n_limit, 0.92, 0.015);
	CHECK(limits.beta_n_limit_error < from_afar.beta_n_limit_error / 2);
	arena_destroy(&arena);
	geqdsk_free(&file);
}

/* DIII-D 186610 is heated from beta_N 0.3 to 2, past the onset of its sawtooth. */
static void a_measured_discharges_limits_agree_within_their_errors(void)
{
	check_needs_shared();
	struct margin_options options = margin_options_default();
	options.n_count = options.threads = 1;
	double highest_floor = 0, lowest_ceiling = INFINITY;
	for (int ms = 2400; ms <= 3100; ms += 100) {
		char path[128];
		snprintf(path, sizeof path,
			 "../shared/magnetics/diii-d/magnetics_only/g186610.%05d", ms);
		find_in(options, path, NULL);
		CHECK(limits.beta_n_limit > 2 && limits.beta_n_limit_error < limits.beta_n_limit);
		highest_floor =
			fmax(highest_floor, limits.beta_n_limit - limits.beta_n_limit_error);
		lowest_ceiling =
			fmin(lowest_ceiling, limits.beta_n_limit + limits.beta_n_limit_error);
	}
	CHECK(highest_floor < lowest_ceiling);
}

int main(void)
{
	RUN(the_scans_limits_are_found);
	RUN(the_error_covers_the_way_to_the_scans_limits);
	RUN(a_streams_limit_does_not_depend_on_the_last);
	RUN(slices_from_sensors_foresee_the_limit_that_the_discharge_meets);
	RUN(the_limit_parts_stable_from_unstable);
	RUN(a_kink_at_any_pressure_is_said_in_words);
	RUN(a_cancelled_search_gives_no_limit);
	RUN(measured_plasmas);
	RUN(a_flat_margin_does_not_hide_the_limit);
	RUN(a_measured_discharges_limits_agree_within_their_errors);
	return check_finish();
}
