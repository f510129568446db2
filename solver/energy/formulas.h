/* The energy and its weight, entry by entry. The C and the CUDA compiler both read this. */
#ifndef SOLVER_ENERGY_FORMULAS_H
#define SOLVER_ENERGY_FORMULAS_H

#include "solver/surfaces/quantities.h"

#include <stdbool.h>

#ifdef __CUDACC__
#define FORMULA static __device__ __forceinline__
#else
#define FORMULA static inline __attribute__((always_inline))
#endif

/* Rows, then columns. */
enum coupling_block {
	COUPLING_B_B,
	COUPLING_SLOPE_B,
	COUPLING_X_B,
	COUPLING_SLOPE_SLOPE,
	COUPLING_X_SLOPE,
	COUPLING_X_X,
};

/* Whether the block's field energy has a factor -i. */
FORMULA bool formula_is_turned(enum coupling_block which)
{
	return which == COUPLING_X_B || which == COUPLING_X_SLOPE;
}

/* The entry (m, l) of <J |Q|^2>, with J Q = (i k X, b, (m b + y') / n), but for that factor.
 * g[term * stride] is the real or the imaginary part of the metric's coefficient m - l. */
FORMULA double formula_field(const double *g, int stride, enum coupling_block which, double m,
			     double l, double per_n, double nq)
{
	switch (which) {
	case COUPLING_B_B:
		return g[METRIC_THETA_THETA * stride] +
		       (m + l) * per_n * g[METRIC_THETA_ZETA * stride] +
		       m * l * (per_n * per_n) * g[METRIC_ZETA_ZETA * stride];
	case COUPLING_SLOPE_B:
		return per_n *
		       (g[METRIC_THETA_ZETA * stride] + l * per_n * g[METRIC_ZETA_ZETA * stride]);
	case COUPLING_X_B:
		return (m - nq) *
		       (g[METRIC_PSI_THETA * stride] + l * per_n * g[METRIC_PSI_ZETA * stride]);
	case COUPLING_SLOPE_SLOPE:
		return per_n * per_n * g[METRIC_ZETA_ZETA * stride];
	case COUPLING_X_SLOPE:
		return (m - nq) * per_n * g[METRIC_PSI_ZETA * stride];
	default:
		return (m - nq) * (l - nq) * g[METRIC_PSI_PSI * stride];
	}
}

/* The pressure and current terms, which are diagonal, less the part that current.h takes out. */
FORMULA double formula_drive(const struct surface_profiles *at, enum coupling_block which, int m,
			     int n)
{
	switch (which) {
	case COUPLING_X_B:
		return (m - n * at->q) * at->f_prime / n - at->mu0_p_prime * at->jacobian;
	case COUPLING_X_SLOPE:
		return -at->mu0_p_prime * at->jacobian / (n * at->q);
	case COUPLING_X_X:
		return at->mu0_p_prime * (at->jacobian_prime - at->jacobian * at->q_prime / at->q);
	default:
		return 0;
	}
}

/* The weight of |y_m|^2 in B at a quadrature point, where k = m - n q. */
FORMULA double formula_weight(double point_weight, double k)
{
	return point_weight / (1 + k * k);
}

#endif
