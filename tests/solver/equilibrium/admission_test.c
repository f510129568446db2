/* Snapshots that are out of balance: which are put right, answered or refused, and in what words.
 */
#include "solver/equilibrium/admission.h"
#include "tests/support/check.h"
#include "tests/support/family.h"
#include "tests/support/solving.h"
#include "tests/support/specimen.h"

static struct arena arena;
static struct geqdsk file;
static struct specimen specimen;
static struct margin_snapshot *const snapshot = &specimen.snapshot;
static struct margin_verdict verdict;

static void start(void)
{
	specimen_copy(&specimen, &file.snapshot);
	snapshot->p_prime = snapshot->ff_prime = NULL;
}

static bool admit(void)
{
	struct arena fresh = arena;
	struct equilibrium equilibrium;
	margin_verdict_clear(&verdict);
	return equilibrium_admit(snapshot, &fresh, &equilibrium, &verdict);
}

static void check_refused(const char *words)
{
	CHECK(!admit() && verdict.reason == MARGIN_REASON_BAD_INPUT);
	CHECK_CONTAINS(verdict.detail, words);
}

static void scale_pressure(double factor)
{
	for (int i = 0; i < snapshot->profile_count; i++) {
		specimen.pressure_pa[i] *= factor;
	}
}

static void a_little_imbalance_is_answered_and_much_is_not(void)
{
	start();
	scale_pressure(1.15);
	CHECK(admit() && verdict.equilibrium.force_balance_error > 0.1);
	scale_pressure(1.15);
	check_refused("far from force balance");
}

static void a_transposed_map_is_named(void)
{
	start();
	int side = snapshot->r_count;
	for (int k = 0; k < side * side; k++) {
		specimen.psi[k] = file.snapshot.psi[k / side + side * (k % side)];
	}
	check_refused("transposed");
}

/* Puts the profiles' points at these psi_N. */
static void resample(const double *psi_n)
{
	static double q[MARGIN_GRID_MAX];
	const double *from[] = {file.snapshot.f_tm, file.snapshot.pressure_pa, file.snapshot.q};
	double *to[] = {specimen.f_tm, specimen.pressure_pa, q};
	for (int column = 0; column < 3; column++) {
		struct arena scratch = arena;
		struct profile profile;
		CHECK(profile_fit(&profile, from[column], snapshot->profile_count, &scratch));
		for (int i = 0; i < snapshot->profile_count; i++) {
			to[column][i] = profile_value(&profile, psi_n[i]);
		}
	}
	snapshot->q = q;
}

static void profiles_on_another_grid_are_named(void)
{
	int last = file.snapshot.profile_count - 1;
	double psi_n[MARGIN_GRID_MAX] = {0}, toroidal[MARGIN_GRID_MAX] = {0};
	start();
	for (int i = 0; i <= last; i++) {
		psi_n[i] = square((double)i / last);
	}
	resample(psi_n);
	check_refused("sqrt(psi_N)");

	start();
	for (int i = 1; i <= last; i++) {
		toroidal[i] = toroidal[i - 1] + file.snapshot.q[i - 1] + file.snapshot.q[i];
	}
	for (int i = 0, below = 0; i <= last; i++) {
		double wanted = toroidal[last] * square((double)i / last);
		while (below + 1 < last && toroidal[below + 1] < wanted) {
			below++;
		}
		double share = (wanted - toroidal[below]) / (toroidal[below + 1] - toroidal[below]);
		psi_n[i] = (below + share) / last;
	}
	resample(psi_n);
	check_refused("toroidal flux");

	start();
	for (int i = 0; i <= last; i++) {
		psi_n[i] = 0.97 * i / last;
	}
	resample(psi_n);
	CHECK(admit());
	CHECK_CONTAINS(verdict.equilibrium.assumed[0], "ends at psi_N = 0.97");
}

static void check_boundary_is_put_right(const char *name, const struct margin_snapshot *sound)
{
	specimen_copy(&specimen, sound);
	CHECK(admit());
	double q95 = verdict.equilibrium.q95;
	for (int percent = -9; percent <= 7; percent += 2) {
		check_case("%s, %d%%", name, percent);
		specimen_copy(&specimen, sound);
		snapshot->p_prime = snapshot->ff_prime = NULL;
		snapshot->boundary.count = 0;
		snapshot->psi_boundary += 0.01 * percent * (sound->psi_boundary - sound->psi_axis);
		snapshot->psi_boundary_repeated = snapshot->psi_boundary;
		CHECK(admit());
		CHECK_NEAR(verdict.equilibrium.q95 / q95, 1, 2e-3);
		CHECK_CONTAINS(verdict.equilibrium.assumed[0], "boundary flux");
	}
}

static void a_boundary_flux_that_is_a_little_off_is_put_right(void)
{
	check_boundary_is_put_right("D shape", &file.snapshot);
}

/* A boundary 5% further out would take in q = 3, which shields the kink. */
static void so_is_one_that_would_hide_a_kink(void)
{
	struct family_recipe recipe = family_recipe(14050);
	struct margin_snapshot sound;
	struct arena memory;
	CHECK(arena_create(&memory, FAMILY_ARENA_BYTES) && family_build(&recipe, &memory, &sound));
	check_boundary_is_put_right("steep q", &sound);
	arena_destroy(&memory);
}

static void a_current_with_empty_profiles_is_not_an_empty_vessel(void)
{
	for (int header_is_empty = 0; header_is_empty < 2; header_is_empty++) {
		start();
		for (int i = 0; i < snapshot->profile_count; i++) {
			specimen.pressure_pa[i] = 0;
			specimen.f_tm[i] = header_is_empty ? 0 : 5;
		}
		snapshot->ip_a = 0;
		if (header_is_empty) {
			snapshot->psi_axis = snapshot->psi_axis_repeated = snapshot->psi_boundary;
		}
		check_refused("profiles are empty");
	}
}

int main(void)
{
	if (!arena_create(&arena, 64 << 20)) {
		return 1;
	}
	file = solving_read("tests/data/dshape_P1.10.geqdsk");
	RUN(a_little_imbalance_is_answered_and_much_is_not);
	RUN(a_transposed_map_is_named);
	RUN(profiles_on_another_grid_are_named);
	RUN(a_boundary_flux_that_is_a_little_off_is_put_right);
	RUN(so_is_one_that_would_hide_a_kink);
	RUN(a_current_with_empty_profiles_is_not_an_empty_vessel);
	geqdsk_free(&file);
	arena_destroy(&arena);
	return check_finish();
}
