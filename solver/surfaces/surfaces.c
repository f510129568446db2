#include "solver/surfaces/table.h"

#include "solver/geometry/lagrange.h"

enum { STENCIL = TABLE_STENCIL };

/* Lagrange's weights for the rows from `first` on. */
struct stencil {
	int first;
	double weights[STENCIL];
};

INLINED struct stencil stencil_at(const struct surfaces *surfaces, double rho)
{
	double place = table_place(surfaces, rho);
	struct stencil stencil = {.first = table_first_row(surfaces, place)};
	lagrange_stencil(STENCIL, place - stencil.first, stencil.weights);
	return stencil;
}

static double scalar_at(const struct surfaces *surfaces, const struct stencil *stencil,
			enum surface_scalar which)
{
	double sum = 0;
	for (int i = 0; i < STENCIL; i++) {
		sum += stencil->weights[i] * surfaces->scalars[stencil->first + i][which];
	}
	return sum;
}

double surfaces_q(const struct surfaces *surfaces, double rho)
{
	struct stencil stencil = stencil_at(surfaces, rho);
	return scalar_at(surfaces, &stencil, SCALAR_Q);
}

static struct surface_profiles given_profiles(const struct surfaces *surfaces, double rho)
{
	const struct equilibrium *equilibrium = surfaces->equilibrium;
	struct stencil stencil = stencil_at(surfaces, rho);
	return (struct surface_profiles){
		.q = scalar_at(surfaces, &stencil, SCALAR_Q),
		.q_prime = scalar_at(surfaces, &stencil, SCALAR_Q_PRIME),
		.jacobian = scalar_at(surfaces, &stencil, SCALAR_JACOBIAN),
		.jacobian_prime = scalar_at(surfaces, &stencil, SCALAR_JACOBIAN_PRIME),
		.mu0_p_prime =
			profile_slope(&equilibrium->mu0_p, rho * rho) / equilibrium->psi_span,
		.f_prime = profile_slope(&equilibrium->f_tm, rho * rho) / equilibrium->psi_span,
	};
}

struct surface_profiles surfaces_implied_profiles(const struct surfaces *surfaces, double rho)
{
	const struct equilibrium *equilibrium = surfaces->equilibrium;
	struct correction correction = implied_correction(&equilibrium->implied, rho * rho);
	struct surface_profiles at = given_profiles(surfaces, rho);
	at.mu0_p_prime += correction.mu0_p_prime;
	at.f_prime += correction.ff_prime / profile_value(&equilibrium->f_tm, rho * rho);
	return at;
}

struct surface_profiles surfaces_profiles(const struct surfaces *surfaces, double rho)
{
	return surfaces->implied ? surfaces_implied_profiles(surfaces, rho)
				 : given_profiles(surfaces, rho);
}

/* Terms first to end - 1. */
VECTORISED static void metric_terms(const struct surfaces *surfaces, double rho, int first, int end,
				    int count, double complex *coefficients)
{
	struct stencil stencil = stencil_at(surfaces, rho);
	double powers[METRIC_TERMS];
	hamada_axis_powers(rho, powers);
	int held = int_min(count, surfaces->harmonics), row = METRIC_TERMS * surfaces->harmonics;
	for (int term = first; term < end; term++, coefficients += count) {
		const double *from = (const double *)(surfaces->metric + stencil.first * row +
						      term * surfaces->harmonics);
		double *to = (double *)coefficients;
#pragma omp simd
		for (int k = 0; k < 2 * held; k++) {
			double sum = 0;
#pragma GCC unroll 6
			for (int i = 0; i < STENCIL; i++) {
				sum += stencil.weights[i] * from[2 * row * i + k];
			}
			to[k] = sum * powers[term];
		}
		for (int d = held; d < count; d++) {
			coefficients[d] = 0;
		}
	}
}

void surfaces_metric(const struct surfaces *surfaces, double rho, int count,
		     double complex *coefficients)
{
	metric_terms(surfaces, rho, 0, METRIC_TERMS, count, coefficients);
}

void surfaces_metric_term(const struct surfaces *surfaces, double rho, int term, int count,
			  double complex *coefficients)
{
	metric_terms(surfaces, rho, term, term + 1, count, coefficients);
}

static void scalars_at(const struct surfaces *surfaces, double rho, double scalars[SCALARS])
{
	struct stencil stencil = stencil_at(surfaces, rho);
	for (int which = 0; which < SCALARS; which++) {
		scalars[which] = scalar_at(surfaces, &stencil, which);
	}
}

double surfaces_mercier(const struct surfaces *surfaces, double rho)
{
	double scalars[SCALARS], psi_n = rho * rho;
	scalars_at(surfaces, rho, scalars);
	return hamada_mercier(scalars, psi_n, profile_value(&surfaces->equilibrium->f_tm, psi_n),
			      surfaces_profiles(surfaces, rho).mu0_p_prime);
}

/* D_R = D_I + (H - 1/2)^2, with H = F mu0 p' (J / q') (<1 / g> - <B^2 / g> / <B^2>). */
double surfaces_resistive_index(const struct surfaces *surfaces, double rho)
{
	double scalars[SCALARS], psi_n = rho * rho;
	double complex mean[METRIC_TERMS];
	scalars_at(surfaces, rho, scalars);
	surfaces_metric(surfaces, rho, 1, mean);
	struct surface_profiles at = surfaces_profiles(surfaces, rho);
	double b_squared = creal(mean[METRIC_THETA_THETA] + 2 * at.q * mean[METRIC_THETA_ZETA] +
				 square(at.q) * mean[METRIC_ZETA_ZETA]) /
			   at.jacobian;
	double variation = (scalars[SCALAR_INVERSE_G] - scalars[SCALAR_FIELD] / b_squared) / psi_n;
	double f_tm = profile_value(&surfaces->equilibrium->f_tm, psi_n);
	double h = f_tm * at.mu0_p_prime * at.jacobian / at.q_prime * variation;
	return surfaces_mercier(surfaces, rho) + square(h - 0.5);
}

/* The cubic with the given values and slopes at the ends of an interval, a share x along it. */
static double hermite(double x, double width, double a, double a_slope, double b, double b_slope)
{
	double y = 1 - x;
	return y * y * (a * (1 + 2 * x) + a_slope * width * x) +
	       x * x * (b * (1 + 2 * y) - b_slope * width * y);
}

/* The surface is traced afresh: the vacuum differentiates it twice, so it must be smooth. */
void surfaces_outline(const struct surfaces *surfaces, double rho, int count, double *r_m,
		      double *z_m, double *nu)
{
	double contour_memory[CONTOUR_ARRAYS * OUTLINE_RAYS_MAX];
	double chart_memory[HAMADA_ARRAYS * OUTLINE_RAYS_MAX];
	const struct fan *fan = &surfaces->outline_fan;
	struct contour contour = contour_blank(fan->count, contour_memory);
	contour_move(&contour, fan, fmax(rho, 1e-5));
	struct hamada chart = hamada_chart(surfaces->equilibrium, fan, &contour, chart_memory);
	for (int i = 0, a = 0; i < count; i++) {
		double theta = i * TAU / count;
		while (a + 1 < fan->count && chart.theta[a + 1] <= theta) {
			a++;
		}
		int b = a + 1 < fan->count ? a + 1 : 0;
		double width = (b ? chart.theta[b] : TAU) - chart.theta[a];
		double x = (theta - chart.theta[a]) / width;
		r_m[i] = hermite(x, width, chart.r_m[a], chart.r_theta_m[a], chart.r_m[b],
				 chart.r_theta_m[b]);
		z_m[i] = fan->axis.z_m +
			 hermite(x, width, contour.length_m[a] * fan->sine[a], chart.z_theta_m[a],
				 contour.length_m[b] * fan->sine[b], chart.z_theta_m[b]);
		nu[i] = hermite(x, width, chart.nu[a], chart.nu_theta[a], chart.nu[b],
				chart.nu_theta[b]);
	}
}
