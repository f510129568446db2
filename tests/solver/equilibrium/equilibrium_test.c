#include "protocol/geqdsk.h"
#include "solver/equilibrium/equilibrium.h"
#include "solver/support/random.h"
#include "tests/support/check.h"
#include "tests/support/specimen.h"

#include <float.h>
#include <string.h>

static const struct solovev LIMITED = {0.3, 1.6, 1.2, false, 97, 120};
static const struct solovev DIVERTED = {0.25, 1.1, 1.2, true, 96, 129};

static struct arena arena;
static struct specimen specimen;
static struct margin_snapshot *const snapshot = &specimen.snapshot;
static struct equilibrium equilibrium;
static struct margin_verdict verdict;
static const struct margin_equilibrium *const figures = &verdict.equilibrium;

static bool build(void)
{
	struct arena fresh = arena;
	margin_verdict_clear(&verdict);
	return equilibrium_build(snapshot, &fresh, &equilibrium, &verdict);
}

static bool is_balanced(void)
{
	return figures->force_balance_error < BALANCE_CONVINCING;
}

static void load(const char *path)
{
	static struct geqdsk file;
	char why[MARGIN_DETAIL_SIZE];
	geqdsk_free(&file);
	CHECK(geqdsk_read(path, &file, why));
	specimen_copy(&specimen, &file.snapshot);
}

static void check_assumed(const char *words)
{
	char all[sizeof figures->assumed + 1] = "";
	for (int i = 0, used = 0; i < figures->assumed_count; i++) {
		used += snprintf(all + used, sizeof all - used, "%s;", figures->assumed[i]);
	}
	CHECK_CONTAINS(all, words ? words : "");
	CHECK(words || figures->assumed_count == 0);
}

static void check_refused(enum margin_reason reason, const char *words)
{
	CHECK(!build());
	CHECK_CONTAINS(verdict.detail, words);
	CHECK(verdict.reason == reason);
}

static void spline_is_exact_for_a_cubic(void)
{
	for (int count = 4; count < 50; count += 5) {
		double values[50];
		for (int i = 0; i < count; i++) {
			values[i] = pow(i / (count - 1.0) - 0.3, 3);
		}
		struct arena fresh = arena;
		struct profile profile;
		CHECK(profile_fit(&profile, values, count, &fresh));
		for (int i = 0; i <= 70; i++) {
			CHECK_NEAR(profile_value(&profile, i / 70.0), pow(i / 70.0 - 0.3, 3),
				   1e-14);
			CHECK_NEAR(profile_slope(&profile, i / 70.0), 3 * square(i / 70.0 - 0.3),
				   1e-12);
		}
	}
}

/* A thin circular Solovev plasma has a flat current: li = 1/2 and beta_p = 1. */
static void figures_match_the_cylinder(void)
{
	specimen_solovev(&specimen, (struct solovev){0.01, 1, 2, false, 65, 65});
	CHECK(build());
	double minor_radius = 0.03, poloidal_field = 2 * 0.01 / 2;
	double current = TAU * minor_radius * poloidal_field / MU0;
	double beta_n = 100 * square(poloidal_field / 2) * minor_radius * 2 / (current * 1e-6);
	CHECK_NEAR(figures->ip_a / current, 1, 1e-3);
	CHECK_NEAR(figures->beta_n / beta_n, 1, 1e-3);
	CHECK_NEAR(figures->li, 0.5, 1e-3);
	CHECK_NEAR(figures->beta_p, 1, 1e-3);
	CHECK_NEAR(figures->q0, 2, 1e-4);
	CHECK_NEAR(figures->q_min, 2, 1e-4);
	CHECK_NEAR(figures->axis_r_m, 3, 1e-7);
	snapshot->ip_a = -1.02 * current;
	CHECK(build());
	CHECK_NEAR(figures->ip_a / current, -1, 1e-3);
}

/* The separatrix is the line R = R_x and the ellipse R^2 + (2 Z / elongation)^2 = R_outer^2. */
static void figures_reach_into_the_corners(void)
{
	enum { STEPS = 20000 };
	specimen_solovev(&specimen, DIVERTED);
	CHECK(build());
	double inner = 3 * sqrt(1 - 2 * DIVERTED.epsilon),
	       outer = 3 * sqrt(1 + 2 * DIVERTED.epsilon);
	double height = outer * DIVERTED.elongation / 2, corner = acos(inner / outer);
	double perimeter = 2 * height * sin(corner), current = 0;
	double volume = 0, pressure_volume = 0;
	for (int i = 0; i < STEPS; i++) {
		double t = (i + 0.5) * corner / STEPS, r = outer * cos(t), z = height * sin(t);
		double area = 2 * z * outer * sin(t) * corner / STEPS;
		perimeter += 2 * hypot(outer * sin(t), height * cos(t)) * corner / STEPS;
		current -= area * (r * specimen.p_prime[0] + specimen.ff_prime[0] / (MU0 * r));
		volume += area * r;
		/* The pressure is a parabola in Z that vanishes on the boundary. */
		double midplane = 1 - square((r * r - 9) / (18 * DIVERTED.epsilon));
		pressure_volume += area * r * specimen.pressure_pa[0] * midplane * 2 / 3;
	}
	double beta_p = 2 * pressure_volume / volume * square(perimeter / current) / MU0;
	CHECK_NEAR(figures->ip_a / current, 1, 2e-3);
	CHECK_NEAR(figures->beta_p / beta_p, 1, 5e-3);
}

static void every_grid_gives_the_same_plasma(void)
{
	static const int sizes[][2] = {{257, 257}, {33, 33}, {34, 1025}, {400, 600}, {1025, 1025}};
	for (int diverted = 0; diverted < 2; diverted++) {
		double q95 = NAN;
		for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
			check_case("%d x %d, diverted %d", sizes[k][0], sizes[k][1], diverted);
			struct solovev shape = diverted ? DIVERTED : LIMITED;
			shape.r_count = sizes[k][0];
			shape.z_count = sizes[k][1];
			specimen_solovev(&specimen, shape);
			CHECK(build());
			q95 = k ? q95 : figures->q95;
			CHECK_NEAR(figures->q95 / q95, 1, 1e-4);
			CHECK(equilibrium.diverted == diverted);
			CHECK(figures->force_balance_error < 1e-3);
			check_assumed(NULL);
		}
	}
}

static void prepare(int plasma)
{
	if (plasma < 2) {
		specimen_solovev(&specimen, plasma ? DIVERTED : LIMITED);
	} else {
		load("tests/data/dshape_P1.10.geqdsk");
	}
}

static void oddities_change_nothing_and_are_listed(void)
{
	for (int plasma = 0; plasma < 3; plasma++) {
		prepare(plasma);
		CHECK(build());
		struct margin_equilibrium clean = *figures;
		for (const struct oddity *odd = ODDITIES; odd < ODDITIES + ODDITY_COUNT; odd++) {
			check_case("plasma %d, %s", plasma, odd->name);
			prepare(plasma);
			odd->apply(&specimen);
			CHECK(build());
			CHECK(is_balanced());
			CHECK(equilibrium.diverted == (plasma == 1));
			CHECK_NEAR(figures->q95 / clean.q95, 1, odd->tolerance);
			CHECK_NEAR(figures->beta_n / clean.beta_n, 1, 1e-3);
			check_assumed(odd->assumed);
		}
	}
}

static void move_boundary(double *copy, double psi_n)
{
	*copy = snapshot->psi_axis + psi_n * (*copy - snapshot->psi_axis);
}

static void wrong_boundary_is_recovered(void)
{
	static const double places[] = {NAN, 0, 0.5, 0.93, 1.04, 1.5, -1};
	for (int plasma = 1; plasma < 3; plasma++) {
		prepare(plasma);
		CHECK(build());
		double q95 = figures->q95;
		for (size_t k = 0; k < sizeof places / sizeof *places; k++) {
			check_case("plasma %d, boundary at %g", plasma, places[k]);
			prepare(plasma);
			move_boundary(&snapshot->psi_boundary, places[k]);
			move_boundary(&snapshot->psi_boundary_repeated, places[k]);
			CHECK(build());
			CHECK_NEAR(figures->q95 / q95, 1, 1e-3);
			check_assumed("boundary");
		}
	}
}

static void ambiguous_boundary_is_refused(void)
{
	specimen_solovev(&specimen, LIMITED);
	move_boundary(&snapshot->psi_boundary, 0.98);
	move_boundary(&snapshot->psi_boundary_repeated, 1.02);
	check_refused(MARGIN_REASON_BAD_INPUT, "ambiguous");
	snapshot->psi_boundary = snapshot->psi_boundary_repeated = NAN;
	check_refused(MARGIN_REASON_BAD_INPUT, "does not fit the map");
}

static void wrong_pressure_gives_way_only_to_a_sound_slope(void)
{
	static const double factors[] = {-1, 0.5, 1.5, 2, TAU, 1000};
	for (int plasma = 0; plasma < 3; plasma++) {
		for (size_t k = 0; k < sizeof factors / sizeof *factors; k++) {
			check_case("plasma %d, pressure times %g", plasma, factors[k]);
			prepare(plasma);
			for (int i = 0; i < snapshot->profile_count; i++) {
				specimen.pressure_pa[i] *= factors[k];
			}
			CHECK(build() && figures->force_balance_error < 0.01);
			check_assumed("p' and FF' are integrated");
			snapshot->p_prime = NULL;
			CHECK(build());
			CHECK(!is_balanced());
		}
	}
}

static void damage_is_named(void)
{
	const struct {
		double *where, value;
		const char *words;
	} cases[] = {
		{&specimen.psi[0], NAN, "psi is NaN at point 1 along R and 1 along Z"},
		{&specimen.psi[97 * 60 + 40], -INFINITY,
		 "infinite at point 41 along R and 61 along Z"},
		{&specimen.f_tm[4], NAN, "F is NaN at point 5"},
		{&specimen.f_tm[4], -1, "changes sign"},
		{&specimen.pressure_pa[96], INFINITY, "pressure is infinite at point 97"},
		{&snapshot->r_max_m, 0.1, "the grid runs"},
		{&snapshot->z_min_m, NAN, "the grid runs"},
	};
	for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
		specimen_solovev(&specimen, LIMITED);
		*cases[k].where = cases[k].value;
		check_refused(MARGIN_REASON_BAD_INPUT, cases[k].words);
	}
	specimen_solovev(&specimen, LIMITED);
	snapshot->profile_count = 3;
	check_refused(MARGIN_REASON_BAD_INPUT, "profiles have 3 points");
	snapshot->r_count = MARGIN_GRID_MAX + 1;
	check_refused(MARGIN_REASON_BAD_INPUT, "1026 x 120");

	specimen_solovev(&specimen, LIMITED);
	ODDITIES[ODDITY_COUNT - 1].apply(&specimen);
	specimen.psi[97 * 70 + 40] = NAN;
	check_refused(MARGIN_REASON_BAD_INPUT, "inside the plasma");
}

static void open_surfaces_and_vacuum_are_told_apart(void)
{
	specimen_solovev(&specimen, LIMITED);
	snapshot->z_count = 80;
	snapshot->z_max_m = snapshot->z_min_m * (1 - 2 * 79 / 119.0);
	check_refused(MARGIN_REASON_BAD_INPUT, "no closed flux surfaces");
	for (int slope = 0; slope < 2; slope++) {
		for (int i = 0; i < 97 * 120; i++) {
			specimen.psi[i] = slope * (i % 97);
		}
		check_refused(MARGIN_REASON_BAD_INPUT, "no closed surfaces");
	}
	memset(specimen.pressure_pa, 0, sizeof specimen.pressure_pa);
	snapshot->ip_a = 1e6;
	check_refused(MARGIN_REASON_BAD_INPUT, "profiles are empty");
	snapshot->ip_a = 12;
	check_refused(MARGIN_REASON_NO_PLASMA, "no plasma");
}

static void small_arena_is_refused(void)
{
	specimen_solovev(&specimen, DIVERTED);
	ODDITIES[ODDITY_COUNT - 1].apply(&specimen);
	struct arena small = arena;
	for (small.size = 0;; small.size += 4099) {
		small.used = 0;
		if (equilibrium_build(snapshot, &small, &equilibrium, &verdict)) {
			break;
		}
		CHECK_CONTAINS(verdict.detail, "memory");
	}
}

static void vandalise(uint64_t *seed)
{
	static const double extremes[] = {0,	    NAN,     INFINITY, DBL_MAX,
					  -DBL_MAX, DBL_MIN, 1e-200,   1e200};
	const struct {
		double *values;
		int count;
	} targets[] = {
		{specimen.psi, 33 * 34},
		{specimen.psi, 33 * 34},
		{specimen.f_tm, 33},
		{specimen.pressure_pa, 33},
		{specimen.p_prime, 33},
		{specimen.ff_prime, 33},
		{&snapshot->r_min_m, 1},
		{&snapshot->r_max_m, 1},
		{&snapshot->z_max_m, 1},
		{&snapshot->psi_axis, 1},
		{&snapshot->psi_boundary, 1},
		{&snapshot->axis_r_m, 1},
		{&snapshot->psi_boundary_repeated, 1},
		{&snapshot->ip_a, 1},
	};
	int target = (int)random_between(seed, 0, 14), count = targets[target].count;
	int first = random_between(seed, 0, 1) < 0.3 ? 0 : (int)random_between(seed, 0, count);
	int end =
		first ? int_min(first + (int)pow(count, random_between(seed, 0, 1)), count) : count;
	double extreme = extremes[(int)random_between(seed, 0, 8)],
	       kind = random_between(seed, 0, 4);
	double noise = pow(10, random_between(seed, -6, 1));
	for (double *x = targets[target].values + first; x < targets[target].values + end; x++) {
		*x = kind < 1	? extreme
		     : kind < 2 ? *x * extreme
				: *x + noise * random_normal(seed);
	}
}

static void any_numbers_give_figures_or_words(void)
{
	int built = 0;
	for (uint64_t trial = 0; trial < 1500; trial++) {
		check_case("trial %d", (int)trial);
		uint64_t seed = trial << 20;
		specimen_solovev(&specimen, (struct solovev){0.25, 1.3, 1.2, trial % 2, 33, 34});
		if (trial % 3) {
			ODDITIES[trial / 6 % ODDITY_COUNT].apply(&specimen);
		}
		snapshot->limiter = (struct margin_outline){33, specimen.f_tm, specimen.ff_prime};
		snapshot->boundary = (struct margin_outline){33, specimen.psi, specimen.p_prime};
		for (int k = 0; k <= (int)trial % 4; k++) {
			vandalise(&seed);
		}
		if (!build()) {
			CHECK(verdict.reason != MARGIN_REASON_NONE && verdict.detail[0]);
		} else if (is_balanced()) {
			CHECK(isfinite(figures->q95 + figures->beta_n + figures->li +
				       figures->ip_a));
			built++;
		}
	}
	CHECK(built > 100);
}

static void public_files_are_understood(void)
{
	static const struct {
		const char *name;
		double q95, tolerance;
		bool diverted, balanced;
		const char *assumed;
	} files[] = {
		{"adx-design-accome", 3.21, 0.01, true, true, "in MPa"},
		{"aug-31114-unknown", 3.856, 0.001, true, true, "opposite sign"},
		{"aug-example-unknown", 4.85, 0.01, true, true, "FF' column"},
		{"cmod-example33-efit", 4.064, 0.001, true, true, NULL},
		{"compassu-dn-fiesta", 2.410, 0.001, true, true, "the second fits"},
		{"diiid-145419-efit", 3.548, 0.001, true, true, NULL},
		{"diiid-159243-limited-efit", 5.899, 0.001, false, true, NULL},
		{"iter-limited-equcir", 2.739, 0.001, false, true, NULL},
		{"manta-negtri-freegs", 2.29, 0.01, true, false, "magnetic axis"},
		{"mast-22769-trxpl", 5.93, 0.01, false, false, NULL},
		{"negtri-reactor-chease", 4.81, 0.01, false, false, NULL},
		{"nstx-139536-efit", 10.121, 0.001, true, true, NULL},
		{"step-example-jetto", 6.87, 0.03, false, true, "held constant"},
		{"step-example-scene", 5.53, 0.03, false, true, "held constant"},
		{"tcv-65402-liuqe", 3.267, 0.001, true, true, "total flux"},
	};
	check_needs_shared();
	for (size_t k = 0; k < sizeof files / sizeof *files; k++) {
		char path[128];
		snprintf(path, sizeof path, "../shared/equilibria/public/%s.geqdsk", files[k].name);
		check_case("%s", path);
		load(path);
		CHECK(build());
		CHECK_NEAR(figures->q95 / files[k].q95, 1, files[k].tolerance);
		CHECK(equilibrium.diverted == files[k].diverted);
		CHECK(is_balanced() == files[k].balanced);
		check_assumed(files[k].assumed);
	}
	load("../shared/equilibria/public/diiid-186610-vacuum-efit.geqdsk");
	check_refused(MARGIN_REASON_NO_PLASMA, "no plasma");
}

int main(void)
{
	if (!arena_create(&arena, 64 << 20)) {
		return 1;
	}
	RUN(spline_is_exact_for_a_cubic);
	RUN(figures_match_the_cylinder);
	RUN(figures_reach_into_the_corners);
	RUN(every_grid_gives_the_same_plasma);
	RUN(oddities_change_nothing_and_are_listed);
	RUN(wrong_boundary_is_recovered);
	RUN(ambiguous_boundary_is_refused);
	RUN(wrong_pressure_gives_way_only_to_a_sound_slope);
	RUN(damage_is_named);
	RUN(open_surfaces_and_vacuum_are_told_apart);
	RUN(small_arena_is_refused);
	RUN(any_numbers_give_figures_or_words);
	RUN(public_files_are_understood);
	return check_finish();
}
