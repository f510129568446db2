#include "solver/analysis/drawing.h"

#include "solver/support/numeric.h"

/* Closer towards the edge, where the rational surfaces crowd. */
static double picture_rho(const struct mesh *mesh, int index)
{
	double u = (index + 1.0) / MARGIN_PICTURE_RADII;
	return mesh->rho[mesh->count] * u * (1.6 - 0.6 * u);
}

static bool draw_surfaces(const struct mesh *mesh, const atomic_bool *cancel,
			  struct margin_picture *picture)
{
	for (int i = 0; i < MARGIN_PICTURE_RADII; i++) {
		if (cancel && atomic_load(cancel)) {
			return false;
		}
		double rho = picture_rho(mesh, i);
		double r[MARGIN_PICTURE_ANGLES], z[MARGIN_PICTURE_ANGLES],
			nu[MARGIN_PICTURE_ANGLES];
		surfaces_outline(mesh->surfaces, rho, MARGIN_PICTURE_ANGLES, r, z, nu);
		picture->psi_n[i] = square(rho);
		picture->q[i] = surfaces_q(mesh->surfaces, rho);
		picture->mercier[i] = surfaces_mercier(mesh->surfaces, rho);
		for (int j = 0; j < MARGIN_PICTURE_ANGLES; j++) {
			picture->r_m[i][j] = r[j];
			picture->z_m[i][j] = z[j];
			picture->nu[i][j] = nu[j];
		}
	}
	return true;
}

static void draw_mode(const struct rung *rung, struct margin_picture *picture)
{
	const struct mesh *mesh = &rung->layout.mesh;
	int count = int_min(mesh->harmonics, MARGIN_PICTURE_HARMONICS);
	picture->harmonic_count = count;
	picture->m_low = int_clamp(rung->peak.m - count / 2, mesh->m_low,
				   mesh->m_low + mesh->harmonics - count);
	double complex y[MARGIN_PICTURE_RADII][MARGIN_PICTURE_HARMONICS], largest = 0;
	for (int i = 0; i < MARGIN_PICTURE_RADII; i++) {
		mode_shape_at((struct mode_shape){&rung->layout, rung->deciding.mode},
			      picture_rho(mesh, i), picture->m_low, count, y[i]);
		for (int h = 0; h < count; h++) {
			bool larger =
				creal(y[i][h] * conj(y[i][h])) > creal(largest * conj(largest));
			largest = larger ? y[i][h] : largest;
		}
	}
	for (int i = 0; i < MARGIN_PICTURE_RADII; i++) {
		for (int h = 0; h < count; h++) {
			picture->y_real[h][i] = creal(y[i][h] / largest);
			picture->y_imaginary[h][i] = cimag(y[i][h] / largest);
		}
	}
}

/* xi_m = y_m / (m - n q). On a rational surface itself it has no one value, and 0 stands there. */
static void draw_displacement(const struct mesh *mesh, struct margin_picture *picture)
{
	for (int i = 0; i < MARGIN_PICTURE_RADII; i++) {
		double nq = picture->n * surfaces_q(mesh->surfaces, picture_rho(mesh, i));
		for (int h = 0; h < picture->harmonic_count; h++) {
			double k = picture->m_low + h - nq;
			picture->xi_real[h][i] = k != 0 ? picture->y_real[h][i] / k : 0;
			picture->xi_imaginary[h][i] = k != 0 ? picture->y_imaginary[h][i] / k : 0;
		}
	}
}

static void draw_gradient(const struct flux_map *psi_n, struct margin_picture *picture)
{
	for (int i = 0; i < MARGIN_PICTURE_RADII; i++) {
		for (int j = 0; j < MARGIN_PICTURE_ANGLES; j++) {
			struct flux_sample flux =
				flux_map_sample(psi_n, picture->r_m[i][j], picture->z_m[i][j]);
			picture->grad_psi_n_per_m[i][j] = sqrt(square(flux.r) + square(flux.z));
		}
	}
}

bool drawing_make(const struct analysis *analysis, const struct ladder *ladder,
		  const atomic_bool *cancel, struct margin_picture *picture)
{
	const struct rung *rung = ladder_result(ladder);
	if (!rung || !draw_surfaces(&rung->layout.mesh, cancel, picture)) {
		return false;
	}
	picture->n = ladder->n;
	draw_mode(rung, picture);
	draw_displacement(&rung->layout.mesh, picture);
	draw_gradient(&analysis->equilibrium.psi_n, picture);
	struct arena scratch = analysis->work;
	struct vacuum_problem problem = surround_problem(analysis, &rung->layout.mesh, &scratch);
	picture->wall_count = vacuum_wall_outline(&problem, scratch, MARGIN_PICTURE_WALL,
						  picture->wall_r_m, picture->wall_z_m);
	return true;
}
