#include "tests/support/family.h"

#include "solver/limit/fixed_snapshot.h"
#include "solver/support/random.h"

#include <cblas.h>

enum { PRESSURE_STEPS = 3, MEAN_POINTS = 200 };

static const double MAJOR_RADIUS_M = 1.7, FIELD_TESLA = 2;
static const double PEDESTAL_PSI_N = 0.94, PEDESTAL_HALF_WIDTH = 0.035;

const char *family_trait_name(enum family_trait trait)
{
	static const char *const names[FAMILY_TRAITS] = {
		"ordinary", "reversed shear",	      "q_min by a rational", "rational on the axis",
		"pedestal", "negative triangularity", "spherical",
	};
	return names[trait];
}

double family_q(const struct family_recipe *recipe, double psi_n)
{
	double fall = psi_n * (recipe->slope + (1 - recipe->slope) * psi_n);
	return 1 / ((1 - fall) / recipe->q0 + fall / recipe->q_edge);
}

static double pick(uint64_t *state, const double *choices, int count)
{
	return choices[(int)random_between(state, 0, count)];
}

/* Within 0.03 of a rational, on either side, and as often within 0.003 as not. */
static double near_rational(uint64_t *state)
{
	static const double rationals[] = {4.0 / 3, 1.5, 2, 2, 2.5}, signs[] = {-1, 1};
	double rational = pick(state, rationals, 5), sign = pick(state, signs, 2);
	return rational + sign * 3 * pow(10, random_between(state, -4, -2));
}

static void reverse_shear(struct family_recipe *recipe, uint64_t *state, double q_min)
{
	recipe->slope = random_between(state, -1.5, -0.4);
	recipe->q0 = 1;
	recipe->q_edge = random_between(state, 1.6, 2.2);
	double scale = q_min / family_q(recipe, recipe->slope / (2 * (recipe->slope - 1)));
	recipe->q0 *= scale;
	recipe->q_edge *= scale;
}

static void add_trait(struct family_recipe *recipe, uint64_t *state)
{
	static const double on_axis[] = {1, 4.0 / 3, 1.5, 2};
	double ratio = recipe->q_edge / recipe->q0;
	switch (recipe->trait) {
	case FAMILY_REVERSED_SHEAR:
		reverse_shear(recipe, state, random_between(state, 1.2, 2.6));
		break;
	case FAMILY_Q_MIN_BY_RATIONAL:
		reverse_shear(recipe, state, near_rational(state));
		break;
	case FAMILY_RATIONAL_ON_AXIS:
		recipe->q0 = pick(state, on_axis, 4);
		recipe->q_edge = ratio * recipe->q0;
		break;
	case FAMILY_PEDESTAL:
		recipe->pedestal = random_between(state, 0.05, 0.25);
		break;
	case FAMILY_NEGATIVE_TRIANGULARITY:
		recipe->triangularity = random_between(state, -0.5, -0.15);
		break;
	case FAMILY_SPHERICAL:
		recipe->aspect_ratio = random_between(state, 1.3, 1.8);
		recipe->elongation = random_between(state, 1.6, 2.4);
		recipe->q_edge *= 1.6;
		recipe->slope *= 1.3;
		break;
	default:
		break;
	}
}

struct family_recipe family_recipe(uint64_t seed)
{
	static const double grids[] = {65, 129, 129};
	uint64_t state = seed;
	struct family_recipe recipe = {.trait = seed % FAMILY_TRAITS};
	recipe.aspect_ratio = 2 * pow(5, square(random_between(&state, 0, 1)));
	recipe.elongation = random_between(&state, 1, 1.9);
	recipe.triangularity = random_between(&state, 0, 0.5);
	recipe.tilt = random_between(&state, -0.12, 0.12);
	recipe.q0 = random_between(&state, 0.9, 1.7);
	recipe.q_edge = recipe.q0 * random_between(&state, 2.4, 3.6);
	recipe.slope = random_between(&state, 0.5, 1);
	recipe.beta_n = random_between(&state, 0.2, 3.2);
	recipe.peaking = random_between(&state, 0, 1);
	recipe.grid_points = (int)pick(&state, grids, 3);
	add_trait(&recipe, &state);
	return recipe;
}

/* The pressure's slope in psi_N, with about 1 for its value on the axis. */
static double pressure_slope(const struct family_recipe *recipe, double x)
{
	double core = recipe->peaking * 2 * (1 - x) + (1 - recipe->peaking) * 6 * x * (1 - x);
	double step = square(1 / cosh((x - PEDESTAL_PSI_N) / PEDESTAL_HALF_WIDTH));
	return -(1 - recipe->pedestal) * core - recipe->pedestal * step / (2 * PEDESTAL_HALF_WIDTH);
}

static struct fixed_profiles profiles(double psi_n, const void *recipe)
{
	return (struct fixed_profiles){family_q(recipe, psi_n), pressure_slope(recipe, psi_n)};
}

/* Volume goes roughly as toroidal flux, q dpsi. */
static double mean_mu0_p(const struct fixed_mesh *mesh)
{
	double sum = 0, volume = 0;
	for (int i = 0; i < FIXED_PROFILE_POINTS; i++) {
		sum += mesh->profile[i].q * mesh->profile[i].mu0_p;
		volume += mesh->profile[i].q;
	}
	return sum / volume;
}

static void build_mesh(const struct family_recipe *recipe, struct fixed_mesh *mesh)
{
	double minor_m = MAJOR_RADIUS_M / recipe->aspect_ratio, mean_q = 0;
	double r_m[FIXED_OUTLINE_POINTS], z_m[FIXED_OUTLINE_POINTS];
	for (int i = 0; i < FIXED_OUTLINE_POINTS; i++) {
		double theta = TAU * i / FIXED_OUTLINE_POINTS;
		double shift = asin(recipe->triangularity) + recipe->tilt * sin(theta);
		r_m[i] = MAJOR_RADIUS_M + minor_m * cos(theta + shift * sin(theta));
		z_m[i] = recipe->elongation * minor_m * sin(theta);
	}
	for (int i = 0; i < MEAN_POINTS; i++) {
		mean_q += family_q(recipe, (i + 0.5) / MEAN_POINTS) / MEAN_POINTS;
	}
	struct fixed_problem problem = {
		.r_m = r_m,
		.z_m = z_m,
		.axis_r_m = MAJOR_RADIUS_M,
		.psi_span = FIELD_TESLA * recipe->elongation * square(minor_m) / (2 * mean_q),
		.profiles = profiles,
		.context = recipe,
		.angles = recipe->aspect_ratio < 2 ? 57 : 41,
		.core_width = 0.07,
		.edge_width = recipe->pedestal > 0 ? 0.008 : 0.02,
	};
	fixed_mesh_build(mesh, &problem);
}

bool family_build(const struct family_recipe *recipe, struct arena *arena,
		  struct margin_snapshot *snapshot)
{
	openblas_set_num_threads(1);
	struct fixed_mesh *mesh = ARENA_ARRAY(arena, struct fixed_mesh, 1);
	struct fixed_solution *solution = ARENA_ARRAY(arena, struct fixed_solution, 1);
	if (!mesh || !solution) {
		return false;
	}
	build_mesh(recipe, mesh);
	fixed_solution_guess(mesh, solution);
	const struct deadline never = {0};
	struct arena scratch = *arena;
	if (!fixed_boundary_solve(mesh, solution, &never, scratch) ||
	    !fixed_snapshot_draw(mesh, solution, MARGIN_GRID_MIN, &scratch, snapshot)) {
		return false;
	}
	double field = snapshot->f_tm[snapshot->profile_count - 1] / MAJOR_RADIUS_M;
	double beta = recipe->beta_n * 1e-8 * snapshot->ip_a * recipe->aspect_ratio /
		      (MAJOR_RADIUS_M * field);
	double scale = beta * square(field) / (2 * mean_mu0_p(mesh));
	for (int step = 1; step <= PRESSURE_STEPS; step++) {
		solution->pressure_scale = scale * step / PRESSURE_STEPS;
		if (!fixed_boundary_solve(mesh, solution, &never, *arena)) {
			return false;
		}
	}
	return fixed_snapshot_draw(mesh, solution, recipe->grid_points, arena, snapshot);
}
