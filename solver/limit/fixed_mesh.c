#include "solver/limit/fixed_boundary.h"

#include "solver/geometry/gauss.h"
#include "solver/support/numeric.h"

#include <assert.h>
#include <cblas.h>
#include <complex.h>

enum { ANGLES_MIN = 25 }; /* the Shafranov shift needs these even inside a circle */

static const double AXIS_S = 1e-6;	/* stands in for the axis, where averages are 0 / 0 */
static const double SAME_ANGLE = 1e-12; /* the sine between two angles that coincide */

/* Fills in each node's profiles, integrating the pressure inwards by Simpson's rule. */
static void sample_profiles(const struct fixed_problem *problem, struct fixed_node *nodes,
			    int count)
{
	double outer = 1, mu0_p = 0;
	double outer_slope = problem->profiles(outer, problem->context).mu0_p_prime;
	for (int i = count - 1; i >= 0; i--) {
		double psi_n = square(nodes[i].basis.s);
		struct fixed_profiles here = problem->profiles(psi_n, problem->context);
		double middle =
			problem->profiles((psi_n + outer) / 2, problem->context).mu0_p_prime;
		mu0_p -= (outer - psi_n) * problem->psi_span *
			 (here.mu0_p_prime + 4 * middle + outer_slope) / 6;
		nodes[i].q = here.q;
		nodes[i].mu0_p = mu0_p;
		nodes[i].mu0_p_prime = here.mu0_p_prime;
		outer = psi_n;
		outer_slope = here.mu0_p_prime;
	}
}

static void place_nodes(struct fixed_mesh *mesh)
{
	const struct radial_basis *basis = &mesh->basis;
	const struct quadrature *rule = gauss_rule(RADIAL_SUPPORT);
	mesh->node_count = basis->elements * RADIAL_SUPPORT;
	for (int i = 0; i < mesh->node_count; i++) {
		const double *ends = &basis->breaks[i / RADIAL_SUPPORT];
		double width = ends[1] - ends[0];
		mesh->nodes[i].basis =
			radial_basis_sample(basis, ends[0] + width * rule->at[i % RADIAL_SUPPORT]);
		mesh->nodes[i].weight = width * rule->weight[i % RADIAL_SUPPORT];
	}
	for (int i = 0; i < FIXED_PROFILE_POINTS; i++) {
		double s = fmax(sqrt(i / (FIXED_PROFILE_POINTS - 1.0)), AXIS_S);
		mesh->profile[i].basis = radial_basis_sample(basis, s);
		mesh->profile[i].weight = 1 / s;
	}
}

/* From the Dirichlet kernel, sin(N x / 2) / (N sin(x / 2)). */
static void build_angle_matrices(struct fixed_mesh *mesh)
{
	int count = mesh->angles;
	double complex half_turns[FIXED_ANGLES_MAX];
	for (int j = 0; j < count; j++) {
		half_turns[j] = cexp(-I * M_PI * j / count);
	}
	for (int i = 0; i < count; i++) {
		for (int j = 0; j < count; j++) {
			double sine = cimag(half_turns[j] * conj(half_turns[i]));
			double sign = (i - j) % 2 ? -1 : 1;
			mesh->derivative[i * count + j] = i == j ? 0 : sign / (2 * sine);
		}
	}
	for (int i = 0; i < FIXED_OUTLINE_POINTS; i++) {
		double half = M_PI * i / FIXED_OUTLINE_POINTS, top = sin(count * half) / count;
		double complex turn = cexp(I * half);
		for (int j = 0; j < count; j++) {
			double sine = cimag(turn * half_turns[j]);
			double sign = j % 2 ? -1 : 1;
			mesh->interpolation[i * count + j] =
				fabs(sine) < SAME_ANGLE ? 1 : sign * top / sine;
		}
	}
}

/* Keeps the harmonics that the angles can hold. */
static void project_outline(const struct fixed_mesh *mesh, const double *outline, double *values,
			    double *slopes)
{
	int count = mesh->angles;
	cblas_dgemv(CblasRowMajor, CblasTrans, FIXED_OUTLINE_POINTS, count,
		    (double)count / FIXED_OUTLINE_POINTS, mesh->interpolation, count, outline, 1, 0,
		    values, 1);
	cblas_dgemv(CblasRowMajor, CblasNoTrans, count, count, 1, mesh->derivative, count, values,
		    1, 0, slopes, 1);
}

void fixed_mesh_build(struct fixed_mesh *mesh, const struct fixed_problem *problem)
{
	assert(problem->angles % 2 == 1 && problem->angles <= FIXED_ANGLES_MAX);
	mesh->angles = problem->angles;
	mesh->psi_span = problem->psi_span;
	mesh->first_axis_r_m = problem->axis_r_m;
	mesh->first_axis_z_m = problem->axis_z_m;
	radial_basis_build(&mesh->basis, problem->grading);
	mesh->splines = mesh->basis.elements + RADIAL_DEGREE;
	place_nodes(mesh);
	sample_profiles(problem, mesh->nodes, mesh->node_count);
	sample_profiles(problem, mesh->profile, FIXED_PROFILE_POINTS);
	build_angle_matrices(mesh);
	project_outline(mesh, problem->r_m, mesh->r_m, mesh->r_theta);
	project_outline(mesh, problem->z_m, mesh->z_m, mesh->z_theta);
}

static double harmonic_power(const double *r_m, const double *z_m, int m)
{
	double complex r = 0, z = 0, phase = 1, turn = cexp(I * TAU * m / FIXED_OUTLINE_POINTS);
	for (int i = 0; i < FIXED_OUTLINE_POINTS; i++, phase *= turn) {
		r += r_m[i] * phase;
		z += z_m[i] * phase;
	}
	return creal(r * conj(r) + z * conj(z));
}

int fixed_angles_needed(const double *r_m, const double *z_m, double tolerance)
{
	double allowed = square(tolerance) * harmonic_power(r_m, z_m, 1);
	int m = FIXED_ANGLES_MAX / 2;
	for (; m > ANGLES_MIN / 2; m--) {
		allowed -= harmonic_power(r_m, z_m, m);
		if (!(allowed > 0)) {
			break;
		}
	}
	return 2 * m + 1;
}

void fixed_solution_guess(const struct fixed_mesh *mesh, struct fixed_solution *solution)
{
	solution->pressure_scale = 0;
	solution->axis_r_m = mesh->first_axis_r_m;
	solution->axis_z_m = mesh->first_axis_z_m;

	/* The area inside a surface goes roughly as its toroidal flux, and so as psi times q's
	 * mean. */
	double mean_q[FIXED_PROFILE_POINTS] = {mesh->profile[0].q}, sum = 0;
	int last = FIXED_PROFILE_POINTS - 1;
	for (int i = 1; i <= last; i++) {
		sum += (mesh->profile[i - 1].q + mesh->profile[i].q) / 2;
		mean_q[i] = sum / i;
	}
	for (int k = 0; k < mesh->splines; k++) {
		double s = radial_basis_centre(&mesh->basis, k), x = s * s * last;
		int i = int_min((int)x, last - 1);
		double mean = mean_q[i] + (x - i) * (mean_q[i + 1] - mean_q[i]);
		for (int j = 0; j < mesh->angles; j++) {
			solution->reach[k * mesh->angles + j] = s * sqrt(mean / mean_q[last]);
		}
	}
}
