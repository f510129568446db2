#include "solver/vacuum/green.h"
#include "tests/support/check.h"
#include "tests/support/vacuum_case.h"

static struct vacuum_case one, other;

static double complex entry(const double complex *energy, int row_m, int column_m)
{
	int low = one.problem.m_low;
	return energy[row_m - low + (column_m - low) * one.problem.harmonics];
}

static void set_gap(struct vacuum_case *c, double gap)
{
	c->wall = (struct margin_wall){gap > 0 ? MARGIN_WALL_CONFORMAL : MARGIN_WALL_NONE,
				       .gap = gap};
}

static void matches_the_cylinder(void)
{
	const double major_m = 600, gaps[] = {0.02, 0.1, 0.3, 1, 10};
	vacuum_case_start(&one, EDGE_CIRCLE, major_m);
	for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++) {
		set_gap(&one, gaps[i]);
		CHECK(vacuum_case_solve(&one, NULL));
		for (int m = -4; m <= 11; m += m == -1 ? 2 : 1) {
			check_case("gap %g, m = %d", gaps[i], m);
			double s = pow(1 + gaps[i], -2 * fabs((double)m)),
			       open = 1 / (major_m * fabs((double)m));
			CHECK_NEAR(creal(entry(one.open, m, m)) / open, 1, 2e-5);
			double error =
				creal(entry(one.walled, m, m)) / (open * (1 + s) / (1 - s)) - 1;
			CHECK(error < 1e-4 && error > -2e-3);
		}
	}
}

/* The flux of m = 0 can only escape along the torus, between the edge and the wall. */
static void matches_the_cylinder_for_m_zero(void)
{
	const double major_m = 60, gaps[] = {0.02, 0.1, 0.3, 1};
	vacuum_case_start(&one, EDGE_CIRCLE, major_m);
	for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++) {
		check_case("gap %g", gaps[i]);
		set_gap(&one, gaps[i]);
		CHECK(vacuum_case_solve(&one, NULL));
		double annulus = square(0.6) * (square(1 + gaps[i]) - 1);
		CHECK_NEAR(creal(entry(one.walled, 0, 0)) * annulus / (2 * major_m), 1, 2e-4);
	}
}

/* The values come from another method: a single layer on both curves, by Kress's rule on 512
 * points. */
static void matches_another_method_on_a_shaped_edge(void)
{
	static const int pairs[5][2] = {{0, 0}, {3, 3}, {-2, -2}, {2, 3}, {1, 4}};
	static const struct {
		int n;
		double gap;
		double complex energy[5];
	} cases[] = {
		{1,
		 0,
		 {0.634129, 0.231871, 0.379729, 0.018522 + 0.009509 * I, -0.023566 + 0.013389 * I}},
		{1,
		 0.3,
		 {4.414487, 0.615911, 1.327533, 0.490000 + 0.135244 * I, 0.038084 + 0.144690 * I}},
		{3,
		 0,
		 {0.273847, 0.202812, 0.242715, 0.025583 + 0.009836 * I, -0.039276 - 0.004960 * I}},
		{3,
		 0.1,
		 {1.659391, 1.244175, 1.287106, 0.566237 + 0.127687 * I, -0.453825 - 0.185422 * I}},
	};
	vacuum_case_start(&one, EDGE_DEE, 1.7);
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		one.problem.n = cases[i].n;
		set_gap(&one, cases[i].gap);
		CHECK(vacuum_case_solve(&one, NULL));
		const double complex *energy = cases[i].gap > 0 ? one.walled : one.open;
		for (int k = 0; k < 5; k++) {
			int a = pairs[k][0], b = pairs[k][1];
			check_case("n = %d, gap %g, m = %d and %d", cases[i].n, cases[i].gap, a, b);
			double scale = sqrt(creal(entry(energy, a, a) * entry(energy, b, b)));
			CHECK_NEAR(cabs(entry(energy, a, b) - cases[i].energy[k]) / scale, 0,
				   cases[i].gap > 0 ? 5e-4 : 2e-5);
			CHECK(entry(energy, a, b) == conj(entry(energy, b, a)));
		}
	}
}

/* A ring of charge inside the plasma has a known field outside. Writes the harmonics of its flux
 * through the circular edge and returns its energy, the mean of -potential * flux. */
static double ring_field(double major_m, double complex *y)
{
	const double ring_r = major_m - 0.2, ring_z = 0.15;
	int n = one.problem.n;
	double energy = 0;
	for (int i = 0; i < VACUUM_CASE_POINTS; i++) {
		double r = one.r_m[i], z = one.z_m[i], excess[3], value[3], below[3], step = 1e-5;
		double radius[3];
		for (int k = 0; k < 3; k++) {
			double stretch = 1 + (k - 1) * step;
			radius[k] = major_m + (r - major_m) * stretch;
			excess[k] = (square(radius[k] - ring_r) + square(z * stretch - ring_z)) /
				    (2 * radius[k] * ring_r);
		}
		green_legendre_q(n, 3, excess, value, below);
		double flux =
			r * (value[2] / sqrt(radius[2]) - value[0] / sqrt(radius[0])) / (2 * step);
		energy -= value[1] / sqrt(r) * flux / VACUUM_CASE_POINTS;
		for (int k = 0; k < one.problem.harmonics; k++) {
			double phase = (one.problem.m_low + k) * TAU * i / VACUUM_CASE_POINTS;
			y[k] += flux * cexp(-I * phase) / VACUUM_CASE_POINTS;
		}
	}
	return energy;
}

static void matches_an_exact_field_up_to_the_highest_n(void)
{
	const int ns[] = {1, 2, 5, 10, 20, MARGIN_N_MAX};
	for (int i = 0; i < 12; i++) {
		double major_m = i < 6 ? 1.8 : 0.8, energy = 0;
		vacuum_case_start(&one, EDGE_CIRCLE, major_m);
		one.problem.n = ns[i % 6];
		one.problem.m_low = -32;
		one.problem.harmonics = 65;
		check_case("R = %g, n = %d", major_m, one.problem.n);
		CHECK(vacuum_case_solve(&one, NULL));
		double complex y[65] = {0};
		double exact = ring_field(major_m, y);
		for (int k = 0; k < 65 * 65; k++) {
			energy += creal(conj(y[k % 65]) * one.open[k] * y[k / 65]);
		}
		CHECK_NEAR(energy / exact, 1, 1e-4);
	}
}

static void threads_change_no_bit(void)
{
	struct team *team = team_create(3);
	struct vacuum_case *cases[] = {&one, &other};
	bool solved = team != NULL;
	for (int i = 0; i < 2; i++) {
		vacuum_case_start(cases[i], EDGE_DEE, 1.7);
		cases[i]->problem.harmonics = 80;
		set_gap(cases[i], 0.2);
		solved &= vacuum_case_solve(cases[i], i ? team : NULL);
	}
	team_destroy(team);
	CHECK(solved);
	for (int k = 0; k < 80 * 80; k++) {
		CHECK(one.open[k] == other.open[k] && one.walled[k] == other.walled[k]);
	}
}

static void flatten(struct vacuum_case *c, double height)
{
	vacuum_case_start(c, EDGE_CIRCLE, 1.7);
	for (int i = 0; i < VACUUM_CASE_POINTS; i++) {
		c->z_m[i] *= height;
	}
}

/* The first choice of points cannot tell its two sides apart; many harmonics force enough. */
static void a_very_flat_edge_is_refined(void)
{
	for (int percent = 2; percent <= 5; percent++) {
		check_case("height %d%% of the width", percent);
		flatten(&one, 0.01 * percent);
		flatten(&other, 0.01 * percent);
		other.problem.harmonics = 128;
		CHECK(vacuum_case_solve(&one, NULL) && vacuum_case_solve(&other, NULL));
		double complex corner[16 * 16];
		for (int k = 0; k < 16 * 16; k++) {
			corner[k] = other.open[k % 16 + k / 16 * 128];
		}
		struct energy_ratio ratio = energy_ratio(16, one.open, corner);
		CHECK(ratio.least > 0.998 && ratio.greatest < 1.012);
	}
}

static void what_cannot_be_resolved_is_refused(void)
{
	vacuum_case_start(&one, EDGE_DEE, 1.7);
	one.problem.m_low = 2000;
	CHECK(!vacuum_case_solve(&one, NULL) && one.verdict.reason == MARGIN_REASON_UNRESOLVED);
	CHECK_CONTAINS(one.verdict.detail, "points on the plasma's edge");
	flatten(&one, 0.002);
	CHECK(!vacuum_case_solve(&one, NULL));
	CHECK_CONTAINS(one.verdict.detail, "cannot be resolved");
	vacuum_case_start(&one, EDGE_DEE, 1.7);
	one.z_m[7] = NAN;
	CHECK(!vacuum_case_solve(&one, NULL) && one.verdict.reason == MARGIN_REASON_UNRESOLVED);
}

static void any_shortage_of_scratch_is_refused(void)
{
	static _Alignas(64) char memory[4 << 20];
	vacuum_case_start(&one, EDGE_DEE, 1.7);
	set_gap(&one, 0.5);
	struct arena arena = {.base = memory};
	while (!vacuum_energy(&one.problem, NULL, arena, one.open, one.walled, &one.verdict)) {
		CHECK_CONTAINS(one.verdict.detail, "more memory");
		arena.size += 2000;
		CHECK(arena.size < sizeof memory);
	}
}

/* Counts processor time, which a loaded machine does not stretch. */
static void a_close_wall_stops_soon_after_its_deadline(void)
{
	vacuum_case_start(&one, EDGE_DEE, 1.7);
	set_gap(&one, 0.005);
	clock_t start = clock();
	CHECK(vacuum_case_solve(&one, NULL));
	double whole_ns = 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC;
	for (int tenths = 0; tenths <= 2; tenths++) {
		check_case("%d tenths of the way", tenths);
		one.problem.deadline.mono_ns = clock_mono_ns() + (int64_t)(tenths * whole_ns / 10);
		start = clock();
		CHECK(!vacuum_case_solve(&one, NULL) && one.verdict.reason == MARGIN_REASON_LATE);
		double spent_ns = 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC;
		CHECK(spent_ns < (tenths + 4) * whole_ns / 10);
	}
}

int main(void)
{
	RUN(matches_the_cylinder);
	RUN(matches_the_cylinder_for_m_zero);
	RUN(matches_another_method_on_a_shaped_edge);
	RUN(matches_an_exact_field_up_to_the_highest_n);
	RUN(threads_change_no_bit);
	RUN(a_very_flat_edge_is_refined);
	RUN(what_cannot_be_resolved_is_refused);
	RUN(any_shortage_of_scratch_is_refused);
	RUN(a_close_wall_stops_soon_after_its_deadline);
	return check_finish();
}
