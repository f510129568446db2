#include "solver/limit/fixed_surface.h"

#include "solver/support/numeric.h"

#include <cblas.h>

void fixed_turn_reach(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
		      double *turned)
{
	int count = mesh->angles;
	cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, mesh->splines, count, count, 1,
		    solution->reach, count, mesh->derivative, count, 0, turned, count);
}

VECTORISED void fixed_surface_sample(const struct fixed_mesh *mesh,
				     const struct fixed_solution *solution, const double *turned,
				     const struct radial_sample *basis,
				     struct fixed_surface *surface)
{
	int count = mesh->angles;
	const double *reach = solution->reach + basis->first * count;
	turned += basis->first * count;
#pragma omp simd
	for (int j = 0; j < count; j++) {
		double value = 0, by_s = 0, by_theta = 0;
		for (int k = 0; k < RADIAL_SUPPORT; k++) {
			value += basis->value[k] * reach[k * count + j];
			by_s += basis->slope[k] * reach[k * count + j];
			by_theta += basis->value[k] * turned[k * count + j];
		}
		surface->reach[j] = value;
		surface->by_s[j] = by_s;
		surface->by_theta[j] = by_theta;
	}
}

VECTORISED struct fixed_averages fixed_surface_average(const struct fixed_mesh *mesh,
						       const struct fixed_solution *solution,
						       double s,
						       const struct fixed_surface *surface)
{
	double volume = 0, q_over_f = 0, current = 0;
#pragma omp simd reduction(+ : volume, q_over_f, current)
	for (int j = 0; j < mesh->angles; j++) {
		double ray_r = mesh->r_m[j] - solution->axis_r_m;
		double ray_z = mesh->z_m[j] - solution->axis_z_m;
		double reach = surface->reach[j], r = solution->axis_r_m + reach * ray_r;
		double area = reach * surface->by_s[j] *
			      (ray_r * mesh->z_theta[j] - ray_z * mesh->r_theta[j]);
		double arc_r = surface->by_theta[j] * ray_r + reach * mesh->r_theta[j];
		double arc_z = surface->by_theta[j] * ray_z + reach * mesh->z_theta[j];
		double over_r_area = 1 / (r * area); /* one division serves both */
		volume += area * r;
		q_over_f += area * area * over_r_area;
		current += (arc_r * arc_r + arc_z * arc_z) * over_r_area;
	}
	double psi_by_s = 2 * s * mesh->psi_span, share = 1.0 / mesh->angles;
	return (struct fixed_averages){.volume = share * volume / psi_by_s,
				       .q_over_f = share * q_over_f / psi_by_s,
				       .mu0_current = share * current * psi_by_s};
}

/* The surface average of Grad-Shafranov is q dF = -d(current) - volume d(mu0 p). */
void fixed_balance_field(const struct fixed_node *nodes, const struct fixed_averages *averages,
			 int count, double pressure_scale, double *f_tm)
{
	f_tm[0] = 0;
	double missing = 0, total = 0;
	for (int i = 1; i < count; i++) {
		const struct fixed_averages *in = &averages[i - 1], *out = &averages[i];
		double rise = pressure_scale * (nodes[i].mu0_p - nodes[i - 1].mu0_p);
		double force =
			out->mu0_current - in->mu0_current + rise * (in->volume + out->volume) / 2;
		f_tm[i] = f_tm[i - 1] - 2 * force / (nodes[i - 1].q + nodes[i].q);
		double weight = nodes[i].weight * nodes[i].basis.s;
		missing += weight * (nodes[i].q / out->q_over_f - f_tm[i]);
		total += weight;
	}
	for (int i = 0; i < count; i++) {
		f_tm[i] += missing / total;
	}
}
