#include "solver/limit/fixed_sample.h"
#include "tests/support/check.h"
#include "tests/support/family.h"

#include "solver/equilibrium/equilibrium.h"

#include <cblas.h>

enum { POINTS = 41 };

/* Solovev's psi = scale (R^2 Z^2 / E^2 + (R^2 - R0^2)^2 / 4), with constant F and p'. */
static const double R0 = 3, E = 2, Q0 = 1.2, F_TM = 3;

static struct arena arena;
static struct fixed_mesh mesh;
static struct fixed_solution solution;

static double flux_scale(void)
{
	return E * F_TM / (2 * Q0 * R0 * R0 * R0);
}

static struct fixed_profiles solovev_profiles(double psi_n, const void *epsilon)
{
	double mean = 0, depth = 2 * *(const double *)epsilon * sqrt(psi_n);
	for (int i = 0; i < 64; i++) {
		mean += pow(1 + depth * cos(TAU * i / 64), -1.5) / 64;
	}
	return (struct fixed_profiles){Q0 * mean, -2 * flux_scale() * (1 + 1 / square(E))};
}

static void pose_solovev(double epsilon)
{
	double r_m[FIXED_OUTLINE_POINTS], z_m[FIXED_OUTLINE_POINTS];
	for (int i = 0; i < FIXED_OUTLINE_POINTS; i++) {
		double theta = TAU * i / FIXED_OUTLINE_POINTS;
		r_m[i] = R0 * sqrt(1 + 2 * epsilon * cos(theta));
		z_m[i] = E * epsilon * R0 * R0 * sin(theta) / r_m[i];
	}
	const struct fixed_problem problem = {
		.r_m = r_m,
		.z_m = z_m,
		.axis_r_m = R0 * (1 - epsilon / 6),
		.axis_z_m = 0.02,
		.psi_span = flux_scale() * square(epsilon * R0 * R0),
		.profiles = solovev_profiles,
		.context = &epsilon,
		.angles = 37,
		.grading = {0.05, 1.4, 0.1},
	};
	fixed_mesh_build(&mesh, &problem);
	fixed_solution_guess(&mesh, &solution);
	solution.pressure_scale = 1;
}

static void check_solovev_flux(double epsilon)
{
	double nodes[POINTS * POINTS], half_m = 1.5 * epsilon * R0;
	struct flux_map map = {POINTS,
			       POINTS,
			       R0 - half_m,
			       -E * half_m,
			       2 * half_m / (POINTS - 1),
			       2 * E * half_m / (POINTS - 1),
			       nodes,
			       NULL};
	CHECK(fixed_sample_flux(&mesh, &solution, &map, arena));
	for (int j = 0; j < POINTS; j++) {
		for (int i = 0; i < POINTS; i++) {
			double r = map.r_min_m + i * map.r_step_m,
			       z = map.z_min_m + j * map.z_step_m;
			double exact = (square(r * z / E) + square(r * r - R0 * R0) / 4) /
				       square(epsilon * R0 * R0);
			if (exact < 1.1) {
				CHECK_NEAR(nodes[i + POINTS * j], exact, exact < 1 ? 2e-6 : 1e-4);
			}
		}
	}
}

static void solovev_is_reproduced(void)
{
	const double epsilons[] = {0.1, 1.0 / 3};
	for (int k = 0; k < 2; k++) {
		check_case("epsilon %g", epsilons[k]);
		pose_solovev(epsilons[k]);
		CHECK(fixed_boundary_solve(&mesh, &solution, &(struct deadline){0}, arena));
		CHECK_NEAR(solution.axis_r_m, R0, 1e-5);
		CHECK_NEAR(solution.axis_z_m, 0, 1e-5);
		check_solovev_flux(epsilons[k]);
		double f_tm[FIXED_PROFILE_POINTS];
		fixed_sample_field(&mesh, &solution, f_tm);
		for (int i = 0; i < FIXED_PROFILE_POINTS; i++) {
			CHECK_NEAR(f_tm[i], F_TM, 1e-5);
		}
	}
}

static void absurd_pressure_and_deadline_fail(void)
{
	pose_solovev(0.1);
	CHECK(!fixed_boundary_solve(&mesh, &solution, &(struct deadline){.mono_ns = 1}, arena));
	solution.pressure_scale = 1e4;
	CHECK(!fixed_boundary_solve(&mesh, &solution, &(struct deadline){0}, arena));
}

/* The equilibrium stage finds q and the residual from the map alone. */
static void family_is_in_force_balance_with_its_q(void)
{
	static struct margin_verdict verdict;
	for (int seed = 0; seed < FAMILY_TRAITS; seed++) {
		check_case("seed %d", seed);
		struct family_recipe recipe = family_recipe(seed);
		recipe.grid_points =
			257; /* the residual is taken by differences, also in a pedestal */
		struct arena scratch = arena;
		struct margin_snapshot snapshot;
		struct equilibrium equilibrium;
		margin_verdict_clear(&verdict);
		CHECK(family_build(&recipe, &scratch, &snapshot));
		CHECK(equilibrium_build(&snapshot, &scratch, &equilibrium, &verdict));
		CHECK_NEAR(verdict.equilibrium.q0 / recipe.q0, 1, 1e-3);
		CHECK_NEAR(verdict.equilibrium.q95 / family_q(&recipe, 0.95), 1, 1e-3);
		CHECK_NEAR(verdict.equilibrium.force_balance_error, 0, 0.005);
		CHECK(verdict.equilibrium.assumed_count == 0);
	}
}

int main(void)
{
	openblas_set_num_threads(1);
	if (!arena_create(&arena, FAMILY_ARENA_BYTES)) {
		return 1;
	}
	RUN(solovev_is_reproduced);
	RUN(absurd_pressure_and_deadline_fail);
	RUN(family_is_in_force_balance_with_its_q);
	arena_destroy(&arena);
	return check_finish();
}
