/* The whole solver on plasmas with known answers. The margins are DCON's. */
#include "tests/support/check.h"
#include "tests/support/family.h"
#include "tests/support/solving.h"
#include "tests/support/specimen.h"

#include <math.h>

#define DSHAPE(pressure) "tests/data/dshape_P" #pressure ".geqdsk"
#define SOLOVEV(name) "tests/data/solovev_A3_" name ".geqdsk"

static struct margin_options for_n(int n, double gap)
{
	return (struct margin_options){
		.n_count = 1,
		.n = {n},
		.wall = {gap > 0 ? MARGIN_WALL_CONFORMAL : MARGIN_WALL_NONE, .gap = gap}};
}

static void agrees_with_dcon(void)
{
	const struct {
		const char *path;
		int n;
		double gap, margin, tolerance;
	} rows[] = {
		{DSHAPE(0.80), 3, 0, 1.2538, 0.023},
		{DSHAPE(1.10), 1, 0, 0.2884, 0.013},
		{DSHAPE(1.25), 1, 0, 0.0411, 0.011},
		{DSHAPE(1.25), 3, 0, -0.2754, 0.018},
		{DSHAPE(1.35), 1, 0, -0.1744, 0.013},
		{DSHAPE(1.35), 2, 0, 0.0273, 0.011},
		{DSHAPE(1.35), 1, 0.3, 0.4196, 0.015},
		{SOLOVEV("E2_q1.200"), 1, 0.3, -0.0309, 0.011},
		{SOLOVEV("E1_q0.900"), 1, 0.1, 0.2464, 0.015},
	};
	for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
		check_case("%s, n = %d", rows[i].path, rows[i].n);
		struct margin_options options = for_n(rows[i].n, rows[i].gap);
		options.edge_psi_n = 0.99;
		const struct margin_verdict *verdict = solving_file(rows[i].path, options);
		const struct margin_mode *mode = &verdict->modes[0];
		bool stable = rows[i].margin > 0;
		CHECK(verdict->verdict == (stable ? MARGIN_STABLE : MARGIN_UNSTABLE));
		CHECK(mode->kind == (stable ? MARGIN_KIND_NONE : MARGIN_KIND_EXTERNAL));
		CHECK_NEAR(mode->margin, rows[i].margin, rows[i].tolerance);
		CHECK((mode->lambda > 0) == stable && (mode->lambda_lower >= 0) == stable);
		CHECK(mode->lambda_lower <= mode->lambda);
	}
}

static void an_internal_mode_has_no_margin(void)
{
	const struct margin_mode *mode = solving_file(DSHAPE(2.10), for_n(1, 0))->modes;
	CHECK(mode->verdict == MARGIN_UNSTABLE && mode->kind == MARGIN_KIND_INTERNAL);
	CHECK(isnan(mode->margin) && mode->lambda < 0);
}

static void a_wall_also_gives_the_margin_without_it(void)
{
	double open = solving_file(DSHAPE(1.35), for_n(1, 0))->modes[0].margin;
	const struct margin_mode *mode = solving_file(DSHAPE(1.35), for_n(1, 0.3))->modes;
	CHECK(mode->verdict == MARGIN_STABLE);
	CHECK_NEAR(mode->margin_no_wall, open, 1e-4);
}

static void every_order_and_factorisation_converges_to_one_margin(void)
{
	for (int order = 1; order <= MARGIN_ORDER_MAX; order++) {
		check_case("order %d", order);
		struct margin_options options = for_n(1, 0);
		options.order = order;
		options.elements = order == 1 ? 600 : 200 / order;
		options.harmonics = 27;
		struct margin_mode swept = solving_file(DSHAPE(1.10), options)->modes[0];
		CHECK(swept.blocks == options.elements && swept.block_size == 27 &&
		      swept.order == order);
		CHECK_NEAR(swept.margin, 0.2884, 0.002);
		options.preconditioner = MARGIN_PRECONDITIONER_CYCLIC;
		const struct margin_mode *cyclic = solving_file(DSHAPE(1.10), options)->modes;
		CHECK_NEAR(cyclic->margin, swept.margin, 1e-7);
		CHECK_NEAR(cyclic->lambda, swept.lambda, 1e-6);
	}
}

/* A wall makes the solver carry the whole edge. */
static void a_few_probes_give_the_margin_of_the_whole_edge(void)
{
	struct margin_options options = for_n(1, 0);
	options.order = 1;
	options.elements = 200;
	options.harmonics = 48;
	double few = solving_file(DSHAPE(1.10), options)->modes[0].margin;
	options.wall = for_n(1, 1).wall;
	CHECK_NEAR(solving_file(DSHAPE(1.10), options)->modes[0].margin_no_wall, few, 2e-4);
}

static void too_little_resolution_is_never_stable(void)
{
	const int sizes[][3] = {{0, 0, 4}, {0, 0, 6}, {3, 1, 24}, {8, 1, 8}, {6, 2, 5}};
	for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
		check_case("size %zu", i);
		struct margin_options options = for_n(1, 0);
		options.elements = sizes[i][0];
		options.order = sizes[i][1];
		options.harmonics = sizes[i][2];
		const struct margin_verdict *verdict = solving_file(DSHAPE(1.35), options);
		CHECK(verdict->verdict == MARGIN_UNKNOWN &&
		      verdict->reason == MARGIN_REASON_UNRESOLVED);
	}
}

static struct margin_snapshot family_member(struct family_recipe recipe, struct arena *arena)
{
	struct margin_snapshot snapshot;
	CHECK(arena_create(arena, FAMILY_ARENA_BYTES) && family_build(&recipe, arena, &snapshot));
	return snapshot;
}

static const struct family_recipe PLAIN = {.aspect_ratio = 3,
					   .elongation = 1.5,
					   .triangularity = 0.2,
					   .q0 = 1.3,
					   .q_edge = 3.4,
					   .slope = 1,
					   .beta_n = 1,
					   .peaking = 0.5,
					   .grid_points = 129};

static void a_sawtooth_is_reported_or_tolerated(void)
{
	struct arena arena;
	struct family_recipe recipe = PLAIN;
	recipe.q0 = 0.7;
	struct margin_snapshot snapshot = family_member(recipe, &arena);
	struct margin_options options = for_n(1, 0.1);
	struct margin_mode reported = solving_once(&snapshot, options)->modes[0];
	CHECK(reported.verdict == MARGIN_UNSTABLE && reported.kind == MARGIN_KIND_SAWTOOTH);
	CHECK(reported.dominant_m == 1 && reported.margin_core_pinned > 0);
	options.tolerate_sawtooth = true;
	const struct margin_mode *tolerated = solving_once(&snapshot, options)->modes;
	CHECK(tolerated->verdict == MARGIN_STABLE && tolerated->lambda > 0 &&
	      tolerated->lambda_lower >= 0);
	CHECK_NEAR(tolerated->margin_core_pinned, reported.margin_core_pinned, 0.01);
	double no_wall = tolerated->margin_no_wall;
	options.wall.kind = MARGIN_WALL_NONE;
	CHECK_NEAR(no_wall, solving_once(&snapshot, options)->modes[0].margin_core_pinned, 0.01);
	arena_destroy(&arena);
}

/* This plasma fails Mercier's criterion at q = 5/6. */
static void an_interchange_inside_the_core_is_part_of_the_sawtooth(void)
{
	check_needs_shared();
	const char *path = "../shared/equilibria/public/tcv-44826-snowflake-spider.geqdsk";
	struct margin_options options = for_n(6, 0);
	struct margin_mode reported = solving_file(path, options)->modes[0];
	CHECK(reported.verdict == MARGIN_UNSTABLE && reported.kind == MARGIN_KIND_INTERNAL);
	options.tolerate_sawtooth = true;
	const struct margin_mode *tolerated = solving_file(path, options)->modes;
	CHECK(tolerated->verdict == MARGIN_STABLE && tolerated->kind == MARGIN_KIND_SAWTOOTH);
	CHECK(tolerated->mercier_worst > 0);
}

/* Without the integration by parts of current.h, quadrature invents an internal mode here. */
static void q_min_just_above_a_rational_invents_no_mode(void)
{
	struct arena arena;
	struct margin_snapshot snapshot = family_member(family_recipe(16), &arena);
	const struct margin_verdict *verdict = solving_once(&snapshot, for_n(1, 0));
	CHECK_NEAR(verdict->equilibrium.q_min, 2, 0.03);
	CHECK(verdict->verdict == MARGIN_STABLE);
	arena_destroy(&arena);
}

/* A grid of 257 points shows this plasma to be stable. */
static void a_rational_on_the_axis_of_a_coarse_grid_is_marginal(void)
{
	struct arena arena;
	struct family_recipe recipe = family_recipe(353);
	recipe.grid_points = 65;
	struct margin_snapshot snapshot = family_member(recipe, &arena);
	const struct margin_verdict *verdict = solving_once(&snapshot, for_n(1, 0.3));
	CHECK(verdict->verdict == MARGIN_UNKNOWN && verdict->reason == MARGIN_REASON_MARGINAL);
	CHECK_CONTAINS(verdict->detail, "q is flat at 1/1");
	arena_destroy(&arena);
}

static void a_mercier_violation_is_unstable_on_any_mesh(void)
{
	static struct specimen specimen;
	specimen_solovev(&specimen, (struct solovev){1.0 / 3, 2, 0.9, false, 65, 65});
	struct margin_options options = for_n(1, 0.05);
	options.elements = 4;
	options.order = 1;
	const struct margin_verdict *verdict = solving_once(&specimen.snapshot, options);
	CHECK(verdict->rational_count == 1 && verdict->rationals[0].m == 1 &&
	      verdict->rationals[0].mercier > 0);
	CHECK(verdict->verdict == MARGIN_UNSTABLE && verdict->modes[0].lambda <= 0);
}

static void the_drive_follows_the_pressure(void)
{
	struct arena arena;
	struct family_recipe recipe = PLAIN;
	recipe.beta_n = 0.01;
	recipe.q_edge = 2.9;
	struct margin_snapshot snapshot = family_member(recipe, &arena);
	CHECK(solving_once(&snapshot, for_n(1, 0))->modes[0].drive_current > 0.95);
	CHECK(solving_file(DSHAPE(2.10), for_n(3, 0))->modes[0].drive_pressure > 0.6);
	arena_destroy(&arena);
}

static void a_high_n_is_resolved(void)
{
	struct margin_options options = for_n(10, 0);
	options.edge_psi_n = 0.97;
	const struct margin_verdict *verdict = solving_file(DSHAPE(0.80), options);
	const struct margin_mode *mode = &verdict->modes[0];
	CHECK(verdict->verdict == MARGIN_STABLE && mode->margin_error < 0.03 * mode->margin);
	CHECK(verdict->rational_count > 20 && verdict->rationals[0].m <= 13);
	CHECK(verdict->rationals[verdict->rational_count - 1].m == (int)(10 * mode->q_edge));
}

/* These plasmas were made with q = 3.7 at psi_N = 0.99. */
static void an_edge_on_a_rational_is_marginal(void)
{
	const char *const paths[] = {DSHAPE(0.80), DSHAPE(1.10)};
	for (int i = 0; i < 2; i++) {
		struct margin_options options = for_n(10, 0);
		options.edge_psi_n = 0.99;
		const struct margin_verdict *verdict = solving_file(paths[i], options);
		CHECK(verdict->verdict == MARGIN_UNKNOWN &&
		      verdict->reason == MARGIN_REASON_MARGINAL);
		CHECK_CONTAINS(verdict->detail, "q = 37/10");
	}
}

static void a_map_that_ends_at_the_boundary_has_a_wider_error(void)
{
	static struct specimen specimen;
	struct geqdsk file = solving_read(DSHAPE(1.25));
	specimen_copy(&specimen, &file.snapshot);
	for (int i = 0; i < file.snapshot.r_count * file.snapshot.z_count; i++) {
		specimen.psi[i] = fmin(specimen.psi[i], file.snapshot.psi_boundary);
	}
	const struct margin_verdict *verdict = solving_once(&specimen.snapshot, for_n(1, 0));
	CHECK(verdict->reason == MARGIN_REASON_MARGINAL && verdict->modes[0].margin_error > 0.05);
	geqdsk_free(&file);
}

static void count_word(const struct margin_verdict *so_far, void *words)
{
	CHECK(so_far->verdict == MARGIN_UNSTABLE && so_far->mode_count == 1);
	++*(int *)words;
}

static void deadline_early_word_and_a_sudden_jump(void)
{
	static struct margin_verdict verdict;
	struct geqdsk quiet = solving_read(DSHAPE(0.80)), wild = solving_read(DSHAPE(2.10));
	/* With a thread for each n, the others may all finish first and leave nothing to wait for.
	 */
	struct margin_options options = margin_options_default();
	options.threads = 1;
	struct margin_solver *solver = solving_create(options);
	margin_solve(solver, &quiet.snapshot, &(struct margin_call){.deadline_mono_ns = 1},
		     &verdict);
	CHECK(verdict.verdict == MARGIN_UNKNOWN && verdict.reason == MARGIN_REASON_LATE);
	int words = 0;
	struct margin_call call = {.on_unstable = count_word, .context = &words};
	margin_solve(solver, &quiet.snapshot, &call, &verdict);
	CHECK(verdict.verdict == MARGIN_STABLE && words == 0);
	double before = verdict.modes[2].margin;
	margin_solve(solver, &wild.snapshot, &call, &verdict);
	CHECK(verdict.verdict == MARGIN_UNSTABLE && verdict.mode_count == 3 && words == 1);
	margin_solve(solver, &quiet.snapshot, &call, &verdict);
	CHECK_NEAR(verdict.modes[2].margin, before, 1e-8);
	margin_solver_destroy(solver);
	geqdsk_free(&quiet);
	geqdsk_free(&wild);
}

static void refuses_n_of_zero_in_words(void)
{
	char why[MARGIN_DETAIL_SIZE];
	struct margin_options options = for_n(0, 0);
	CHECK(!margin_solver_create(&options, why));
	CHECK_CONTAINS(why, "vertical");
}

static void refuses_a_call_that_is_out_of_range(void)
{
	static struct margin_verdict verdict;
	const struct margin_call calls[] = {{.only_n = MARGIN_N_MAX + 1}, {.edge_psi_n = 0.01}};
	struct geqdsk file = solving_read(DSHAPE(0.80));
	struct margin_solver *solver = solving_create(for_n(1, 0));
	for (int i = 0; i < 2; i++) {
		margin_solve(solver, &file.snapshot, &calls[i], &verdict);
		CHECK(verdict.reason == MARGIN_REASON_BAD_INPUT && verdict.mode_count == 0);
		CHECK_CONTAINS(verdict.detail, "must be from");
	}
	margin_solver_destroy(solver);
	geqdsk_free(&file);
}

int main(void)
{
	RUN(agrees_with_dcon);
	RUN(an_internal_mode_has_no_margin);
	RUN(a_wall_also_gives_the_margin_without_it);
	RUN(every_order_and_factorisation_converges_to_one_margin);
	RUN(a_few_probes_give_the_margin_of_the_whole_edge);
	RUN(too_little_resolution_is_never_stable);
	RUN(a_sawtooth_is_reported_or_tolerated);
	RUN(an_interchange_inside_the_core_is_part_of_the_sawtooth);
	RUN(q_min_just_above_a_rational_invents_no_mode);
	RUN(a_rational_on_the_axis_of_a_coarse_grid_is_marginal);
	RUN(a_mercier_violation_is_unstable_on_any_mesh);
	RUN(the_drive_follows_the_pressure);
	RUN(a_high_n_is_resolved);
	RUN(an_edge_on_a_rational_is_marginal);
	RUN(a_map_that_ends_at_the_boundary_has_a_wider_error);
	RUN(deadline_early_word_and_a_sudden_jump);
	RUN(refuses_n_of_zero_in_words);
	RUN(refuses_a_call_that_is_out_of_range);
	return check_finish();
}
