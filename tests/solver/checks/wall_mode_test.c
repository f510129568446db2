#include "solver/checks/wall_mode/thin_wall.h"
#include "tests/support/check.h"
#include "tests/support/checking.h"
#include "tests/support/family.h"
#include "tests/support/vacuum_case.h"

/* In a cylinder gamma tau = -(W_no_wall / W_wall) 2 m / (1 - (a / b)^(2 m)), with tau = mu0 b / s
 * (Freidberg, Ideal MHD). At that rate the plasma's and the vacuum's energies must cancel. */
static void a_cylinder_grows_at_freidbergs_rate(void)
{
	static struct vacuum_case circle;
	const double a_m = 0.6, gap = 0.3, resistance_ohm = 1e-4, energy_ratio = -0.7;
	vacuum_case_start(&circle, EDGE_CIRCLE, 30);
	circle.wall = (struct margin_wall){MARGIN_WALL_CONFORMAL, .gap = gap};
	struct arena arena;
	struct thin_wall wall;
	CHECK(vacuum_case_solve(&circle, NULL) && arena_create(&arena, 64 << 20));
	CHECK(thin_wall_make(&wall, &circle.problem, resistance_ohm, NULL, &arena));
	struct edge_form open = {circle.problem.m_low, circle.problem.harmonics, circle.open};
	for (int m = 1; m <= 4; m++) {
		check_case("m = %d", m);
		int diagonal = (m - open.m_low) * (open.size + 1);
		double without = creal(circle.open[diagonal]),
		       with = creal(circle.walled[diagonal]);
		double plasma = (energy_ratio * with - without) / (1 - energy_ratio);
		double tau_s = MU0 * a_m * (1 + gap) / resistance_ohm;
		double rate = -energy_ratio * 2 * m / (1 - pow(1 + gap, -2 * m)) / tau_s;
		double vacuum =
			creal(thin_wall_energy(&wall, open, rate, &arena).entries[diagonal]);
		CHECK_NEAR((plasma + vacuum) / (with - without), 0, 0.005);
	}
	arena_destroy(&arena);
}

static struct margin_mode mode_of(const char *path, double gap, double resistance_ohm)
{
	struct margin_options options = {.n_count = 1,
					 .n = {1},
					 .wall = {MARGIN_WALL_CONFORMAL, .gap = gap},
					 .wall_resistance_ohm = resistance_ohm};
	return checking_file(path, options)->modes[0];
}

static void the_rate_runs_from_zero_to_infinity_between_the_limits(void)
{
	const char *between = "tests/data/dshape_P1.35.geqdsk";
	CHECK(mode_of("tests/data/dshape_P1.25.geqdsk", 0.3, 1e-4).wall_growth_rate_per_s == 0);
	CHECK(isnan(mode_of("tests/data/dshape_P2.10.geqdsk", 0.3, 1e-4).wall_growth_rate_per_s));
	CHECK(isnan(mode_of(between, 0.3, 0).wall_growth_rate_per_s));

	double usual = mode_of(between, 0.3, 1e-4).wall_growth_rate_per_s;
	CHECK_NEAR(mode_of(between, 0.3, 3e-4).wall_growth_rate_per_s / usual, 3, 0.005);

	/* As the wall recedes its margin nears zero, and the rate goes as one over that. */
	struct margin_mode far = mode_of(between, 0.7, 1e-4),
			   further = mode_of(between, 0.77, 1e-4);
	CHECK(further.margin > 0 && further.margin < 0.6 * far.margin);
	CHECK_NEAR(further.wall_growth_rate_per_s * further.margin /
			   (far.wall_growth_rate_per_s * far.margin),
		   1, 0.15);
}

static void the_first_rung_alone_gives_the_same_rate_at_low_and_high_q(void)
{
	const struct family_recipe recipes[] = {
		{.aspect_ratio = 3,
		 .elongation = 1.6,
		 .triangularity = 0.3,
		 .q0 = 1.2,
		 .q_edge = 3.7,
		 .slope = 0.9,
		 .beta_n = 3,
		 .grid_points = 129},
		{.aspect_ratio = 2,
		 .elongation = 1.8,
		 .triangularity = 0.3,
		 .q0 = 2.3,
		 .q_edge = 9.5,
		 .slope = 0.9,
		 .beta_n = 3,
		 .grid_points = 129},
	};
	struct margin_options options = {.n_count = 1,
					 .n = {1},
					 .wall = {MARGIN_WALL_CONFORMAL, .gap = 0.2},
					 .wall_resistance_ohm = 1e-4};
	for (int k = 0; k < 2; k++) {
		check_case("q0 = %g", recipes[k].q0);
		struct arena arena;
		struct margin_snapshot snapshot;
		CHECK(arena_create(&arena, FAMILY_ARENA_BYTES) &&
		      family_build(&recipes[k], &arena, &snapshot));
		struct margin_mode fine = checking_once(&snapshot, options, NULL)->modes[0];
		struct margin_mode got = checking_recalled(&snapshot, options)->modes[0];
		CHECK_NEAR(got.wall_growth_rate_per_s / fine.wall_growth_rate_per_s, 1, 0.02);
		arena_destroy(&arena);
	}
}

int main(void)
{
	RUN(a_cylinder_grows_at_freidbergs_rate);
	RUN(the_rate_runs_from_zero_to_infinity_between_the_limits);
	RUN(the_first_rung_alone_gives_the_same_rate_at_low_and_high_q);
	return check_finish();
}
