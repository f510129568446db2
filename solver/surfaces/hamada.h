/* One traced surface in Hamada coordinates. A prime is d/dpsi. */
#ifndef SOLVER_SURFACES_HAMADA_H
#define SOLVER_SURFACES_HAMADA_H

#include "solver/surfaces/surfaces.h"

/* What is constant on a surface. Those that diverge on the axis are multiplied by psi_N. */
enum surface_scalar {
	SCALAR_Q,
	SCALAR_Q_PRIME,
	SCALAR_JACOBIAN,
	SCALAR_JACOBIAN_PRIME,
	/* Surface averages for Mercier's index, with g = |grad psi|^2. */
	SCALAR_INVERSE_G, /* <1 / g> */
	SCALAR_FIELD,	  /* <B^2 / g> */
	SCALAR_SPREAD,	  /* <B^2 / g> <R^2 / g> - F^2 <1 / g>^2 */
	SCALARS,
};

enum { HAMADA_ARRAYS = 9, HAMADA_METRIC_ARRAYS = METRIC_TERMS + 5 };

/* A fan resolves one harmonic for so many rays. */
enum { RAYS_PER_HARMONIC = 4 };

/* Values on each ray of a fan. The primes here are taken along the ray. */
struct hamada {
	double scalars[SCALARS];
	double *r_m;
	double *theta, *theta_prime;
	double *theta_rate; /* d theta / dt */
	double *nu, *nu_prime;
	double *nu_theta, *r_theta_m, *z_theta_m;
};

/* Borrows HAMADA_ARRAYS * fan->count numbers. */
struct hamada hamada_chart(const struct equilibrium *equilibrium, const struct fan *fan,
			   const struct contour *contour, double *memory);

/* D_I of Glasser, Greene and Johnson, Phys. Fluids 18, 875, with the terms that cancel near the
 * axis already joined in SCALAR_SPREAD. */
static inline double hamada_mercier(const double scalars[SCALARS], double psi_n, double f_tm,
				    double mu0_p_prime)
{
	double drive = mu0_p_prime * scalars[SCALAR_JACOBIAN], q_prime = scalars[SCALAR_Q_PRIME];
	double sum = f_tm * q_prime * scalars[SCALAR_INVERSE_G] + drive * scalars[SCALAR_SPREAD] -
		     scalars[SCALAR_JACOBIAN_PRIME] * scalars[SCALAR_FIELD];
	return drive == 0 ? -0.25 : drive * sum / (psi_n * square(q_prime)) - 0.25;
}

/* The powers of rho with which the metric's terms vanish or diverge on the axis. */
static inline void hamada_axis_powers(double rho, double powers[METRIC_TERMS])
{
	powers[METRIC_PSI_PSI] = 1 / (rho * rho);
	powers[METRIC_PSI_THETA] = 1;
	powers[METRIC_PSI_ZETA] = 1 / rho;
	powers[METRIC_THETA_THETA] = rho * rho;
	powers[METRIC_THETA_ZETA] = rho;
	powers[METRIC_ZETA_ZETA] = 1;
}

/* As surfaces_metric(), but divided by those powers. scratch is 64-byte aligned and holds
 * HAMADA_METRIC_ARRAYS * fan->count numbers. */
void hamada_metric(const struct equilibrium *equilibrium, const struct fan *fan,
		   const struct contour *contour, const struct hamada *chart, int count,
		   double *scratch, double complex *coefficients);

#endif
