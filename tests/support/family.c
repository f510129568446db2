#include "tests/support/family.h"

#include "solver/limit/fixed_sample.h"
#include "solver/support/random.h"

#include <cblas.h>

enum { PRESSURE_STEPS = 3, MEAN_POINTS = 200, BORDER_CELLS = 6, BOUNDARY_POINTS = 129 };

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

static void boundary_point(const struct family_recipe *recipe, double theta, double *r_m,
			   double *z_m)
{
	double minor_m = MAJOR_RADIUS_M / recipe->aspect_ratio;
	double shift = asin(recipe->triangularity) + recipe->tilt * sin(theta);
	*r_m = MAJOR_RADIUS_M + minor_m * cos(theta + shift * sin(theta));
	*z_m = recipe->elongation * minor_m * sin(theta);
}

static void build_mesh(const struct family_recipe *recipe, struct fixed_mesh *mesh)
{
	double minor_m = MAJOR_RADIUS_M / recipe->aspect_ratio, mean_q = 0;
	double r_m[FIXED_OUTLINE_POINTS], z_m[FIXED_OUTLINE_POINTS];
	for (int i = 0; i < FIXED_OUTLINE_POINTS; i++) {
		boundary_point(recipe, TAU * i / FIXED_OUTLINE_POINTS, &r_m[i], &z_m[i]);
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
		.grading = {recipe->pedestal > 0 ? 0.004 : 0.02, 1.15, 0.07},
	};
	fixed_mesh_build(mesh, &problem);
}

/* The solution, and all that a snapshot points to but the flux. */
struct member {
	struct fixed_mesh mesh;
	struct fixed_solution solution;
	double f_tm[FIXED_PROFILE_POINTS], pressure_pa[FIXED_PROFILE_POINTS];
	double ff_prime[FIXED_PROFILE_POINTS], p_prime[FIXED_PROFILE_POINTS];
	double q[FIXED_PROFILE_POINTS], r_m[BOUNDARY_POINTS], z_m[BOUNDARY_POINTS];
};

static bool solve(const struct family_recipe *recipe, struct member *member, struct arena scratch)
{
	const struct deadline never = {0};
	build_mesh(recipe, &member->mesh);
	fixed_solution_guess(&member->mesh, &member->solution);
	bool solved = fixed_boundary_solve(&member->mesh, &member->solution, &never, scratch);
	double ip_a = fixed_sample_field(&member->mesh, &member->solution, member->f_tm);
	double field = member->f_tm[FIXED_PROFILE_POINTS - 1] / MAJOR_RADIUS_M;
	double beta =
		recipe->beta_n * 1e-8 * ip_a * recipe->aspect_ratio / (MAJOR_RADIUS_M * field);
	double scale = beta * square(field) / (2 * mean_mu0_p(&member->mesh));
	for (int step = 1; solved && step <= PRESSURE_STEPS; step++) {
		member->solution.pressure_scale = scale * step / PRESSURE_STEPS;
		solved = fixed_boundary_solve(&member->mesh, &member->solution, &never, scratch);
	}
	return solved;
}

static void fill_columns(const struct family_recipe *recipe, struct member *member)
{
	const double *f = member->f_tm;
	int last = FIXED_PROFILE_POINTS - 1;
	for (int i = 0; i <= last; i++) {
		const struct fixed_node *node = &member->mesh.profile[i];
		member->q[i] = node->q;
		member->pressure_pa[i] = member->solution.pressure_scale * node->mu0_p / MU0;
		member->p_prime[i] = member->solution.pressure_scale * node->mu0_p_prime / MU0;
		int low = int_max(i - 1, 0), high = int_min(i + 1, last);
		member->ff_prime[i] =
			f[i] * (f[high] - f[low]) / (high - low) * last / member->mesh.psi_span;
	}
	for (int i = 0; i < BOUNDARY_POINTS; i++) {
		boundary_point(recipe, TAU * i / (BOUNDARY_POINTS - 1), &member->r_m[i],
			       &member->z_m[i]);
	}
}

static struct flux_map frame(const struct family_recipe *recipe)
{
	int points = recipe->grid_points;
	double half_width = MAJOR_RADIUS_M / recipe->aspect_ratio * (points - 1) /
			    (points - 1 - 2 * BORDER_CELLS);
	double r_min_m = fmax(MAJOR_RADIUS_M - half_width, 0.01);
	return (struct flux_map){
		.r_count = points,
		.z_count = points,
		.r_min_m = r_min_m,
		.z_min_m = -recipe->elongation * half_width,
		.r_step_m = (MAJOR_RADIUS_M + half_width - r_min_m) / (points - 1),
		.z_step_m = 2 * recipe->elongation * half_width / (points - 1),
	};
}

bool family_build(const struct family_recipe *recipe, struct arena *arena,
		  struct margin_snapshot *snapshot)
{
	openblas_set_num_threads(1);
	struct flux_map map = frame(recipe);
	struct member *member = ARENA_ARRAY(arena, struct member, 1);
	map.nodes = ARENA_ARRAY(arena, double, map.r_count *map.z_count);
	if (!member || !map.nodes || !solve(recipe, member, *arena) ||
	    !fixed_sample_flux(&member->mesh, &member->solution, &map, *arena)) {
		return false;
	}
	*snapshot = fixed_sample_snapshot(&map, member->mesh.psi_span);
	snapshot->ip_a = fixed_sample_field(&member->mesh, &member->solution, member->f_tm);
	fill_columns(recipe, member);
	snapshot->profile_count = FIXED_PROFILE_POINTS;
	snapshot->f_tm = member->f_tm;
	snapshot->pressure_pa = member->pressure_pa;
	snapshot->ff_prime = member->ff_prime;
	snapshot->p_prime = member->p_prime;
	snapshot->q = member->q;
	snapshot->axis_r_m = member->solution.axis_r_m;
	snapshot->axis_z_m = member->solution.axis_z_m;
	snapshot->boundary = (struct margin_outline){BOUNDARY_POINTS, member->r_m, member->z_m};
	return true;
}
