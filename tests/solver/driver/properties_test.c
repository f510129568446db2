/* Quick, seeded forms of what `make survey` measures in full, and the margin's invariances. */
#include "solver/support/random.h"
#include "tests/support/check.h"
#include "tests/support/family.h"
#include "tests/support/properties.h"
#include "tests/support/solving.h"
#include "tests/support/specimen.h"

#include <cblas.h>

static struct arena arena;
static struct specimen specimen;
static struct margin_verdict plain, changed;

static struct margin_options one_thread(int n)
{
	return (struct margin_options){.n_count = 1, .n = {n}, .threads = 1};
}

static double random_sign(uint64_t *seed)
{
	return random_between(seed, 0, 1) < 0.5 ? -1 : 1;
}

/* Scales lengths and fields, with a sign of its own for the flux, F and the current. */
static void rescale(uint64_t *seed)
{
	struct margin_snapshot *s = &specimen.snapshot;
	double length = exp(random_between(seed, -2, 2)), field = exp(random_between(seed, -2, 2));
	double flux = random_sign(seed) * field * square(length),
	       offset = random_between(seed, -3, 3);
	double f = random_sign(seed) * field * length, shift_m = random_between(seed, -2, 2);
	offset *= flux * (s->psi_boundary - s->psi_axis);
	for (int i = 0; i < s->r_count * s->z_count; i++) {
		specimen.psi[i] = flux * specimen.psi[i] + offset;
	}
	cblas_dscal(s->profile_count, f, specimen.f_tm, 1);
	cblas_dscal(s->profile_count, square(field), specimen.pressure_pa, 1);
	cblas_dscal(s->profile_count, f * f / flux, specimen.ff_prime, 1);
	cblas_dscal(s->profile_count, square(field) / flux, specimen.p_prime, 1);
	s->psi_axis = flux * s->psi_axis + offset;
	s->psi_boundary = flux * s->psi_boundary + offset;
	s->psi_axis_repeated = s->psi_boundary_repeated = NAN;
	s->ip_a *= random_sign(seed) * field * length;
	s->r_min_m *= length;
	s->r_max_m *= length;
	s->axis_r_m *= length;
	s->z_min_m = (s->z_min_m + shift_m) * length;
	s->z_max_m = (s->z_max_m + shift_m) * length;
	s->axis_z_m = (s->axis_z_m + shift_m) * length;
	s->boundary = s->limiter = (struct margin_outline){0};
}

static void mirror(void)
{
	struct margin_snapshot *s = &specimen.snapshot;
	for (int j = 0; j < s->z_count / 2; j++) {
		cblas_dswap(s->r_count, specimen.psi + j * s->r_count, 1,
			    specimen.psi + (s->z_count - 1 - j) * s->r_count, 1);
	}
	double z_min_m = s->z_min_m;
	s->z_min_m = -s->z_max_m;
	s->z_max_m = -z_min_m;
	s->axis_z_m = -s->axis_z_m;
}

static void check_same_margins(double tolerance)
{
	CHECK(plain.mode_count > 0 && changed.mode_count == plain.mode_count);
	for (int i = 0; i < plain.mode_count; i++) {
		const struct margin_mode *mode = &plain.modes[i], *other = &changed.modes[i];
		CHECK(other->verdict == mode->verdict && other->kind == mode->kind);
		CHECK(isnan(other->margin) == isnan(mode->margin));
		if (!isnan(mode->margin)) {
			CHECK_NEAR(other->margin, mode->margin,
				   tolerance * (1 + fabs(mode->margin)));
		}
	}
}

static void check_invariant(const struct margin_snapshot *snapshot, uint64_t seed)
{
	struct margin_options options = one_thread(1 + (int)(seed % 3 == 1));
	if (seed % 2) {
		options.wall = (struct margin_wall){.kind = MARGIN_WALL_CONFORMAL, .gap = 0.25};
	}
	plain = *solving_once(snapshot, options);
	specimen_copy(&specimen, snapshot);
	rescale(&seed);
	changed = *solving_once(&specimen.snapshot, options);
	check_same_margins(1e-5);
	mirror();
	changed = *solving_once(&specimen.snapshot, options);
	check_same_margins(1e-5);
	options.threads = 2 + (int)(seed % 3);
	changed = *solving_once(snapshot, options);
	check_same_margins(1e-7);
}

static void margins_ignore_signs_scale_place_and_threads(void)
{
	struct margin_snapshot snapshot;
	for (int seed = 0; seed < FAMILY_TRAITS; seed++) {
		check_case("family member %d", seed);
		struct arena scratch = arena;
		struct family_recipe recipe = family_recipe(seed);
		CHECK(family_build(&recipe, &scratch, &snapshot));
		check_invariant(&snapshot, seed);
	}
	check_case("diverted");
	CHECK(properties_scan_point(SCAN_DIVERTED, SCAN_POINTS / 2, &arena, &snapshot));
	check_invariant(&snapshot, 0);
}

static void margin_error_covers_a_much_finer_run(void)
{
	int compared = 0;
	for (int seed = FAMILY_TRAITS; seed < 2 * FAMILY_TRAITS; seed++) {
		check_case("family member %d", seed);
		struct arena scratch = arena;
		struct family_recipe recipe = family_recipe(seed);
		struct margin_snapshot snapshot;
		CHECK(family_build(&recipe, &scratch, &snapshot));
		plain = *solving_once(&snapshot, one_thread(1));
		CHECK(plain.mode_count == 1);
		struct comparison pair =
			properties_compare(one_thread(1), &snapshot, &plain.modes[0]);
		CHECK(pair.covered && !pair.false_stable && !pair.false_unstable);
		compared += !isnan(pair.error);
	}
	CHECK(compared > FAMILY_TRAITS / 2);
}

static void a_diverted_scan_is_smooth_as_surfaces_pass_the_cut(void)
{
	struct scan_result result;
	properties_scan(SCAN_DIVERTED, 50, 60, one_thread(1), &result);
	check_case("hole at %d, jump at %d", result.first_hole, result.worst_index);
	CHECK(result.holes == 0 && result.crossings > 0 && result.steps > 50);
	CHECK_NEAR(result.worst_jump, 0, 0.01);
}

static void a_scan_through_the_limit_is_smooth(void)
{
	struct scan_result result;
	properties_scan(SCAN_SHAPED, 100, 30, one_thread(1), &result);
	check_case("hole at %d, jump at %d", result.first_hole, result.worst_index);
	CHECK(result.holes == 0 && result.stable > 0 && result.unstable > 0);
	CHECK_NEAR(result.worst_jump, 0, 0.01);
}

int main(void)
{
	if (!arena_create(&arena, FAMILY_ARENA_BYTES)) {
		return 1;
	}
	RUN(margins_ignore_signs_scale_place_and_threads);
	RUN(margin_error_covers_a_much_finer_run);
	RUN(a_diverted_scan_is_smooth_as_surfaces_pass_the_cut);
	RUN(a_scan_through_the_limit_is_smooth);
	arena_destroy(&arena);
	return check_finish();
}
