/* Newton's method on the energy, damped where its matrix is not positive. The energy barely
 * depends on where the rays start, so the axis is placed at the centre of the innermost surfaces.
 */
#include "solver/limit/fixed_boundary.h"

#include "solver/limit/fixed_energy.h"
#include "solver/support/numeric.h"

#include <cblas.h>
#include <complex.h>
#include <lapacke.h>

enum { ITERATIONS_MAX = 60 };

/* Steps are measured by the most that they squeeze or stretch the gap between two surfaces. */
static const double STRAIN_MAX = 0.5, STRAIN_KEEPS_MATRIX = 0.02, STRAIN_CONVERGED = 2e-4;

/* The damping rises by the factor at each matrix that is not positive, and falls by it at each
 * step. A matrix is kept while the steps shrink at least threefold. */
static const double DAMPING_MIN = 0.004, DAMPING_MAX = 300, DAMPING_FACTOR = 4;
static const double SHRINKAGE_KEEPS_MATRIX = 3;

/* The matrix is not exact, and can overshoot so that the steps swing to and fro. Once a small step
 * has shrunk by less than the first share, each is taken only by the second. */
static const double STALLED = 0.9, RELAXATION = 0.5;

/* If they stall even then, the profiles' own roughness has set a floor. This one is low enough. */
static const double STRAIN_FLOOR_MAX = 0.005;

struct newton {
	double relaxation;
	struct fixed_state state;
	struct fixed_hessian hessian;
	struct fixed_vector step; /* to be subtracted, as is that of the axis */
	double axis_step_r_m, axis_step_z_m;
};

/* Applies the inverse of the factored matrix. */
static void substitute(const struct fixed_mesh *mesh, const double *band,
		       struct fixed_vector *vector)
{
	int rows = fixed_band_rows(mesh), count = fixed_unknowns(mesh);
	double *unknowns = vector->reach + mesh->angles;
	LAPACKE_dpbtrs_work(LAPACK_COL_MAJOR, 'L', count, rows - 1, 1, band, rows, unknowns, count);
	for (int j = 0; j < mesh->angles; j++) {
		vector->reach[j] = unknowns[count + j] = 0;
	}
}

static bool factor(const struct fixed_mesh *mesh, struct fixed_hessian *hessian)
{
	int rows = fixed_band_rows(mesh);
	if (LAPACKE_dpbtrf_work(LAPACK_COL_MAJOR, 'L', fixed_unknowns(mesh), rows - 1,
				hessian->band, rows) != 0) {
		return false;
	}
	substitute(mesh, hessian->band, &hessian->by_axis[0]);
	substitute(mesh, hessian->band, &hessian->by_axis[1]);
	return true;
}

/* Moves the axis so that, after the step, the first moment of the innermost ring's area is zero.
 * Points of the plane are R + i Z. */
static void centre_axis(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
			struct newton *newton)
{
	const double *follows_r = newton->hessian.by_axis[0].reach;
	const double *follows_z = newton->hessian.by_axis[1].reach;
	double *step = newton->step.reach;
	double complex moment = 0, by_r = 0, by_z = 0;
	for (int j = 0, i = mesh->angles; j < mesh->angles; j++, i++) {
		double complex ray =
			mesh->r_m[j] - solution->axis_r_m + I * (mesh->z_m[j] - solution->axis_z_m);
		double sweep = creal(ray) * mesh->z_theta[j] - cimag(ray) * mesh->r_theta[j];
		double reach = solution->reach[i], cube = reach * reach * reach;
		double complex by_reach = 3 * reach * reach * sweep * ray;
		moment += cube * sweep * ray - by_reach * step[i];
		by_r -= cube * (mesh->z_theta[j] * ray + sweep) + by_reach * follows_r[i];
		by_z += cube * (mesh->r_theta[j] * ray - I * sweep) - by_reach * follows_z[i];
	}
	double determinant = cimag(conj(by_r) * by_z);
	newton->axis_step_r_m = cimag(conj(moment) * by_z) / determinant;
	newton->axis_step_z_m = cimag(conj(by_r) * moment) / determinant;
	for (int i = 0; i < mesh->splines * mesh->angles; i++) {
		step[i] -=
			newton->axis_step_r_m * follows_r[i] + newton->axis_step_z_m * follows_z[i];
	}
}

static double strain(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
		     const struct newton *newton)
{
	const struct fixed_vector *step = &newton->step;
	int count = mesh->angles;
	double most = 0;
	for (int i = count; i < mesh->splines * count; i++) {
		most = fmax(most, fabs((step->reach[i] - step->reach[i - count]) /
				       (solution->reach[i] - solution->reach[i - count])));
	}
	for (int j = 0; j < count; j++) {
		double r_theta = mesh->r_theta[j], z_theta = mesh->z_theta[j];
		double sweep = (mesh->r_m[j] - solution->axis_r_m) * z_theta -
			       (mesh->z_m[j] - solution->axis_z_m) * r_theta;
		most = fmax(most, fabs(newton->axis_step_r_m * z_theta -
				       newton->axis_step_z_m * r_theta) /
					  sweep);
	}
	return most;
}

/* Returns the strain of the whole step, of which it may take only a part. */
static double take_step(const struct fixed_mesh *mesh, struct fixed_solution *solution,
			struct newton *newton)
{
	struct fixed_vector *step = &newton->step;
	fixed_energy_gradient(mesh, solution, &newton->state, step);
	substitute(mesh, newton->hessian.band, step);
	centre_axis(mesh, solution, newton);
	double size = strain(mesh, solution, newton),
	       share = fmin(newton->relaxation, STRAIN_MAX / size);
	solution->axis_r_m -= share * newton->axis_step_r_m;
	solution->axis_z_m -= share * newton->axis_step_z_m;
	cblas_daxpy(mesh->splines * mesh->angles, -share, step->reach, 1, solution->reach, 1);
	return isfinite(newton->axis_step_r_m) ? size : NAN;
}

bool fixed_boundary_solve(const struct fixed_mesh *mesh, struct fixed_solution *solution,
			  const struct deadline *deadline, struct arena scratch)
{
	struct newton *newton = ARENA_ARRAY(&scratch, struct newton, 1);
	double *band =
		ARENA_ARRAY(&scratch, double, (fixed_unknowns(mesh) + 1) * fixed_band_rows(mesh));
	if (!newton || !band) {
		return false;
	}
	newton->hessian.band = band;
	newton->relaxation = 1;
	double damping = 0, last_strain = INFINITY;
	bool factored = false;
	for (int i = 0; i < ITERATIONS_MAX && damping < DAMPING_MAX; i++) {
		if (deadline_passed(deadline) ||
		    !fixed_state_sample(mesh, solution, &newton->state)) {
			return false;
		}
		if (!factored && !(fixed_energy_hessian(mesh, solution, &newton->state, damping,
							&newton->hessian, scratch) &&
				   factor(mesh, &newton->hessian))) {
			damping = DAMPING_FACTOR * fmax(damping, DAMPING_MIN);
			continue;
		}
		double size = take_step(mesh, solution, newton);
		bool stalled = damping == 0 && size < STRAIN_MAX && size > STALLED * last_strain;
		bool on_floor = stalled && newton->relaxation < 1 && size < STRAIN_FLOOR_MAX;
		if ((damping == 0 && size < STRAIN_CONVERGED) || on_floor) {
			return true;
		}
		if (stalled) {
			newton->relaxation = RELAXATION;
		}
		factored = damping == 0 && size < STRAIN_KEEPS_MATRIX &&
			   size < last_strain / SHRINKAGE_KEEPS_MATRIX;
		damping = damping > DAMPING_MIN ? damping / DAMPING_FACTOR : 0;
		last_strain = size;
	}
	return false;
}
