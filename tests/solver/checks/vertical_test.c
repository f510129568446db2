/* A slender ellipse of even current between two loops, where it moves as a filament does. */
#include "solver/support/numeric.h"
#include "tests/support/check.h"
#include "tests/support/checking.h"
#include "tests/support/specimen.h"

static const double R_M = 3, EPSILON = 0.02, A_M = R_M * EPSILON;
static const double SIDE_M = 0.3 * A_M, RESISTANCE_OHM = 1e-3;

/* The first circuit is a coil, which has no current in the mode. */
static struct rig {
	struct margin_conductor conductors[4];
	struct margin_channel circuits[4];
	double limiter_r_m[4], limiter_z_m[4];
	struct margin_machine machine;
} rig;

static struct specimen plasma;

static void add_loop(int index, double r, double z)
{
	double low_r = r - SIDE_M / 2, low_z = z - SIDE_M / 2;
	rig.conductors[index] =
		(struct margin_conductor){1,
					  {low_r, low_r + SIDE_M, low_r + SIDE_M, low_r},
					  {low_z, low_z, low_z + SIDE_M, low_z + SIDE_M}};
	rig.circuits[index] = (struct margin_channel){.name = "loop",
						      .conductor_count = 1,
						      .conductors = &rig.conductors[index],
						      .resistance_ohm = RESISTANCE_OHM};
}

static void build(double elongation, double height_m)
{
	specimen_solovev(&plasma, (struct solovev){EPSILON, elongation, 1.5, false, 65, 65});
	double inner = R_M * sqrt(1 - 2 * EPSILON), outer = R_M + 1.3 * A_M, top = 1.5 * A_M;
	rig = (struct rig){.limiter_r_m = {inner, outer, outer, inner},
			   .limiter_z_m = {-top, -top, top, top}};
	add_loop(0, R_M + 20 * A_M, 0);
	add_loop(1, R_M, height_m);
	add_loop(2, R_M, -height_m);
	rig.machine = (struct margin_machine){.count = {1, 2},
					      .channels = {rig.circuits, rig.circuits + 1},
					      .limiter = {4, rig.limiter_r_m, rig.limiter_z_m}};
}

static const struct margin_verdict *check(void)
{
	struct margin_options options = {
		.n_count = 1, .n = {1}, .checks_off = ~(1U << MARGIN_CHECK_VERTICAL)};
	return checking_once(&plasma.snapshot, options, &rig.machine);
}

/* Of opposite currents in the two loops. A square's mean distance from itself is 0.447 sides. */
static double inductance_h(double height_m)
{
	return MU0 * R_M * log(2 * height_m / (0.447 * SIDE_M));
}

/* All of this plasma's answer is a sheet on its boundary, which the lattice blurs. That is the
 * worst case. */
static void its_margin_is_that_of_a_filament_between_two_loops(void)
{
	const double elongation = 1.3, b_m = elongation * A_M;
	for (int k = 0; k < 2; k++) {
		double height_m = (3 + k) * A_M;
		build(elongation, height_m);

		/* For each metre of shift and square ampere: the pull of the field that makes the
		 * ellipse, and the push of the loops. */
		double pull =
			2 * MU0 * R_M * (b_m - A_M) / ((square(A_M) + square(b_m)) * (A_M + b_m));
		double mean_m = (height_m + sqrt(square(height_m) - square(b_m) + square(A_M))) / 2;
		double push = 2 * square(MU0 * R_M / mean_m) / inductance_h(height_m);
		CHECK_NEAR((1 + check()->vertical.margin) / (push / pull), 1, 0.05);
	}
}

static void it_grows_at_the_loops_own_rate_over_its_margin(void)
{
	build(1.1, 2.5 * A_M);
	struct margin_vertical got = check()->vertical;
	double decay_per_s = RESISTANCE_OHM / inductance_h(2.5 * A_M);
	CHECK_NEAR(got.growth_rate_per_s * got.margin / decay_per_s, 1, 0.01);
	CHECK_NEAR(got.growth_rate_shorted_per_s / got.growth_rate_per_s, 1, 0.01);
}

static void a_stable_plasma_has_rate_zero_and_one_past_the_limit_has_none(void)
{
	build(1, 2.5 * A_M);
	struct margin_vertical flat = check()->vertical;
	CHECK(flat.growth_rate_per_s == 0 && flat.growth_rate_shorted_per_s == 0);
	CHECK(isnan(flat.margin));

	build(1.1, 4 * A_M);
	struct margin_vertical lost = check()->vertical;
	CHECK(lost.margin < 0 && isnan(lost.growth_rate_per_s));
}

static void placeholders_and_bare_coils_leave_the_held_rate(void)
{
	build(1.1, 2.5 * A_M);
	double rate_per_s = check()->vertical.growth_rate_per_s;
	rig.machine.count[MARGIN_PASSIVES]++; /* with no conductors and no resistance */
	rig.circuits[0].resistance_ohm = 0;
	struct margin_vertical got = check()->vertical;
	CHECK_NEAR(got.growth_rate_per_s / rate_per_s, 1, 1e-3);
	CHECK(isnan(got.growth_rate_shorted_per_s));
}

/* A reconstruction that has not converged: the rate hangs on a few percent of the current. */
static void profiles_that_disagree_with_the_map_do_not_move_it(void)
{
	build(1.1, 2.5 * A_M);
	double margin = check()->vertical.margin;
	for (int i = 0; i < plasma.snapshot.profile_count; i++) {
		plasma.pressure_pa[i] *= 1.02;
		plasma.p_prime[i] *= 1.02;
	}
	CHECK_NEAR(check()->vertical.margin, margin, 0.01);
}

static void a_plasma_from_another_machine_is_refused(void)
{
	build(1.1, 2.5 * A_M);
	rig.limiter_r_m[0] = rig.limiter_r_m[3] = R_M - 0.8 * A_M;
	CHECK_CONTAINS(check()->checks[MARGIN_CHECK_VERTICAL].why, "does not fit");
	rig.limiter_r_m[0] = rig.limiter_r_m[3] = R_M - 1.3 * A_M;
	const struct margin_verdict *verdict = check();
	CHECK(verdict->checks[MARGIN_CHECK_VERTICAL].state == MARGIN_CHECK_FAILED);
	CHECK(isnan(verdict->vertical.growth_rate_per_s));
}

int main(void)
{
	RUN(its_margin_is_that_of_a_filament_between_two_loops);
	RUN(it_grows_at_the_loops_own_rate_over_its_margin);
	RUN(a_stable_plasma_has_rate_zero_and_one_past_the_limit_has_none);
	RUN(placeholders_and_bare_coils_leave_the_held_rate);
	RUN(profiles_that_disagree_with_the_map_do_not_move_it);
	RUN(a_plasma_from_another_machine_is_refused);
	return check_finish();
}
