/* Each node of the grid lies on one ray from the axis, so the flux there takes two searches in one
 * dimension: for the ray's theta, and for s along it. */
#include "solver/limit/fixed_sample.h"

#include "solver/geometry/lagrange.h"
#include "solver/limit/fixed_surface.h"
#include "solver/support/numeric.h"

#include <cblas.h>

enum {
	RAYS = FIXED_OUTLINE_POINTS,
	STENCIL = 4,	   /* rays in an interpolation, from one before to two after */
	OUTSIDE_TERMS = 3, /* of the series in reach - 1 */
	NEWTON_STEPS_MAX = 12,
};
_Static_assert((RAYS & (RAYS - 1)) == 0, "a ray's index is wrapped by a mask");

/* Of an element's width. The error that is left goes as its square. */
static const double NEWTON_STEP_DONE = 1e-4;

/* In reach: how deep the series is fitted, and where its curved terms level off. */
static const double FIT_DEPTH = 0.03, BEND_LENGTH = 0.12;

struct ray {
	double r_m, z_m; /* the boundary, from the axis */
	double outside[OUTSIDE_TERMS];
	double reach[RADIAL_ELEMENTS_MAX]
		    [RADIAL_SUPPORT]; /* in powers of s - the element's start */
};

struct ray_table {
	const struct radial_basis *basis;
	struct ray rays[RAYS];
	double coefficients[RAYS * RADIAL_SPLINES_MAX];
	double boundary_r_m[RAYS], boundary_z_m[RAYS];
};

/* Where the last node was found, as a start for the next. */
struct sample_place {
	int ray, element;
};

/* The x in [0, width] at which the polynomial has the value given. */
INLINED double invert(const double powers[RADIAL_SUPPORT], double width, double target)
{
	double x = fmin((target - powers[0]) / powers[1], width), step = width;
	for (int iteration = 0;
	     iteration < NEWTON_STEPS_MAX && fabs(step) > NEWTON_STEP_DONE * width; iteration++) {
		double value = 0, slope = 0;
		for (int i = RADIAL_DEGREE; i >= 0; i--) {
			slope = slope * x + value;
			value = value * x + powers[i];
		}
		step = (value - target) / slope;
		x -= step;
	}
	return x;
}

/* psi_N as a cubic in reach - 1, with the edge's slope and curvature, through a point inside. */
static void continue_outwards(const struct radial_basis *basis, struct ray *ray)
{
	int element = basis->elements - 1;
	double x = 1 - basis->breaks[element], value = 0, slope = 0, half_curve = 0;
	for (int i = RADIAL_DEGREE; i >= 0; i--) {
		half_curve = half_curve * x + slope;
		slope = slope * x + value;
		value = value * x + ray->reach[element][i];
	}
	double first = 2 / slope, second = (1 - 2 * half_curve / slope) / square(slope);
	while (element > 0 && ray->reach[element][0] > 1 - FIT_DEPTH) {
		element--;
	}
	const double *ends = &basis->breaks[element];
	double s = ends[0] + invert(ray->reach[element], ends[1] - ends[0], 1 - FIT_DEPTH);
	ray->outside[0] = first;
	ray->outside[1] = second;
	ray->outside[2] = (((1 - s * s) / FIT_DEPTH - first) / FIT_DEPTH + second) / FIT_DEPTH;
}

VECTORISED static void tabulate_rays(const struct fixed_mesh *mesh,
				     const struct fixed_solution *solution, struct ray_table *table)
{
	int count = mesh->angles;
	table->basis = &mesh->basis;
	cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, RAYS, mesh->splines, count, 1,
		    mesh->interpolation, count, solution->reach, count, 0, table->coefficients,
		    mesh->splines);
	cblas_dgemv(CblasRowMajor, CblasNoTrans, RAYS, count, 1, mesh->interpolation, count,
		    mesh->r_m, 1, 0, table->boundary_r_m, 1);
	cblas_dgemv(CblasRowMajor, CblasNoTrans, RAYS, count, 1, mesh->interpolation, count,
		    mesh->z_m, 1, 0, table->boundary_z_m, 1);
	for (int j = 0; j < RAYS; j++) {
		struct ray *ray = &table->rays[j];
		ray->r_m = table->boundary_r_m[j] - solution->axis_r_m;
		ray->z_m = table->boundary_z_m[j] - solution->axis_z_m;
		const double *coefficients = table->coefficients + j * mesh->splines;
		for (int e = 0; e < mesh->basis.elements; e++) {
			for (int i = 0; i < RADIAL_SUPPORT; i++) {
				double sum = 0;
				for (int k = 0; k < RADIAL_SUPPORT; k++) {
					sum += coefficients[e + k] * mesh->basis.powers[e][k][i];
				}
				ray->reach[e][i] = sum;
			}
		}
		continue_outwards(&mesh->basis, ray);
	}
}

/* How far anticlockwise of ray j, which may be out of range, the point lies. */
INLINED double side(const struct ray_table *table, int j, double r, double z)
{
	const struct ray *ray = &table->rays[j & (RAYS - 1)];
	return ray->r_m * z - ray->z_m * r;
}

/* Finds the rays around a point that is not the axis, and the weights that blend them into its own.
 */
INLINED void find_ray(const struct ray_table *table, double r, double z,
		      struct sample_place *cursor, const struct ray *rays[STENCIL],
		      double weights[STENCIL])
{
	int j = cursor->ray;
	for (int steps = 0; steps < RAYS && side(table, j, r, z) < 0; steps++) {
		j--;
	}
	for (int steps = 0; steps < RAYS && side(table, j + 1, r, z) >= 0; steps++) {
		j++;
	}
	cursor->ray = j & (RAYS - 1);
	double sides[STENCIL];
	for (int k = 0; k < STENCIL; k++) {
		rays[k] = &table->rays[(j - 1 + k) & (RAYS - 1)];
		sides[k] = side(table, j - 1 + k, r, z);
	}
	/* The cubic through the four sides is nearly straight: one Newton step finds its root. */
	double cubic = (sides[3] - sides[0]) / 6 + (sides[1] - sides[2]) / 2;
	double quadratic = (sides[0] + sides[2]) / 2 - sides[1];
	double linear = sides[2] - sides[1] - quadratic - cubic;
	double t = sides[1] / (sides[1] - sides[2]);
	t -= (sides[1] + t * (linear + t * (quadratic + t * cubic))) /
	     (linear + t * (2 * quadratic + 3 * t * cubic));
	lagrange_stencil(STENCIL, 1 + t, weights);
}

INLINED double psi_n_outside(const struct ray *rays[STENCIL], const double weights[STENCIL],
			     double beyond)
{
	double lengths = beyond * (1 / BEND_LENGTH);
	double bent = beyond / sqrt(sqrt(1 + square(square(lengths)))); /* at most BEND_LENGTH */
	double sum = 1;
	for (int k = 0; k < STENCIL; k++) {
		const double *terms = rays[k]->outside;
		sum += weights[k] *
		       (terms[0] * beyond + bent * bent * (terms[1] + bent * terms[2]));
	}
	return sum;
}

/* r and z are measured from the axis. */
INLINED double psi_n_at(const struct ray_table *table, double r, double z,
			struct sample_place *cursor)
{
	if (r == 0 && z == 0) {
		return 0;
	}
	const struct ray *rays[STENCIL];
	double weights[STENCIL], along = 0;
	find_ray(table, r, z, cursor, rays, weights);
	for (int k = 0; k < STENCIL; k++) {
		along += weights[k] * (rays[k]->r_m * r + rays[k]->z_m * z);
	}
	double reach = (r * r + z * z) / along;
	if (reach >= 1) {
		return psi_n_outside(rays, weights, reach - 1);
	}
	/* Neighbouring elements join so smoothly that the nearest ray may choose between them. */
	const struct ray *nearest = rays[weights[1] > weights[2] ? 1 : 2];
	int e = cursor->element;
	while (e > 0 && nearest->reach[e][0] > reach) {
		e--;
	}
	while (e < table->basis->elements - 1 && nearest->reach[e + 1][0] <= reach) {
		e++;
	}
	cursor->element = e;
	double powers[RADIAL_SUPPORT] = {0};
	for (int k = 0; k < STENCIL; k++) {
		for (int i = 0; i < RADIAL_SUPPORT; i++) {
			powers[i] += weights[k] * rays[k]->reach[e][i];
		}
	}
	const double *ends = &table->basis->breaks[e];
	return square(ends[0] + invert(powers, ends[1] - ends[0], reach));
}

VECTORISED static void sample_nodes(const struct ray_table *table,
				    const struct fixed_solution *solution,
				    const struct flux_map *map)
{
	struct sample_place cursor = {0};
	for (int j = 0; j < map->z_count; j++) {
		double z = map->z_min_m + j * map->z_step_m - solution->axis_z_m;
		for (int step = 0; step < map->r_count; step++) {
			int i = j % 2 ? map->r_count - 1 - step : step; /* keeps the cursor near */
			double r = map->r_min_m + i * map->r_step_m - solution->axis_r_m;
			map->nodes[i + map->r_count * j] = psi_n_at(table, r, z, &cursor);
		}
	}
}

bool fixed_sample_flux(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
		       const struct flux_map *map, struct arena scratch)
{
	struct ray_table *table = ARENA_ARRAY(&scratch, struct ray_table, 1);
	if (!table) {
		return false;
	}
	tabulate_rays(mesh, solution, table);
	sample_nodes(table, solution, map);
	return true;
}

double fixed_sample_field(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
			  double f_tm[FIXED_PROFILE_POINTS])
{
	double turned[RADIAL_SPLINES_MAX * FIXED_ANGLES_MAX];
	fixed_turn_reach(mesh, solution, turned);
	struct fixed_averages averages[FIXED_PROFILE_POINTS];
	for (int i = 0; i < FIXED_PROFILE_POINTS; i++) {
		const struct radial_sample *basis = &mesh->profile[i].basis;
		struct fixed_surface surface;
		fixed_surface_sample(mesh, solution, turned, basis, &surface);
		averages[i] = fixed_surface_average(mesh, solution, basis->s, &surface);
	}
	fixed_balance_field(mesh->profile, averages, FIXED_PROFILE_POINTS, solution->pressure_scale,
			    f_tm);
	return TAU * averages[FIXED_PROFILE_POINTS - 1].mu0_current / MU0;
}

struct margin_snapshot fixed_sample_snapshot(const struct flux_map *map, double psi_span)
{
	cblas_dscal(map->r_count * map->z_count, psi_span, map->nodes, 1);
	return (struct margin_snapshot){
		.r_count = map->r_count,
		.z_count = map->z_count,
		.r_min_m = map->r_min_m,
		.r_max_m = map->r_min_m + (map->r_count - 1) * map->r_step_m,
		.z_min_m = map->z_min_m,
		.z_max_m = map->z_min_m + (map->z_count - 1) * map->z_step_m,
		.psi = map->nodes,
		.psi_boundary = psi_span,
		.psi_axis_repeated = NAN,
		.psi_boundary_repeated = NAN,
		.axis_r_m = NAN,
		.axis_z_m = NAN,
		.ip_a = NAN,
	};
}
