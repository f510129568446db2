/* A stream solved with a history, against each of its snapshots solved alone. */
#include "tests/support/check.h"
#include "tests/support/misstatement.h"
#include "tests/support/ramp.h"
#include "tests/support/solving.h"

#include <math.h>

enum { FIRST_RUNG_ORDER = 3 };

static struct margin_verdict warm, cold;

static struct margin_solver *solver_for(int n_count)
{
	struct margin_options options = margin_options_default();
	options.n_count = n_count;
	options.threads = 1;
	return solving_create(options);
}

struct tally {
	int modes, recalled, outcomes[MARGIN_UNSTABLE + 1];
};

static void compare_modes(struct tally *tally)
{
	CHECK(warm.mode_count == cold.mode_count && cold.mode_count > 0);
	for (int i = 0; i < cold.mode_count; i++) {
		const struct margin_mode *a = &warm.modes[i], *b = &cold.modes[i];
		CHECK(isnan(a->margin) == isnan(b->margin));
		CHECK(isnan(a->margin) || fabs(a->margin - b->margin) <= a->margin_error / 3);
		CHECK(a->verdict != MARGIN_STABLE ||
		      (a->lambda_lower >= 0 && a->margin > a->margin_error));
		CHECK(a->verdict == b->verdict);
		CHECK(a->order == FIRST_RUNG_ORDER || isnan(a->margin) ||
		      fabs(a->lambda - b->lambda) < 0.02 * (1 + fabs(b->lambda)));
		CHECK(a->verdict != MARGIN_UNSTABLE ||
		      (a->lambda < 0 && a->dominant_m == b->dominant_m));
		tally->modes++;
		tally->recalled += a->order == FIRST_RUNG_ORDER;
		tally->outcomes[b->verdict]++;
	}
}

static void check_stream(struct ramp_recipe recipe, int n_count, int count)
{
	struct ramp *ramp = ramp_create(recipe);
	struct margin_solver *solver = solver_for(n_count);
	struct margin_call call = {.history = margin_history_create()};
	struct tally tally = {0};
	for (int i = 0; i < count; i++) {
		check_case("seed %d, slice %d", (int)recipe.seed, i);
		const struct margin_snapshot *snapshot = ramp_next(ramp);
		margin_solve(solver, snapshot, &call, &warm);
		margin_solve(solver, snapshot, NULL, &cold);
		compare_modes(&tally);
	}
	check_case("%d of %d recalled", tally.recalled, tally.modes);
	CHECK(tally.recalled > tally.modes / 2);
	CHECK(tally.outcomes[MARGIN_STABLE] > 0 && tally.outcomes[MARGIN_UNSTABLE] > 0);
	margin_history_destroy(call.history);
	margin_solver_destroy(solver);
	ramp_destroy(ramp);
}

static void a_simulated_stream_with_jumps_gets_the_same_verdicts(void)
{
	check_stream((struct ramp_recipe){.seed = 7, .period = 240, .jump_share = 0.04}, 1, 240);
}

static void a_measured_stream_with_jumps_gets_the_same_verdicts(void)
{
	check_needs_shared();
	check_stream((struct ramp_recipe){ramp_usual_base(), 8, .period = 200, .jump_share = 0.04},
		     2, 110);
}

#define SLICES "../shared/discharges/diiid-145380/g145380."

static void so_does_a_stream_with_a_sharp_pedestal(void)
{
	check_needs_shared();
	check_stream((struct ramp_recipe){SLICES "02950", 3, .period = 120, .jump_share = 0.02}, 2,
		     100);
}

/* In turn: a mode on the axis; a lowest mode that is blind to an imbalance that the margin feels;
 * offsets that were all small by chance; and a held core whose doubt falls threefold. */
static void what_the_first_rung_cannot_see_does_not_change_a_verdict(void)
{
	check_needs_shared();
	const struct {
		const char *path;
		int seed, slice;
	} rows[] = {{ramp_usual_base(), 701, 84},
		    {SLICES "04300", 616, 138},
		    {SLICES "02200", 3304, 91},
		    {SLICES "03100", 3009, 331}};
	struct margin_solver *solver = solver_for(3);
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("row %zu", i);
		struct ramp *ramp = ramp_create((struct ramp_recipe){
			rows[i].path, rows[i].seed, .period = 400, .jump_share = 0.03});
		struct margin_call call = {.history = margin_history_create()};
		for (int slice = 0; slice <= rows[i].slice; slice++) {
			const struct margin_snapshot *snapshot = ramp_next(ramp);
			if (slice > rows[i].slice - 24) {
				margin_solve(solver, snapshot, &call, &warm);
				margin_solve(solver, snapshot, NULL, &cold);
				compare_modes(&(struct tally){0});
			}
		}
		margin_history_destroy(call.history);
		ramp_destroy(ramp);
	}
	margin_solver_destroy(solver);
}

/* Near the limit a third rung would take three periods of 500 Hz. */
static void two_rungs_resolve_a_pedestal_all_through_its_limit(void)
{
	struct margin_options fine = {
		.n_count = 1, .n = {1}, .elements = 80, .order = 4, .harmonics = 48};
	struct margin_solver *solver = solver_for(1), *finer = solving_create(fine);
	struct ramp *ramp = ramp_create((struct ramp_recipe){.seed = 2, .period = 16});
	for (int i = 0; i < 8; i++) {
		check_case("slice %d", i);
		const struct margin_snapshot *snapshot = ramp_next(ramp);
		static struct margin_verdict truth;
		margin_solve(solver, snapshot, NULL, &cold);
		margin_solve(finer, snapshot, NULL, &truth);
		CHECK(cold.modes[0].blocks < 30);
		CHECK_NEAR(cold.margin, truth.margin, 0.005);
	}
	ramp_destroy(ramp);
	margin_solver_destroy(finer);
	margin_solver_destroy(solver);
}

/* The map is just as before, so only the estimate of the imbalance can tell. */
static void profiles_that_suddenly_go_wrong_are_doubted_at_once(void)
{
	static struct specimen specimen;
	struct geqdsk file = solving_read("tests/data/dshape_P1.35.geqdsk");
	struct margin_solver *solver = solver_for(1);
	struct margin_call call = {.history = margin_history_create()};
	uint64_t seed = 3;
	for (int trial = 0; trial < 12; trial++) {
		check_case("trial %d", trial);
		for (int i = 0; i < 4; i++) {
			margin_solve(solver, &file.snapshot, &call, &warm);
		}
		CHECK(warm.verdict == MARGIN_UNSTABLE && warm.modes[0].order == FIRST_RUNG_ORDER);
		misstate(&specimen, &file.snapshot,
			 trial % 2 ? MISSTATED_PRESSURE : MISSTATED_FF_PRIME, &seed);
		margin_solve(solver, &specimen.snapshot, &call, &warm);
		margin_solve(solver, &specimen.snapshot, NULL, &cold);
		CHECK(warm.verdict == cold.verdict && warm.verdict != MARGIN_STABLE);
	}
	margin_history_destroy(call.history);
	margin_solver_destroy(solver);
	geqdsk_free(&file);
}

/* One daemon may be sent both sensors and maps, and a fit's checks leave out its imbalance. */
static void the_checks_of_a_fit_do_not_speak_for_a_map(void)
{
	struct geqdsk file = solving_read("tests/data/dshape_P1.35.geqdsk");
	struct margin_solver *solver = solver_for(1);
	struct margin_call of_map = {.history = margin_history_create()}, of_fit = of_map;
	of_fit.skip_refinement = true;
	for (int turn = 0; turn < 4; turn++) {
		check_case("turn %d", turn);
		for (int i = 0; i < 4; i++) {
			margin_solve(solver, &file.snapshot, &of_fit, &warm);
		}
		CHECK(warm.modes[0].order == FIRST_RUNG_ORDER);
		margin_solve(solver, &file.snapshot, &of_map, &warm);
		bool was_checked_twice = turn >= 2;
		CHECK((warm.modes[0].order == FIRST_RUNG_ORDER) == was_checked_twice);
	}
	margin_history_destroy(of_map.history);
	margin_solver_destroy(solver);
	geqdsk_free(&file);
}

int main(void)
{
	RUN(a_simulated_stream_with_jumps_gets_the_same_verdicts);
	RUN(a_measured_stream_with_jumps_gets_the_same_verdicts);
	RUN(so_does_a_stream_with_a_sharp_pedestal);
	RUN(what_the_first_rung_cannot_see_does_not_change_a_verdict);
	RUN(two_rungs_resolve_a_pedestal_all_through_its_limit);
	RUN(profiles_that_suddenly_go_wrong_are_doubted_at_once);
	RUN(the_checks_of_a_fit_do_not_speak_for_a_map);
	return check_finish();
}
