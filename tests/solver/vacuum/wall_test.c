#include "solver/geometry/polygon.h"
#include "solver/support/random.h"
#include "tests/support/check.h"
#include "tests/support/vacuum_case.h"

static struct vacuum_case one, other;

/* Round the edge of major radius 1.7 m, with a divertor slot below and a baffle beside it. */
static const struct point VESSEL[] = {{1.05, -1.2},  {1.1, -1.6},  {1.2, -1.6},
				      {1.25, -1.22}, {1.9, -1.15}, {2.4, -0.4},
				      {2.4, 0.5},    {1.9, 1.1},   {1.05, 1.1}};
enum { CORNERS = sizeof VESSEL / sizeof *VESSEL };

static bool solve_outline(struct vacuum_case *c, const struct point *points, int count)
{
	static double r_m[MARGIN_OUTLINE_MAX], z_m[MARGIN_OUTLINE_MAX];
	for (int i = 0; i < count; i++) {
		r_m[i] = points[i].r_m;
		z_m[i] = points[i].z_m;
	}
	c->wall = (struct margin_wall){MARGIN_WALL_OUTLINE, .outline = {count, r_m, z_m}};
	return vacuum_case_solve(c, NULL);
}

static bool solve_conformal(struct vacuum_case *c, double gap)
{
	c->wall = (struct margin_wall){MARGIN_WALL_CONFORMAL, .gap = gap};
	return vacuum_case_solve(c, NULL);
}

static void start_both(enum edge_shape shape, double major_m)
{
	vacuum_case_start(&one, shape, major_m);
	vacuum_case_start(&other, shape, major_m);
}

static struct energy_ratio one_over_other(void)
{
	return energy_ratio(one.problem.harmonics, one.walled, other.walled);
}

static void check_same_energy(double tolerance)
{
	struct energy_ratio ratio = one_over_other();
	CHECK_NEAR(ratio.least, 1, tolerance);
	CHECK_NEAR(ratio.greatest, 1, tolerance);
}

static void a_round_outline_is_the_conformal_wall_of_a_circle(void)
{
	static struct point points[MARGIN_OUTLINE_MAX];
	for (int i = 0; i < MARGIN_OUTLINE_MAX; i++) {
		double angle = 1 - TAU * i / MARGIN_OUTLINE_MAX;
		points[i] = (struct point){1.7 + 0.78 * cos(angle), 0.78 * sin(angle)};
	}
	start_both(EDGE_CIRCLE, 1.7);
	CHECK(solve_outline(&one, points, MARGIN_OUTLINE_MAX) && solve_conformal(&other, 0.3));
	check_same_energy(5e-4);
}

/* A thin plasma with m = 1, far from the axis, is a line dipole. */
static void a_square_matches_its_images(void)
{
	const double major_m = 6000, half = 3;
	const struct point box[] = {{major_m - half, -half},
				    {major_m + half, -half},
				    {major_m + half, half},
				    {major_m - half, half}};
	start_both(EDGE_CIRCLE, major_m);
	CHECK(solve_outline(&one, box, 4));
	/* The images of a dipole stand in columns of alternating sign, each summed in closed form.
	 */
	double sum = square(M_PI) / 3;
	for (int column = 1; column < 10; column++) {
		sum -= 2 * pow(-1, column) * square(M_PI / sinh(M_PI * column));
	}
	double s = sum * square(0.6 / (2 * half));
	int diagonal = (1 - one.problem.m_low) * (one.problem.harmonics + 1);
	double error = creal(one.walled[diagonal] / one.open[diagonal]) * (1 - s) / (1 + s) - 1;
	CHECK(error < 0 && error > -5e-4);
}

static void the_way_an_outline_is_listed_does_not_matter(void)
{
	static struct point points[MARGIN_OUTLINE_MAX];
	uint64_t seed = 3;
	start_both(EDGE_DEE, 1.7);
	CHECK(solve_outline(&other, VESSEL, CORNERS));
	for (int trial = 0; trial < 12; trial++) {
		int count = 0, way = trial % 2 ? 1 : CORNERS - 1, corner = trial % CORNERS;
		for (int side = 0; side < CORNERS; side++) {
			int next = (corner + way) % CORNERS;
			int pieces = (int)random_between(&seed, 1, 2 + trial * trial * 7);
			points[count++] = VESSEL[corner];
			for (int k = 0; k < pieces; k++) {
				points[count++] = point_between(VESSEL[corner], VESSEL[next],
								(double)k / pieces);
			}
			corner = next;
		}
		points[count] = points[0];
		check_case("trial %d, %d points", trial, count);
		CHECK(solve_outline(&one, points, count + trial / 2 % 2));
		check_same_energy(2e-4);
	}
}

/* Less room for the field can only raise its energy. */
static void a_nearer_conformal_wall_has_more_energy(void)
{
	const double gaps[] = {0.04, 0.1, 0.3, 0.6, 2, 20, 1e12};
	const struct {
		enum edge_shape shape;
		double major_m;
	} edges[] = {{EDGE_DEE, 1.7}, {EDGE_BEAN, 1.7}, {EDGE_DEE, 0.72}};
	for (int edge = 0; edge < 3; edge++) {
		start_both(edges[edge].shape, edges[edge].major_m);
		for (size_t i = 1; i < sizeof gaps / sizeof *gaps; i++) {
			check_case("edge %d, gap %g", edge, gaps[i]);
			CHECK(solve_conformal(&one, gaps[i - 1]) &&
			      solve_conformal(&other, gaps[i]));
			CHECK(one_over_other().least > 1 - 1e-4 &&
			      one_over_other().greatest > 1.001);
		}
		CHECK_NEAR(energy_ratio(16, other.walled, other.open).greatest, 1, 1e-5);
	}
}

static void a_conformal_wall_keeps_its_gap_and_stays_off_the_axis(void)
{
	static _Alignas(64) char memory[1 << 20];
	float r_m[1024], z_m[1024];
	vacuum_case_start(&one, EDGE_BEAN, 0.75);
	CHECK(solve_conformal(&one, 1));
	struct arena arena = {.base = memory, .size = sizeof memory};
	int count = vacuum_wall_outline(&one.problem, arena, 1024, r_m, z_m);
	struct polygon edge = {VACUUM_CASE_POINTS - 1, one.r_m, one.z_m};
	struct box box = outline_box(polygon_outline(&edge));
	CHECK(count > 16);
	for (int i = 0; i < count; i++) {
		double gap = polygon_nearest(&edge, (struct point){r_m[i], z_m[i]}).distance;
		CHECK(r_m[i] > 0);
		if (r_m[i] > 0.1 * box.low.r_m) {
			CHECK_NEAR(2 * gap / (box.high.r_m - box.low.r_m), 1, 0.02);
		}
	}
}

static void a_wall_that_nearly_touches_is_moved_out_and_says_so(void)
{
	const struct point touching[] = {{1.0999, -1}, {2.6, -1}, {2.6, 1}, {1.0999, 1}};
	const struct point clear[] = {{1.097, -1}, {2.6, -1}, {2.6, 1}, {1.097, 1}};
	start_both(EDGE_CIRCLE, 1.7);
	CHECK(solve_outline(&one, touching, 4) && solve_outline(&other, clear, 4));
	CHECK_CONTAINS(one.verdict.equilibrium.assumed[0], "moved out to 3 mm");
	CHECK(other.verdict.equilibrium.assumed_count == 0);
	CHECK(one_over_other().least > 1 - 1e-3);
	CHECK(solve_conformal(&other, 1e-9));
	CHECK_CONTAINS(other.verdict.equilibrium.assumed[0], "raised from 1e-09 to 0.005");
	/* Nowhere is the wall closer than that conformal one. */
	CHECK(one_over_other().greatest < 1);
}

static void a_fin_of_no_thickness_acts_like_a_thin_one(void)
{
	struct point fin[] = {{0.9, -1.4}, {2.8, -1.4}, {2.8, 0},   {2.35, 0}, {2.35, 0},
			      {2.7, 0},	   {2.8, 0},	{2.8, 1.4}, {0.9, 1.4}};
	start_both(EDGE_DEE, 1.7);
	CHECK(solve_outline(&one, fin, 9));
	fin[4].z_m = fin[5].z_m = fin[6].z_m = 2e-4;
	CHECK(solve_outline(&other, fin, 9));
	check_same_energy(3e-3);
}

static void a_tiny_loop_is_not_a_crossing(void)
{
	const struct point box[] = {{1, -1.2}, {2.5, -1.2}, {2.5, 1.2}, {1, 1.2}};
	const struct point overshot[] = {
		{0.999, -1.2}, {2.5, -1.2}, {2.5, 1.2}, {1, 1.2}, {1, -1.201}};
	start_both(EDGE_DEE, 1.7);
	CHECK(solve_outline(&one, overshot, 5) && solve_outline(&other, box, 4));
	check_same_energy(5e-4);
}

static void impossible_walls_say_where(void)
{
	static const struct {
		struct point points[4];
		const char *cause;
	} cases[] = {
		{{{1, -1}, {2.06, -1}, {2.06, 1}, {1, 1}}, "cuts the plasma at R = 2.060 m, Z = "},
		{{{1.6, 0}, {1.8, 0}, {1.8, 0.1}, {1.6, 0.1}},
		 "inside the plasma: it spans R = 1.600"},
		{{{100, -90}, {250, -90}, {250, 90}, {100, 90}}, "does not enclose the plasma"},
		{{{1, -1}, {5, 2}, {5, -1}, {1, 2}}, "crosses itself at R = 3.000 m, Z = 0.500 m"},
		{{{1, -1}, {3, -1}, {3, NAN}, {1, 1}}, "point 3 of the wall"},
		{{{-1, -1}, {3, -1}, {3, 1}, {1, 1}}, "point 1 of the wall"},
		{{{1, -1}, {3, 1}, {3, 1}, {1, -1}}, "under 3 different points"},
	};
	vacuum_case_start(&one, EDGE_CIRCLE, 1.7);
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		check_case("%s", cases[i].cause);
		CHECK(!solve_outline(&one, cases[i].points, 4));
		CHECK(one.verdict.reason == MARGIN_REASON_BAD_INPUT);
		CHECK_CONTAINS(one.verdict.detail, cases[i].cause);
	}
	CHECK(!solve_conformal(&one, 0) && !solve_conformal(&one, NAN));
}

/* Random corners, and fins that point at the centre. With `retraced`, the outline runs up and down
 * each fin once more: the same metal, in other panels. */
static int random_star(uint64_t seed, double size, bool retraced, struct point *points)
{
	int corners = (int)random_between(&seed, 16, 40), count = 0;
	for (int i = 0; i < corners; i++) {
		double angle = TAU * (i + random_between(&seed, 0, 0.99)) / corners;
		double radius = 0.66 + 0.8 * square(random_between(&seed, 0, 1));
		double fin = random_between(&seed, 0, radius - 0.66);
		const double depths[] = {0, 1, 0.37, 0.81, 0.37};
		int steps = retraced ? 5 : 3;
		for (int k = 0; k < (i % 3 == 0 ? steps : 1); k++) {
			double reach = size * (radius - depths[k] * fin);
			points[count++] =
				(struct point){1.7 + reach * cos(angle), reach * sin(angle)};
		}
	}
	return count;
}

static void random_walls_depend_only_on_their_metal(void)
{
	struct point points[128];
	start_both(EDGE_CIRCLE, 1.7);
	for (int seed = 0; seed < 20; seed++) {
		one.problem.n = other.problem.n = 1 + seed % 5;
		check_case("seed %d", seed);
		CHECK(solve_outline(&one, points, random_star(seed, 1, false, points)));
		CHECK(solve_outline(&other, points, random_star(seed, 1, true, points)));
		check_same_energy(2e-3);
		CHECK(solve_outline(&other, points, random_star(seed, 1.02, false, points)));
		CHECK(one_over_other().least > 1);
	}
}

int main(void)
{
	RUN(a_round_outline_is_the_conformal_wall_of_a_circle);
	RUN(a_square_matches_its_images);
	RUN(the_way_an_outline_is_listed_does_not_matter);
	RUN(a_nearer_conformal_wall_has_more_energy);
	RUN(a_conformal_wall_keeps_its_gap_and_stays_off_the_axis);
	RUN(a_wall_that_nearly_touches_is_moved_out_and_says_so);
	RUN(a_fin_of_no_thickness_acts_like_a_thin_one);
	RUN(a_tiny_loop_is_not_a_crossing);
	RUN(impossible_walls_say_where);
	RUN(random_walls_depend_only_on_their_metal);
	return check_finish();
}
