/* Weighted least squares that leaves out the rows which the others contradict. The unknowns are of
 * two kinds: many whose columns hold for a whole time slice (the circuits), which are factored
 * once, and a few amplitudes whose columns change with every iteration. */
#ifndef SOLVER_RECONSTRUCTION_REGRESSION_H
#define SOLVER_RECONSTRUCTION_REGRESSION_H

#include "solver/support/arena.h"

enum { AMPLITUDES = 27, LEFT_OUT_MAX = 24 };

/* What is known of the amplitudes besides the rows, as normal equations. */
struct belief {
	double precision[AMPLITUDES][AMPLITUDES], pull[AMPLITUDES];
};

/* Adds that the weighted sum of the amplitudes is value +- sigma. */
void belief_add(struct belief *belief, const double weights[AMPLITUDES], double value,
		double sigma);

/* Adds that one amplitude is 0 +- sigma. */
static inline void belief_hold(struct belief *belief, int amplitude, double sigma)
{
	belief->precision[amplitude][amplitude] += 1 / (sigma * sigma);
}

/* Every row is divided by its sigma. */
struct regression {
	int rows, stride;
	bool *measured; /* [row]: a reading, which may be wrong, and not a prior or a blank */

	/* The caller fills these before each solve, which overwrites them. */
	double *column[AMPLITUDES], *data;

	double amplitudes[AMPLITUDES], covariance[AMPLITUDES][AMPLITUDES];
	int left_out_count, left_out[LEFT_OUT_MAX];
	double *residual; /* [row]; zero where left out */
	double *steady;	  /* the solution for the steady columns */

	/* Q and R of the steady columns, followed by a unit column for each row left out. */
	int steady_count, count, capacity;
	double *q, *r, *overlap;
	double *reading; /* the data as they were given */
	double *steady_leverage, *leverage, *scratch[2];
};

/* Check the arena afterwards. */
void regression_create(struct regression *regression, int rows_max, int steady_max,
		       struct arena *arena);

/* Starts a problem, with no steady columns and no row left out. */
void regression_reset(struct regression *regression, int rows);

/* The next steady column, zeroed. Fill it, then keep it; it must not depend on the earlier ones. */
double *regression_new_column(struct regression *regression);
void regression_keep_column(struct regression *regression);

enum screening {
	SCREEN_AS_BEFORE, /* leaves out the same rows as the last solve */
	SCREEN_CLEAR,	  /* those that stand far out from the rest, however poor the whole fit */
	SCREEN_KEEN,	  /* also those that other faults would mask; for a converged fit */
};

/* Finds the amplitudes, their covariance and the rows to leave out. False when singular. */
bool regression_solve(struct regression *regression, const struct belief *belief,
		      enum screening screening);

/* Finds `steady` and `residual` for the amplitudes, which the caller may have changed. */
void regression_finish(struct regression *regression);

bool regression_is_left_out(const struct regression *regression, int row);

/* The change of the amplitudes that goes with their weighted sum, whose variance is returned. */
double covariance_along(const double *covariance, const double weights[AMPLITUDES],
			double change[AMPLITUDES]);

static inline double regression_variance(const struct regression *regression,
					 const double weights[AMPLITUDES],
					 double change[AMPLITUDES])
{
	return covariance_along((const double *)regression->covariance, weights, change);
}

static inline double amplitudes_dot(const double a[AMPLITUDES], const double b[AMPLITUDES])
{
	double sum = 0;
#pragma omp simd reduction(+ : sum)
	for (int k = 0; k < AMPLITUDES; k++) {
		sum += a[k] * b[k];
	}
	return sum;
}

#endif
