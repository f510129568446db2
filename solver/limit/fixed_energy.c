/* Per unit s and theta, with J the area's Jacobian and x_theta the step along a surface,
 *     w = psi_s^2 |x_theta|^2 / (2 R J) - J (F^2 / (2 R) + mu0 p R)
 * has W's gradient if F is held still. That F must follow q adds one dyad for each surface to the
 * Hessian. A constant in F^2 only multiplies a fixed integral, so the edge's is taken off. */
#include "solver/limit/fixed_energy.h"

#include "solver/support/numeric.h"

#include <cblas.h>
#include <string.h>

static const double AXIS_NUDGE = 1e-7; /* of the axis's R, for differences */

/* What w needs of its surface. */
struct surface_terms {
	double half_psi_s2, half_f2, mu0_p;
	double axis_r_m, axis_z_m;
};

/* w's derivatives at a point by the reach (x), by its slopes in s and theta (u and v). Those of
 * J / R, whose mean sets F, are named flux. */
struct point_terms {
	double x, u, v;
	double xx, xu, xv, uu, uv, vv;
	double flux_x, flux_u, flux_axis_r, flux_axis_z;
};

INLINED struct point_terms point_terms(const struct fixed_mesh *mesh, struct surface_terms on,
				       const struct fixed_surface *surface, int j)
{
	double x = surface->reach[j], u = surface->by_s[j], v = surface->by_theta[j];
	double ray_r = mesh->r_m[j] - on.axis_r_m, ray_z = mesh->z_m[j] - on.axis_z_m;
	double r_theta = mesh->r_theta[j], z_theta = mesh->z_theta[j];

	/* J = sweep x u. One division gives the reciprocal of each factor of R J. */
	double sweep = ray_r * z_theta - ray_z * r_theta, r = on.axis_r_m + x * ray_r;
	double over_all = 1 / (sweep * r * x * u);
	double over_r = over_all * sweep * x * u, over_x = over_all * sweep * r * u;
	double over_u = over_all * sweep * r * x;

	/* w's first term is scale * arc, with arc = |x_theta|^2, and d(scale)/dx = -fall * scale.
	 */
	double arc_r = v * ray_r + x * r_theta, arc_z = v * ray_z + x * z_theta;
	double arc = arc_r * arc_r + arc_z * arc_z, scale = on.half_psi_s2 * over_all;
	double arc_x = 2 * (arc_r * r_theta + arc_z * z_theta);
	double arc_v = 2 * (arc_r * ray_r + arc_z * ray_z), tilt = ray_r * over_r;
	double fall = over_x + tilt, poloidal = scale * arc;
	double poloidal_x = scale * (arc_x - arc * fall);
	double arc_xx = 2 * (r_theta * r_theta + z_theta * z_theta);

	/* Its second is -J load. lean is d(x / R)/dx; load_x and load_xx are derivatives of x load.
	 */
	double lean = on.axis_r_m * over_r * over_r;
	double load = on.half_f2 * over_r + on.mu0_p * r;
	double load_x = on.half_f2 * lean + on.mu0_p * (r + x * ray_r);
	double load_xx = 2 * (on.mu0_p * ray_r - on.half_f2 * lean * tilt);
	return (struct point_terms){
		.x = poloidal_x - sweep * u * load_x,
		.u = -poloidal * over_u - sweep * x * load,
		.v = scale * arc_v,
		.xx = scale * (arc_xx - 2 * arc_x * fall +
			       arc * (fall * fall + over_x * over_x + tilt * tilt)) -
		      sweep * u * load_xx,
		.xu = -poloidal_x * over_u - sweep * load_x,
		.xv = scale * (2 * (ray_r * r_theta + ray_z * z_theta) - arc_v * fall),
		.uu = 2 * poloidal * over_u * over_u,
		.uv = -scale * arc_v * over_u,
		.vv = 2 * scale * (ray_r * ray_r + ray_z * ray_z),
		.flux_x = sweep * u * lean,
		.flux_u = sweep * x * over_r,
		.flux_axis_r = -x * u * over_r * (z_theta + sweep * (1 - x) * over_r),
		.flux_axis_z = x * u * over_r * r_theta,
	};
}

static struct surface_terms surface_terms(const struct fixed_mesh *mesh,
					  const struct fixed_solution *solution,
					  const struct fixed_state *state, const double *f_tm,
					  int i)
{
	const struct fixed_node *node = &mesh->nodes[i];
	return (struct surface_terms){
		.half_psi_s2 = 2 * square(node->basis.s * mesh->psi_span),
		.half_f2 = (square(f_tm[i]) - square(state->f_balanced[mesh->node_count - 1])) / 2,
		.mu0_p = solution->pressure_scale * node->mu0_p,
		.axis_r_m = solution->axis_r_m,
		.axis_z_m = solution->axis_z_m,
	};
}

bool fixed_state_sample(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
			struct fixed_state *state)
{
	double turned[RADIAL_SPLINES_MAX * FIXED_ANGLES_MAX];
	fixed_turn_reach(mesh, solution, turned);
	bool nested = true;
	for (int j = 0; j < mesh->angles; j++) {
		nested &= (mesh->r_m[j] - solution->axis_r_m) * mesh->z_theta[j] >
			  (mesh->z_m[j] - solution->axis_z_m) * mesh->r_theta[j];
	}
	for (int i = 0; i < mesh->node_count; i++) {
		const struct fixed_node *node = &mesh->nodes[i];
		struct fixed_surface *surface = &state->surfaces[i];
		fixed_surface_sample(mesh, solution, turned, &node->basis, surface);
		state->averages[i] = fixed_surface_average(mesh, solution, node->basis.s, surface);
		state->f_exact[i] = node->q / state->averages[i].q_over_f;
		for (int j = 0; j < mesh->angles; j++) {
			nested &= surface->by_s[j] > 0 && surface->reach[j] > 0;
		}
	}
	fixed_balance_field(mesh->nodes, state->averages, mesh->node_count,
			    solution->pressure_scale, state->f_balanced);
	return nested;
}

/* The gradient of w's integral with this F, and with the axis moved by the nudges. */
VECTORISED static void gradient_at(const struct fixed_mesh *mesh,
				   const struct fixed_solution *solution,
				   const struct fixed_state *state, const double *f_tm,
				   double nudge_r_m, double nudge_z_m,
				   struct fixed_vector *gradient)
{
	int count = mesh->angles;
	double by_turned[RADIAL_SPLINES_MAX * FIXED_ANGLES_MAX];
	memset(by_turned, 0, sizeof(double) * mesh->splines * count);
	memset(gradient->reach, 0, sizeof(double) * mesh->splines * count);
	for (int i = 0; i < mesh->node_count; i++) {
		const struct radial_sample basis = mesh->nodes[i].basis;
		double weight = mesh->nodes[i].weight;
		struct surface_terms on = surface_terms(mesh, solution, state, f_tm, i);
		on.axis_r_m += nudge_r_m;
		on.axis_z_m += nudge_z_m;
		double x[FIXED_ANGLES_MAX], u[FIXED_ANGLES_MAX], v[FIXED_ANGLES_MAX];
#pragma omp simd
		for (int j = 0; j < count; j++) {
			const struct point_terms w = point_terms(mesh, on, &state->surfaces[i], j);
			x[j] = weight * w.x;
			u[j] = weight * w.u;
			v[j] = weight * w.v;
		}
		for (int k = 0; k < RADIAL_SUPPORT; k++) {
			int row = (basis.first + k) * count;
			for (int j = 0; j < count; j++) {
				gradient->reach[row + j] +=
					basis.value[k] * x[j] + basis.slope[k] * u[j];
				by_turned[row + j] += basis.value[k] * v[j];
			}
		}
	}
	cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, mesh->splines, count, count, 1,
		    by_turned, count, mesh->derivative, count, 1, gradient->reach, count);
}

void fixed_energy_gradient(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
			   const struct fixed_state *state, struct fixed_vector *gradient)
{
	gradient_at(mesh, solution, state, state->f_exact, 0, 0, gradient);
}

/* The block between two splines is plain + left D + D' right + D' both D, where D is the theta
 * derivative and the rest are diagonal. */
struct block_terms {
	double plain[FIXED_ANGLES_MAX], left[FIXED_ANGLES_MAX], right[FIXED_ANGLES_MAX],
		both[FIXED_ANGLES_MAX];
};

struct assembly {
	struct block_terms blocks[RADIAL_SPLINES_MAX][RADIAL_SUPPORT]; /* [column][row - column] */
	double dyads[FIXED_NODES_MAX][RADIAL_SUPPORT * FIXED_ANGLES_MAX];
	double factor[FIXED_ANGLES_MAX * FIXED_ANGLES_MAX];
	double block[FIXED_ANGLES_MAX * FIXED_ANGLES_MAX];
	struct fixed_vector unmoved;
};

/* Each second derivative of w, weighted, around one surface. */
struct curvatures {
	double xx[FIXED_ANGLES_MAX], xu[FIXED_ANGLES_MAX], xv[FIXED_ANGLES_MAX];
	double uu[FIXED_ANGLES_MAX], uv[FIXED_ANGLES_MAX], vv[FIXED_ANGLES_MAX];
};

INLINED void add_block_terms(const struct radial_sample *basis, const struct curvatures *w,
			     int count, struct assembly *assembly)
{
	for (int column = 0; column < RADIAL_SUPPORT; column++) {
		for (int row = column; row < RADIAL_SUPPORT; row++) {
			struct block_terms *sum =
				&assembly->blocks[basis->first + column][row - column];
			double xx = basis->value[row] * basis->value[column];
			double ux = basis->slope[row] * basis->value[column];
			double xu = basis->value[row] * basis->slope[column];
			double uu = basis->slope[row] * basis->slope[column];
#pragma omp simd
			for (int j = 0; j < count; j++) {
				sum->plain[j] +=
					xx * w->xx[j] + (ux + xu) * w->xu[j] + uu * w->uu[j];
				sum->left[j] += xx * w->xv[j] + ux * w->uv[j];
				sum->right[j] += xx * w->xv[j] + xu * w->uv[j];
				sum->both[j] += xx * w->vv[j];
			}
		}
	}
}

VECTORISED static void add_surface(const struct fixed_mesh *mesh, struct surface_terms on,
				   const struct fixed_state *state, int i, double damping,
				   struct assembly *assembly, struct fixed_hessian *hessian)
{
	const struct fixed_node *node = &mesh->nodes[i];
	int count = mesh->angles;
	double flux = count * state->averages[i].q_over_f * 2 * node->basis.s * mesh->psi_span;
	double weight = node->weight, root = state->f_exact[i] * sqrt(weight / flux);
	double flux_x[FIXED_ANGLES_MAX], flux_u[FIXED_ANGLES_MAX], flux_r = 0, flux_z = 0;
	struct curvatures curvatures;
#pragma omp simd reduction(+ : flux_r, flux_z)
	for (int j = 0; j < count; j++) {
		const struct point_terms w = point_terms(mesh, on, &state->surfaces[i], j);
		curvatures.xx[j] = weight * w.xx;
		curvatures.xu[j] = weight * w.xu;
		curvatures.xv[j] = weight * w.xv;
		curvatures.uu[j] = weight * w.uu * (1 + damping);
		curvatures.uv[j] = weight * w.uv;
		curvatures.vv[j] = weight * w.vv;
		flux_x[j] = root * w.flux_x;
		flux_u[j] = root * w.flux_u;
		flux_r += root * w.flux_axis_r;
		flux_z += root * w.flux_axis_z;
	}
	add_block_terms(&node->basis, &curvatures, count, assembly);
	double *dyad = assembly->dyads[i];
	for (int k = 0; k < RADIAL_SUPPORT; k++) {
		for (int j = 0; j < count; j++) {
			dyad[k * count + j] =
				node->basis.value[k] * flux_x[j] + node->basis.slope[k] * flux_u[j];
		}
	}
	for (int axis = 0; axis < 2; axis++) {
		struct fixed_vector *column = &hessian->by_axis[axis];
		double by_axis = axis ? flux_z : flux_r;
		for (int j = 0; j < RADIAL_SUPPORT * count; j++) {
			column->reach[node->basis.first * count + j] += by_axis * dyad[j];
		}
	}
}

/* Writes the block, column by column, to assembly->block. */
VECTORISED static void expand_block(const struct fixed_mesh *mesh, const struct block_terms *terms,
				    struct assembly *assembly)
{
	int count = mesh->angles;
	const double *derivative = mesh->derivative; /* antisymmetric, so -D column by column */
	for (int j = 0; j < count; j++) {
#pragma omp simd
		for (int i = 0; i < count; i++) {
			assembly->factor[j * count + i] =
				-terms->both[i] * derivative[j * count + i];
			assembly->block[j * count + i] =
				-terms->left[i] * derivative[j * count + i];
		}
		assembly->factor[j * count + j] += terms->right[j];
		assembly->block[j * count + j] += terms->plain[j];
	}
	cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, count, count, count, 1, derivative,
		    count, assembly->factor, count, 1, assembly->block, count);
}

/* Band storage is a full matrix whose columns are one element closer together. */
static void fill_band(const struct fixed_mesh *mesh, struct assembly *assembly, double *band)
{
	int count = mesh->angles, stride = fixed_band_rows(mesh) - 1, last = mesh->splines - 2;
	memset(band, 0, sizeof *band * (stride + 1) * fixed_unknowns(mesh));
	for (int column = 1; column <= last; column++) {
		for (int row = column; row <= int_min(column + RADIAL_DEGREE, last); row++) {
			expand_block(mesh, &assembly->blocks[column][row - column], assembly);
			double *corner = band + (row - 1) * count + (column - 1) * count * stride;
			for (int j = 0; j < count; j++) {
				int skipped = row == column ? j : 0;
				memcpy(corner + j * stride + skipped,
				       assembly->block + j * count + skipped,
				       sizeof *band * (count - skipped));
			}
		}
	}
	for (int element = 0; element < mesh->basis.elements; element++) {
		int low = int_max(element, 1), high = int_min(element + RADIAL_DEGREE, last);
		cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, (high - low + 1) * count,
			    RADIAL_SUPPORT, 1,
			    assembly->dyads[element * RADIAL_SUPPORT] + (low - element) * count,
			    RADIAL_SUPPORT * FIXED_ANGLES_MAX, 1,
			    band + (low - 1) * count * (stride + 1), stride);
	}
}

static void difference_axis(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
			    const struct fixed_state *state, struct fixed_vector *unmoved,
			    struct fixed_hessian *hessian)
{
	double nudge = AXIS_NUDGE * solution->axis_r_m;
	gradient_at(mesh, solution, state, state->f_balanced, 0, 0, unmoved);
	for (int axis = 0; axis < 2; axis++) {
		struct fixed_vector *column = &hessian->by_axis[axis];
		gradient_at(mesh, solution, state, state->f_balanced, axis ? 0 : nudge,
			    axis ? nudge : 0, column);
		for (int i = 0; i < mesh->splines * mesh->angles; i++) {
			column->reach[i] = (column->reach[i] - unmoved->reach[i]) / nudge;
		}
	}
}

/* Away from the solution f_exact is rough, and would make the matrix indefinite. */
bool fixed_energy_hessian(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
			  const struct fixed_state *state, double damping,
			  struct fixed_hessian *hessian, struct arena scratch)
{
	struct assembly *assembly = ARENA_ARRAY(&scratch, struct assembly, 1);
	if (!assembly) {
		return false;
	}
	memset(assembly->blocks, 0, sizeof assembly->blocks[0] * mesh->splines);
	difference_axis(mesh, solution, state, &assembly->unmoved, hessian);
	for (int i = 0; i < mesh->node_count; i++) {
		add_surface(mesh, surface_terms(mesh, solution, state, state->f_balanced, i), state,
			    i, damping, assembly, hessian);
	}
	fill_band(mesh, assembly, hessian->band);
	return true;
}
