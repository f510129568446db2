/* Radial derivatives come from the spline's second derivatives on the surface itself, so a surface
 * needs no neighbour. With s the length along a ray at angle alpha, the Jacobian in that angle is
 * j = R s / psi_s, and theta is the integral of j / <j>. */
#include "solver/surfaces/hamada.h"

#include "solver/blocks/kernels.h"
#include "solver/options.h"

#include <string.h>

_Static_assert((int)METRIC_TERMS == PROJECTED_ROWS &&
		       HAMADA_METRIC_ARRAYS == METRIC_TERMS + PROJECTION_WAVES,
	       "the metric is projected in one pass");

/* Replaces a periodic function of t with its integral from 0, to sixth order. Returns its mean. */
INLINED double integrate(double *values, int count, double *steps)
{
	for (int k = 2; k < count - 3; k++) {
		const double *v = values + k;
		steps[k] = 802 * (v[0] + v[1]) - 93 * (v[-1] + v[2]) + 11 * (v[-2] + v[3]);
	}
	double seam[10];
	memcpy(seam, values + count - 5, 5 * sizeof *seam);
	memcpy(seam + 5, values, 5 * sizeof *seam);
	for (int k = -3; k < 2; k++) {
		const double *v = seam + 5 + k;
		steps[k < 0 ? count + k : k] =
			802 * (v[0] + v[1]) - 93 * (v[-1] + v[2]) + 11 * (v[-2] + v[3]);
	}
	double total = 0, scale = TAU / (1440 * count);
	for (int k = 0; k < count; k += 2) {
		values[k] = total * scale;
		values[k + 1] = (total + steps[k]) * scale;
		total += steps[k] + steps[k + 1];
	}
	return total * scale / TAU;
}

/* Fills R, and puts j, the local safety factor and their primes where their integrals belong. */
INLINED void fill_integrands(struct hamada *chart, const struct fan *fan,
			     const struct contour *contour, double span, double f, double f_prime)
{
	double axis_r = fan->axis.r_m, per_span = 1 / span;
#pragma omp simd
	for (int k = 0; k < fan->count; k++) {
		double s = contour->length_m[k], c = fan->cosine[k], r = axis_r + s * c;
		double s_prime = per_span / contour->slope[k], per_r = 1 / r;
		double j = fan->weight[k] * r * s * s_prime;
		double j_prime = fan->weight[k] * s_prime * s_prime *
				 (r + s * c - r * s * contour->bend[k] * span * s_prime);
		chart->r_m[k] = r;
		chart->theta[k] = chart->theta_rate[k] = j;
		chart->theta_prime[k] = j_prime;
		chart->nu[k] = j * f * per_r * per_r;
		chart->nu_prime[k] =
			(j_prime * f + j * (f_prime - 2 * f * c * s_prime * per_r)) * per_r * per_r;
	}
}

INLINED void fill_angles(struct hamada *chart, const struct fan *fan, const struct contour *contour,
			 double span, double f)
{
	double q = chart->scalars[SCALAR_Q], q_prime = chart->scalars[SCALAR_Q_PRIME];
	double jacobian = chart->scalars[SCALAR_JACOBIAN], per_jacobian = 1 / jacobian;
	double jacobian_prime = chart->scalars[SCALAR_JACOBIAN_PRIME];
#pragma omp simd
	for (int k = 0; k < fan->count; k++) {
		double theta = chart->theta[k] * per_jacobian, per_r = 1 / chart->r_m[k];
		double theta_prime =
			(chart->theta_prime[k] - theta * jacobian_prime) * per_jacobian;
		chart->theta[k] = theta;
		chart->theta_prime[k] = theta_prime;
		chart->theta_rate[k] *= per_jacobian;
		chart->nu[k] -= q * theta;
		chart->nu_prime[k] -= q_prime * theta + q * theta_prime;
		chart->nu_theta[k] = jacobian * f * per_r * per_r - q;
		double c = fan->cosine[k], s = fan->sine[k], speed = jacobian * span * per_r;
		chart->r_theta_m[k] = -speed * (contour->slope[k] * s + contour->across[k] * c);
		chart->z_theta_m[k] = speed * (contour->slope[k] * c - contour->across[k] * s);
	}
}

INLINED void fill_averages(struct hamada *chart, const struct fan *fan,
			   const struct contour *contour, double span, double f)
{
	double inverse = 0, field = 0, radius = 0;
#pragma omp simd reduction(+ : inverse, field, radius)
	for (int k = 0; k < fan->count; k++) {
		double g = span * span * (square(contour->slope[k]) + square(contour->across[k]));
		double r_squared = square(chart->r_m[k]);
		double share = chart->theta_rate[k] / (g * r_squared);
		inverse += share * r_squared;
		field += share * (f * f + g);
		radius += share * r_squared * r_squared;
	}
	double scale = square(contour->rho) / fan->count;
	chart->scalars[SCALAR_INVERSE_G] = scale * inverse;
	chart->scalars[SCALAR_FIELD] = scale * field;
	chart->scalars[SCALAR_SPREAD] = scale * (field * radius - square(f * inverse)) / fan->count;
}

VECTORISED struct hamada hamada_chart(const struct equilibrium *equilibrium, const struct fan *fan,
				      const struct contour *contour, double *memory)
{
	int count = fan->count;
	struct hamada chart = {
		.r_m = memory,
		.theta = memory + count,
		.theta_prime = memory + 2 * count,
		.theta_rate = memory + 3 * count,
		.nu = memory + 4 * count,
		.nu_prime = memory + 5 * count,
		.nu_theta = memory + 6 * count,
		.r_theta_m = memory + 7 * count,
		.z_theta_m = memory + 8 * count,
	};
	double psi_n = square(contour->rho), span = equilibrium->psi_span;
	double f = profile_value(&equilibrium->f_tm, psi_n);
	fill_integrands(&chart, fan, contour, span, f,
			profile_slope(&equilibrium->f_tm, psi_n) / span);
	double *spare = chart.nu_theta;
	chart.scalars[SCALAR_JACOBIAN] = integrate(chart.theta, count, spare);
	chart.scalars[SCALAR_JACOBIAN_PRIME] = integrate(chart.theta_prime, count, spare);
	chart.scalars[SCALAR_Q] = integrate(chart.nu, count, spare);
	chart.scalars[SCALAR_Q_PRIME] = integrate(chart.nu_prime, count, spare);
	fill_angles(&chart, fan, contour, span, f);
	fill_averages(&chart, fan, contour, span, f);
	return chart;
}

/* Each term on each ray, times the ray's share of theta. */
INLINED void fill_terms(double *terms, const struct fan *fan, const struct contour *contour,
			const struct hamada *chart, double span)
{
	int count = fan->count;
	double scale = 1 / (chart->scalars[SCALAR_JACOBIAN] * count);
#pragma omp simd
	for (int k = 0; k < count; k++) {
		double s_prime = 1 / (span * contour->slope[k]), slip = chart->theta_prime[k];
		double r = chart->r_m[k], share = scale * chart->theta_rate[k];
		double theta_r = chart->r_theta_m[k], theta_z = chart->z_theta_m[k];
		double theta_phi = r * chart->nu_theta[k];
		double psi_r = s_prime * fan->cosine[k] - slip * theta_r;
		double psi_z = s_prime * fan->sine[k] - slip * theta_z;
		double psi_phi = r * chart->nu_prime[k] - slip * theta_phi;
		terms[METRIC_PSI_PSI * count + k] =
			share * (psi_r * psi_r + psi_z * psi_z + psi_phi * psi_phi);
		terms[METRIC_PSI_THETA * count + k] =
			share * (psi_r * theta_r + psi_z * theta_z + psi_phi * theta_phi);
		terms[METRIC_PSI_ZETA * count + k] = share * psi_phi * r;
		terms[METRIC_THETA_THETA * count + k] =
			share * (theta_r * theta_r + theta_z * theta_z + theta_phi * theta_phi);
		terms[METRIC_THETA_ZETA * count + k] = share * theta_phi * r;
		terms[METRIC_ZETA_ZETA * count + k] = share * r * r;
	}
}

/* The sums run over the rays as they lie, unevenly in theta. That needs no resampling for an FFT,
 * and positive weights keep each Toeplitz matrix of the metric a Gram matrix, but for the small
 * harmonics that an inner fan is too sparse for. Those are left out. */
VECTORISED void hamada_metric(const struct equilibrium *equilibrium, const struct fan *fan,
			      const struct contour *contour, const struct hamada *chart, int count,
			      double *scratch, double complex *coefficients)
{
	int rays = fan->count;
	fill_terms(scratch, fan, contour, chart, equilibrium->psi_span);
	double *wave = scratch + METRIC_TERMS * rays;
#pragma omp simd
	for (int k = 0; k < rays; k++) {
		double c, s;
		unit_vector(chart->theta[k], &c, &s);
		wave[k] = 1;
		wave[rays + k] = 0;
		wave[2 * rays + k] = c;
		wave[3 * rays + k] = s;
		wave[4 * rays + k] = 2 * c;
	}
	int resolved = int_min(count, rays / RAYS_PER_HARMONIC);
	double complex sums[METRIC_TERMS * MARGIN_HARMONICS_MAX];
	kernels_supported(0)->project(&(struct projection){rays, scratch, wave}, resolved, sums);
	double scale[METRIC_TERMS];
	hamada_axis_powers(1 / contour->rho, scale);
	for (int term = 0; term < METRIC_TERMS; term++) {
		double complex *to = coefficients + term * count;
		for (int d = 0; d < resolved; d++) {
			to[d] = scale[term] * sums[term * resolved + d];
		}
		memset(to + resolved, 0, (count - resolved) * sizeof *to);
	}
}
