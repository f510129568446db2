/* With default settings: calm where machines live with a mode, and never falsely stable. */
#include "tests/support/check.h"
#include "tests/support/family.h"
#include "tests/support/misstatement.h"
#include "tests/support/solving.h"

#include <math.h>

static struct specimen specimen;
static struct margin_verdict verdict;

static struct margin_options defaults_for(int n_count)
{
	struct margin_options options = margin_options_default();
	options.n_count = n_count;
	options.threads = 1;
	return options;
}

/* The same map is in balance at any toroidal field, if F^2 changes by a constant. */
static const struct margin_snapshot *at_field(const struct margin_snapshot *snapshot, double factor)
{
	specimen_copy(&specimen, snapshot);
	double added = (factor * factor - 1) * pow(snapshot->f_tm[snapshot->profile_count - 1], 2);
	for (int i = 0; i < snapshot->profile_count; i++) {
		specimen.f_tm[i] = sqrt(pow(snapshot->f_tm[i], 2) + added);
	}
	return &specimen.snapshot;
}

/* Raises the field by 0.2% a step. Returns a mask of the kinds seen at n = 1. */
static unsigned check_smooth_ramp(const char *path, double from, double to)
{
	struct geqdsk file = solving_read(path);
	struct margin_solver *solver = solving_create(defaults_for(1));
	unsigned kinds = 0;
	double last = NAN;
	for (int step = 0; from + 0.002 * step < to; step++) {
		check_case("%s, step %d", path, step);
		margin_solve(solver, at_field(&file.snapshot, from + 0.002 * step), NULL, &verdict);
		CHECK(verdict.verdict == MARGIN_STABLE && verdict.modes[0].lambda_lower >= 0);
		CHECK_NEAR(verdict.margin, step ? last : verdict.margin, 0.03);
		last = verdict.margin;
		kinds |= 1U << verdict.modes[0].kind;
	}
	margin_solver_destroy(solver);
	geqdsk_free(&file);
	return kinds;
}

static void a_limited_ramp_is_smooth_and_its_kinks_are_of_the_edge(void)
{
	unsigned kinds = check_smooth_ramp("tests/data/limited-ramp-0.geqdsk", 0.97, 1.25);
	CHECK(kinds == (1U << MARGIN_KIND_NONE | 1U << MARGIN_KIND_EDGE));
}

static void the_margin_is_smooth_through_q0_of_1(void)
{
	unsigned kinds = check_smooth_ramp("tests/data/q0-0.98.geqdsk", 0.96, 1.12);
	CHECK(kinds == (1U << MARGIN_KIND_NONE | 1U << MARGIN_KIND_SAWTOOTH));
}

static void a_measured_h_mode_is_smooth_as_surfaces_pass_the_cut(void)
{
	check_needs_shared();
	check_smooth_ramp("../shared/discharges/diiid-145380/g145380.03100", 0.96, 1.1);
}

static void the_kink_at_q_of_2_stays(void)
{
	struct geqdsk file = solving_read("tests/data/limited-ramp-0.geqdsk");
	const struct margin_mode *mode =
		solving_once(at_field(&file.snapshot, 0.45), defaults_for(1))->modes;
	CHECK(mode->q_edge > 1.8 && mode->q_edge < 2);
	CHECK(mode->verdict == MARGIN_UNSTABLE && mode->kind != MARGIN_KIND_EDGE);
	geqdsk_free(&file);
	mode = solving_file("tests/data/solovev_A3_E2_q1.200.geqdsk", defaults_for(1))->modes;
	CHECK(mode->verdict == MARGIN_UNSTABLE && mode->kind == MARGIN_KIND_EXTERNAL);
}

static void a_wide_hot_core_is_no_sawtooth(void)
{
	const struct family_recipe recipe = {.aspect_ratio = 3,
					     .elongation = 1.7,
					     .triangularity = 0.3,
					     .q0 = 0.9,
					     .q_edge = 3.3,
					     .slope = 0.3,
					     .beta_n = 5,
					     .peaking = 0.8,
					     .grid_points = 97};
	struct arena arena;
	struct margin_snapshot snapshot;
	CHECK(arena_create(&arena, FAMILY_ARENA_BYTES) && family_build(&recipe, &arena, &snapshot));
	const struct margin_mode *mode = solving_once(&snapshot, defaults_for(1))->modes;
	CHECK(mode->verdict == MARGIN_UNSTABLE && mode->kind == MARGIN_KIND_INTERNAL);
	arena_destroy(&arena);
}

static void a_start_up_plasma_is_cut_further_in(void)
{
	const struct margin_verdict *got =
		solving_file("tests/data/q95-37.geqdsk", defaults_for(1));
	CHECK(got->verdict == MARGIN_STABLE);
	CHECK_NEAR(got->modes[0].edge_psi_n, 0.9, 0.01);
}

static void a_misstated_plasma_is_never_falsely_stable(void)
{
	static struct margin_verdict sound;
	const char *const paths[] = {"tests/data/dshape_P1.10.geqdsk",
				     "tests/data/dshape_P1.25.geqdsk",
				     "tests/data/dshape_P1.35.geqdsk", "tests/data/q0-0.98.geqdsk"};
	struct margin_solver *solver = solving_create(defaults_for(3));
	struct honesty honesty = {0};
	uint64_t seed = 12;
	for (size_t k = 0; k < sizeof paths / sizeof *paths; k++) {
		struct geqdsk file = solving_read(paths[k]);
		margin_solve(solver, &file.snapshot, NULL, &sound);
		for (int trial = 0; trial < 2 * MISSTATEMENTS; trial++) {
			misstate(&specimen, &file.snapshot, trial % MISSTATEMENTS, &seed);
			margin_solve(solver, &specimen.snapshot, NULL, &verdict);
			honesty_count(&honesty, &verdict, &sound);
		}
		geqdsk_free(&file);
	}
	margin_solver_destroy(solver);
	check_case("%d of %d covered", honesty.covered, honesty.compared);
	CHECK(honesty.false_stable == 0 && honesty.compared > 90);
	CHECK(honesty.covered >= 0.95 * honesty.compared);
}

/* Two spherical plasmas in a pit of the edge, and an infernal mode that hardly moves the edge. */
static void a_misstatement_does_not_hide_a_mode_behind_a_cliff(void)
{
	static struct margin_verdict sound;
	const struct {
		int member;
		enum misstatement kind;
	} rows[] = {
		{1056, MISSTATED_BOUNDARY}, {1140, MISSTATED_THINNED}, {1151, MISSTATED_PRESSURE}};
	struct margin_solver *solver = solving_create(defaults_for(3));
	struct arena arena;
	uint64_t seed = 5;
	CHECK(arena_create(&arena, FAMILY_ARENA_BYTES));
	for (size_t k = 0; k < sizeof rows / sizeof *rows; k++) {
		check_case("member %d", rows[k].member);
		struct family_recipe recipe = family_recipe(rows[k].member);
		struct margin_snapshot snapshot;
		struct arena scratch = arena;
		CHECK(family_build(&recipe, &scratch, &snapshot));
		margin_solve(solver, &snapshot, NULL, &sound);
		struct honesty honesty = {0};
		for (int trial = 0; trial < 8; trial++) {
			misstate(&specimen, &snapshot, rows[k].kind, &seed);
			margin_solve(solver, &specimen.snapshot, NULL, &verdict);
			honesty_count(&honesty, &verdict, &sound);
		}
		CHECK(sound.verdict == MARGIN_UNSTABLE && honesty.false_stable == 0);
	}
	arena_destroy(&arena);
	margin_solver_destroy(solver);
}

static void a_sound_file_keeps_a_small_error(void)
{
	CHECK(solving_file("tests/data/dshape_P1.10.geqdsk", defaults_for(1))->margin_error < 0.01);
}

int main(void)
{
	RUN(a_limited_ramp_is_smooth_and_its_kinks_are_of_the_edge);
	RUN(the_margin_is_smooth_through_q0_of_1);
	RUN(a_measured_h_mode_is_smooth_as_surfaces_pass_the_cut);
	RUN(the_kink_at_q_of_2_stays);
	RUN(a_wide_hot_core_is_no_sawtooth);
	RUN(a_start_up_plasma_is_cut_further_in);
	RUN(a_misstated_plasma_is_never_falsely_stable);
	RUN(a_misstatement_does_not_hide_a_mode_behind_a_cliff);
	RUN(a_sound_file_keeps_a_small_error);
	return check_finish();
}
