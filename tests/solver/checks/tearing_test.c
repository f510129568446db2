#include "solver/support/numeric.h"
#include "tests/support/check.h"
#include "tests/support/checking.h"
#include "tests/support/family.h"

static const double EDGE_PSI_N = 0.99;

static const struct family_recipe CYLINDER = {.aspect_ratio = 30,
					      .elongation = 1,
					      .q0 = 1.2,
					      .q_edge = 3.6,
					      .slope = 0.8,
					      .beta_n = 0.001,
					      .grid_points = 129};

static const struct family_recipe SHAPED = {.aspect_ratio = 3,
					    .elongation = 1.6,
					    .triangularity = 0.3,
					    .q0 = 0.95,
					    .q_edge = 3.4,
					    .slope = 1.1,
					    .beta_n = 0.8,
					    .grid_points = 129};

/* A straight cylinder with B = R = 1, as functions of x = psi_N. */
static double q_at(double x)
{
	return family_q(&CYLINDER, x);
}

static double r_squared_at(double x)
{
	double sum = q_at(0) + q_at(x);
	for (int k = 1; k < 32; k++) {
		sum += (k % 2 ? 4 : 2) * q_at(x * k / 32);
	}
	return 2 * sum * x / (3 * 32);
}

static double current_at(double x)
{
	const double step = 1e-4;
	double slope = (1 / q_at(x + step) - 1 / q_at(x - step)) / (2 * step);
	return (2 + r_squared_at(x) * slope) / q_at(x);
}

/* The slope against x of u = r psi' / psi, from Newcomb's equation. */
static double u_slope(int m, int n, double x, double u)
{
	const double step = 1e-4;
	double q = q_at(x), drive = (current_at(x + step) - current_at(x - step)) / (2 * step);
	return q * ((m * m - u * u) / r_squared_at(x) + drive / (1 - n * q / m));
}

/* By midpoint steps that shrink towards the axis and the surface. */
static double u_beside(int m, int n, double x, double u, double surface)
{
	double goal = surface + copysign(1e-7, x - surface);
	while (fabs(x - goal) > 1e-14) {
		double most = fmin(0.01 * fmin(fabs(x - surface), x), 1e-3);
		double step = copysign(fmin(most, fabs(goal - x)), goal - x);
		u += step * u_slope(m, n, x + step / 2, u + step / 2 * u_slope(m, n, x, u));
		x += step;
	}
	return u;
}

static double cylinder_delta_prime(int m, int n, double gap)
{
	double inner = 0, outer = 1, q = (double)m / n, q_edge = q_at(EDGE_PSI_N);
	for (int halving = 0; halving < 50; halving++) {
		double middle = (inner + outer) / 2;
		inner = q_at(middle) < q ? middle : inner;
		outer = q_at(middle) < q ? outer : middle;
	}
	double image = gap > 0 ? pow(1 + gap, -2 * m) : 0;
	double on_edge =
		-m * (1 + image) / (1 - image) + current_at(EDGE_PSI_N) * q_edge / (1 - q_edge / q);
	double jump = u_beside(m, n, EDGE_PSI_N, on_edge, inner) - u_beside(m, n, 1e-3, m, inner);
	return jump * q / r_squared_at(inner);
}

static void a_slender_torus_has_the_cylinders_delta_prime(void)
{
	struct arena arena;
	struct margin_snapshot snapshot;
	CHECK(arena_create(&arena, FAMILY_ARENA_BYTES) &&
	      family_build(&CYLINDER, &arena, &snapshot));
	for (int walled = 0; walled < 2; walled++) {
		struct margin_options options = {
			.n_count = 2, .n = {1, 2}, .edge_psi_n = EDGE_PSI_N};
		options.wall = (struct margin_wall){walled, .gap = walled * 0.2};
		const struct margin_verdict *verdict = checking_once(&snapshot, options, NULL);
		CHECK(verdict->tearing_count == 2 + 5);
		for (int i = 0; i < verdict->tearing_count; i++) {
			const struct margin_tearing *got = &verdict->tearing[i];
			check_case("%d/%d, walled %d", got->m, got->n, walled);
			double exact = cylinder_delta_prime(got->m, got->n, options.wall.gap);
			CHECK_NEAR(q_at(got->psi_n), (double)got->m / got->n, 2e-3);
			CHECK_NEAR(got->delta_prime, exact, 0.1 + 0.015 * fabs(exact));
			CHECK_NEAR(got->delta_prime, exact, got->delta_prime_error);
			CHECK_NEAR(got->d_r, 0, 1e-3);
		}
	}
	arena_destroy(&arena);
}

static void the_ramp_has_strides_values_up_to_the_pole_and_none_beyond(void)
{
	static const struct {
		const char *path;
		double delta_prime, d_r;
	} rows[] = {
		{"tests/data/dshape_P0.80.geqdsk", 23.37, -0.05086},
		{"tests/data/dshape_P1.25.geqdsk", 513.5, -0.07508},
		{"tests/data/dshape_P1.35.geqdsk", NAN, -0.08005},
	};
	struct margin_options options = {.n_count = 1, .n = {1}, .edge_psi_n = EDGE_PSI_N};
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("%s", rows[i].path);
		const struct margin_tearing *got = checking_file(rows[i].path, options)->tearing;
		CHECK(got->m == 2 && got->n == 1);
		CHECK_NEAR(got->d_r, rows[i].d_r, 2e-4);
		if (isnan(rows[i].delta_prime)) {
			CHECK(isnan(got->delta_prime) && isnan(got->delta_prime_error));
		} else {
			CHECK_NEAR(got->delta_prime / rows[i].delta_prime, 1, 0.01);
		}
	}
}

/* The margin of the free internal kink wanders through zero there, and Delta' with it. */
static void a_sawtooth_does_not_move_the_2_1(void)
{
	check_needs_shared();
	struct margin_options options = {.n_count = 1, .n = {1}, .tolerate_sawtooth = true};
	const char *paths[] = {"../shared/discharges/cmod-1120914027/g1120914027.00920",
			       "../shared/discharges/cmod-1120914027/g1120914027.01320"};
	for (int i = 0; i < 2; i++) {
		const struct margin_tearing *got = checking_file(paths[i], options)->tearing;
		CHECK(got[0].m == 1 && isnan(got[0].delta_prime) && got[1].m == 2);
		CHECK_NEAR(got[1].delta_prime, 1.8, 0.1);
	}
}

static void a_stable_core_counts_although_it_is_held_for_the_margin(void)
{
	struct arena arena;
	struct margin_snapshot snapshot;
	CHECK(arena_create(&arena, FAMILY_ARENA_BYTES) && family_build(&SHAPED, &arena, &snapshot));
	struct margin_options options = {.n_count = 1, .n = {1}, .edge_psi_n = EDGE_PSI_N};
	struct margin_tearing free = checking_once(&snapshot, options, NULL)->tearing[1];
	options.tolerate_sawtooth = true;
	struct margin_tearing got = checking_once(&snapshot, options, NULL)->tearing[1];
	CHECK_NEAR(got.delta_prime, free.delta_prime, 0.03);
	CHECK(got.delta_prime_error > free.delta_prime_error + 0.1);
	arena_destroy(&arena);
}

static void the_first_rung_alone_is_within_its_error_at_low_and_high_q(void)
{
	static struct margin_verdict fine;
	struct family_recipe recipes[] = {SHAPED, SHAPED};
	recipes[0].q0 = 1.035; /* any nearer 1, and the first rung never stands alone */
	recipes[1].aspect_ratio = 1.6;
	recipes[1].q0 = 2.3;
	recipes[1].q_edge = 11.5;
	for (int k = 0; k < 2; k++) {
		struct arena arena;
		struct margin_snapshot snapshot;
		CHECK(arena_create(&arena, FAMILY_ARENA_BYTES) &&
		      family_build(&recipes[k], &arena, &snapshot));
		struct margin_options options = {.n_count = 1, .n = {1}, .edge_psi_n = EDGE_PSI_N};
		fine = *checking_once(&snapshot, options, NULL);
		const struct margin_verdict *recalled = checking_recalled(&snapshot, options);
		CHECK(fine.tearing_count > 1 && recalled->tearing_count == fine.tearing_count);
		/* The 3/1 of the second is in a deep well. */
		for (int i = k; i < fine.tearing_count; i++) {
			const struct margin_tearing *got = &recalled->tearing[i];
			check_case("q0 = %g, m = %d", recipes[k].q0, got->m);
			CHECK_NEAR(got->delta_prime, fine.tearing[i].delta_prime,
				   got->delta_prime_error);
			CHECK(got->delta_prime_error < 1 + 0.25 * fabsf(got->delta_prime));
		}
		arena_destroy(&arena);
	}
}

int main(void)
{
	RUN(a_slender_torus_has_the_cylinders_delta_prime);
	RUN(the_ramp_has_strides_values_up_to_the_pole_and_none_beyond);
	RUN(a_sawtooth_does_not_move_the_2_1);
	RUN(a_stable_core_counts_although_it_is_held_for_the_margin);
	RUN(the_first_rung_alone_is_within_its_error_at_low_and_high_q);
	return check_finish();
}
