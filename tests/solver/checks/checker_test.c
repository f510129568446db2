#include "solver/support/numeric.h"
#include "tests/support/check.h"
#include "tests/support/checking.h"
#include "tests/support/family.h"
#include "tests/support/solving.h"
#include "tests/support/specimen.h"

static struct margin_verdict verdict;

static enum margin_check_state state_of(enum margin_check check)
{
	return verdict.checks[check].state;
}

static void checks_add_to_a_verdict_or_say_why_not(void)
{
	char why[MARGIN_DETAIL_SIZE];
	struct geqdsk file = solving_read("tests/data/dshape_P1.10.geqdsk");
	struct margin_solver *solver =
		solving_create((struct margin_options){.n_count = 1, .n = {3}});
	struct margin_checker *checker = margin_checker_create(solver, NULL, why);
	margin_solve(solver, &file.snapshot, NULL, &verdict);
	double margin = verdict.margin;
	CHECK(state_of(MARGIN_CHECK_BALLOONING) == MARGIN_CHECK_NOT_RUN);

	struct margin_check_call call = {.time_s = 2, .deadline_mono_ns = 1};
	margin_check(checker, &file.snapshot, &call, &verdict);
	CHECK(state_of(MARGIN_CHECK_TEARING) == MARGIN_CHECK_LATE && verdict.tearing_count == 0);
	CHECK_CONTAINS(verdict.checks[MARGIN_CHECK_TEARING].why, "time");

	call = (struct margin_check_call){.time_s = 3, .deferred = 1U << MARGIN_CHECK_TEARING};
	margin_check(checker, &file.snapshot, &call, &verdict);
	CHECK(verdict.checks[MARGIN_CHECK_TEARING].time_s == 2);
	CHECK(verdict.checks[MARGIN_CHECK_BALLOONING].time_s == 3);
	CHECK(state_of(MARGIN_CHECK_VERTICAL) == MARGIN_CHECK_INAPPLICABLE);
	CHECK(state_of(MARGIN_CHECK_WALL_MODE) == MARGIN_CHECK_OFF);
	CHECK(verdict.higher_mode_count == 1 && verdict.higher_modes[0].n == 4);
	CHECK(verdict.higher_modes[0].verdict == MARGIN_UNSTABLE);
	CHECK(verdict.verdict == MARGIN_STABLE && verdict.margin == margin);

	/* A snapshot that is refused must not get the figures of the one before. */
	file.snapshot.r_count = 2;
	margin_solve(solver, &file.snapshot, NULL, &verdict);
	margin_check(checker, &file.snapshot, NULL, &verdict);
	CHECK(state_of(MARGIN_CHECK_BALLOONING) == MARGIN_CHECK_INAPPLICABLE);
	margin_checker_destroy(checker);
	margin_solver_destroy(solver);
	geqdsk_free(&file);
}

static void a_new_wall_reaches_the_solve_and_its_checks(void)
{
	char why[MARGIN_DETAIL_SIZE];
	struct geqdsk file = solving_read("tests/data/dshape_P1.10.geqdsk");
	struct margin_options options = {.n_count = 1, .n = {3}};
	struct margin_solver *solver = solving_create(options);
	struct margin_checker *checker = margin_checker_create(solver, NULL, why);
	options.wall = (struct margin_wall){MARGIN_WALL_CONFORMAL, .gap = 0.1};
	CHECK(margin_solver_set_wall(solver, &options.wall, why));
	CHECK(!margin_solver_set_wall(solver, &(struct margin_wall){.kind = MARGIN_WALL_OUTLINE},
				      why));
	CHECK_CONTAINS(why, "wall");

	margin_solve(solver, &file.snapshot, NULL, &verdict);
	margin_check(checker, &file.snapshot, NULL, &verdict);
	CHECK_NEAR(verdict.margin, checking_once(&file.snapshot, options, NULL)->margin, 1e-6);

	static struct margin_verdict next_n;
	options.n[0]++;
	struct margin_solver *fresh = solving_create(options);
	margin_solve(fresh, &file.snapshot, &(struct margin_call){.skip_refinement = true},
		     &next_n);
	CHECK(verdict.higher_mode_count > 0);
	CHECK_NEAR(verdict.higher_modes[0].lambda, next_n.modes[0].lambda, 1e-6);
	margin_solver_destroy(fresh);
	margin_checker_destroy(checker);
	margin_solver_destroy(solver);
	geqdsk_free(&file);
}

static void the_greenwald_fraction_of_a_slender_circle(void)
{
	static struct specimen circle;
	const double q = 2.5, r_m = 3, field_t = 2;
	specimen_solovev(&circle, (struct solovev){0.02, 1, q, false, 65, 65});
	struct margin_options options = {.n_count = 1, .n = {1}, .checks_off = ~0U};
	CHECK(isnan(checking_once(&circle.snapshot, options, NULL)->greenwald_fraction));
	double current_ma_m2 = 1e-6 * 2 * field_t / (MU0 * r_m * q);
	circle.snapshot.line_density_m3 = 0.5 * 1e20 * current_ma_m2;
	CHECK_NEAR(checking_once(&circle.snapshot, options, NULL)->greenwald_fraction, 0.5, 0.002);
}

static void check_ballooning_is_consistent(const struct margin_ballooning *ballooning)
{
	CHECK((ballooning->pressure_factor < 1) == (ballooning->unstable_count > 0));
	CHECK(!ballooning->core_unstable || ballooning->unstable_count > 0);
	float last = -1;
	for (int i = 0; i < ballooning->unstable_count; i++) {
		CHECK(last < ballooning->unstable[i].from);
		CHECK(ballooning->unstable[i].from < ballooning->unstable[i].to);
		last = ballooning->unstable[i].to;
	}
}

static void a_wall_never_raises_delta_prime_in_a_random_plasma(void)
{
	struct arena arena;
	CHECK(arena_create(&arena, FAMILY_ARENA_BYTES));
	int compared = 0;
	for (int seed = 0; seed < 2 * FAMILY_TRAITS; seed++) {
		check_case("seed %d", seed);
		struct family_recipe recipe = family_recipe(seed);
		struct margin_snapshot snapshot;
		struct arena scratch = arena;
		if (!family_build(&recipe, &scratch, &snapshot)) {
			continue;
		}
		struct margin_options options = {.n_count = 1, .n = {1}, .tolerate_sawtooth = true};
		verdict = *checking_once(&snapshot, options, NULL);
		CHECK(state_of(MARGIN_CHECK_BALLOONING) == MARGIN_CHECK_DONE);
		check_ballooning_is_consistent(&verdict.ballooning);

		options.wall = (struct margin_wall){MARGIN_WALL_CONFORMAL, .gap = 0.2};
		const struct margin_verdict *walled = checking_once(&snapshot, options, NULL);
		for (int i = 0; i < int_min(verdict.tearing_count, walled->tearing_count); i++) {
			const struct margin_tearing *open = &verdict.tearing[i];
			CHECK(isnan(open->delta_prime) == !(open->delta_prime_error > 0));
			double rise = walled->tearing[i].delta_prime - open->delta_prime;
			CHECK(!(rise > open->delta_prime_error));
			compared += !isnan(rise);
		}
	}
	CHECK(compared > 10);
	arena_destroy(&arena);
}

int main(void)
{
	RUN(checks_add_to_a_verdict_or_say_why_not);
	RUN(a_new_wall_reaches_the_solve_and_its_checks);
	RUN(the_greenwald_fraction_of_a_slender_circle);
	RUN(a_wall_never_raises_delta_prime_in_a_random_plasma);
	return check_finish();
}
