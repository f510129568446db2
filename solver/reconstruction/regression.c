#include "solver/reconstruction/regression.h"

#include "solver/support/numeric.h"

#include <assert.h>
#include <cblas.h>
#include <lapacke.h>
#include <string.h>

enum { COLUMNS = AMPLITUDES + 1 }; /* the data follow the amplitudes' columns */
enum { LANES = 16 };		   /* columns are padded to a multiple */

/* In standard deviations. Sound sensors on real machines reach 7, so the limit is lower only for a
 * reading that looks dead or reversed. It falls by 1 for a row that is out, to stop it flickering.
 */
static const double FAULT_SCORE = 8, TELLTALE_SCORE = 4.5, KEEN_SCORE = 2;

/* A reading looks reversed when its opposite would fit to within this many standard deviations. */
static const double REVERSED_SCORE = 2;

/* The median size of normal errors, in standard deviations. */
static const double MEDIAN_SIZE = 0.674;

/* A row with more leverage is followed by the fit wherever it goes, so it is no witness. */
static const double WITNESS_LEVERAGE = 0.5;

/* Gram-Schmidt is repeated when less than this share of a column's square is left. */
static const double CANCELLED = 1e-4;

/* A row whose residual has less variance than this is checked by no other. */
static const double UNCHECKED = 1e-11;

VECTORISED void belief_add(struct belief *belief, const double weights[AMPLITUDES], double value,
			   double sigma)
{
	for (int a = 0; a < AMPLITUDES; a++) {
		double scaled = weights[a] / square(sigma);
		belief->pull[a] += scaled * value;
		for (int b = 0; b < AMPLITUDES; b++) {
			belief->precision[a][b] += scaled * weights[b];
		}
	}
}

VECTORISED double covariance_along(const double *covariance, const double weights[AMPLITUDES],
				   double change[AMPLITUDES])
{
	for (int a = 0; a < AMPLITUDES; a++) {
		change[a] = amplitudes_dot(covariance + a * AMPLITUDES, weights);
	}
	return amplitudes_dot(change, weights);
}

static int stride_for(int rows)
{
	return (rows + LANES - 1) / LANES * LANES;
}

void regression_create(struct regression *regression, int rows_max, int steady_max,
		       struct arena *arena)
{
	int stride = stride_for(rows_max), capacity = steady_max + LEFT_OUT_MAX;
	*regression = (struct regression){
		.column = {ARENA_ARRAY(arena, double, (COLUMNS * stride))},
		.capacity = capacity,
		.measured = ARENA_ARRAY(arena, bool, stride),
		.reading = ARENA_ARRAY(arena, double, stride),
		.residual = ARENA_ARRAY(arena, double, stride),
		.steady = ARENA_ARRAY(arena, double, capacity),
		.q = ARENA_ARRAY(arena, double, (capacity * stride)),
		.r = ARENA_ARRAY(arena, double, (capacity * capacity)),
		.overlap = ARENA_ARRAY(arena, double, (COLUMNS * capacity)),
		.steady_leverage = ARENA_ARRAY(arena, double, stride),
		.leverage = ARENA_ARRAY(arena, double, stride),
		.scratch = {ARENA_ARRAY(arena, double, stride), ARENA_ARRAY(arena, double, stride)},
	};
}

void regression_reset(struct regression *regression, int rows)
{
	regression->rows = rows;
	regression->stride = stride_for(rows);
	for (int a = 1; a < AMPLITUDES; a++) {
		regression->column[a] = regression->column[a - 1] + regression->stride;
	}
	regression->data = regression->column[AMPLITUDES - 1] + regression->stride;
	regression->steady_count = regression->count = regression->left_out_count = 0;
	memset(regression->steady_leverage, 0, regression->stride * sizeof(double));
	memset(regression->column[0], 0, sizeof(double) * COLUMNS * regression->stride);
}

/* count is a multiple of LANES. */
INLINED double dot(const double *a, const double *b, int count)
{
	double sums[LANES] = {0};
	for (int first = 0; first < count; first += LANES) {
		for (int k = 0; k < LANES; k++) {
			sums[k] += a[first + k] * b[first + k];
		}
	}
	for (int width = LANES / 2; width > 0; width /= 2) {
		for (int k = 0; k < width; k++) {
			sums[k] += sums[k + width];
		}
	}
	return sums[0];
}

INLINED void subtract(double *restrict from, double factor, const double *restrict what, int count)
{
	for (int k = 0; k < count; k++) {
		from[k] -= factor * what[k];
	}
}

double *regression_new_column(struct regression *regression)
{
	double *column = regression->q + regression->count * regression->stride;
	return memset(column, 0, regression->stride * sizeof *column);
}

/* Modified Gram-Schmidt. */
VECTORISED static void orthonormalise_new_column(struct regression *regression, double *leverage)
{
	assert(regression->count < regression->capacity);
	int stride = regression->stride, count = regression->count++;
	double *column = regression->q + count * stride;
	double *r = memset(regression->r + count * regression->capacity, 0, count * sizeof *r);
	double before = INFINITY, after = dot(column, column, stride);
	for (int pass = 0; pass < 2 && after < CANCELLED * before; pass++) {
		for (int k = 0; k < count; k++) {
			double overlap = dot(regression->q + k * stride, column, stride);
			subtract(column, overlap, regression->q + k * stride, stride);
			r[k] += overlap;
		}
		before = after;
		after = dot(column, column, stride);
	}
	r[count] = sqrt(after);
	double scale = 1 / r[count];
	for (int row = 0; row < stride; row++) {
		column[row] *= scale;
		leverage[row] += square(column[row]);
	}
}

void regression_keep_column(struct regression *regression)
{
	orthonormalise_new_column(regression, regression->steady_leverage);
	regression->steady_count = regression->count;
}

/* Removes from the amplitudes' columns and the data what Q can explain, from its column `first`. */
static void project(struct regression *regression, int first)
{
	int stride = regression->stride, count = regression->count - first;
	const double *q = regression->q + first * stride;
	double *columns = regression->column[0], *overlap = regression->overlap + first * COLUMNS;
	cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, COLUMNS, count, stride, 1, columns,
		    stride, q, stride, 0, overlap, COLUMNS);
	cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, stride, COLUMNS, count, -1, q, stride,
		    overlap, COLUMNS, 1, columns, stride);
}

static void leave_out(struct regression *regression, int row)
{
	regression->left_out[regression->left_out_count++] = row;
	regression_new_column(regression)[row] = 1;
	orthonormalise_new_column(regression, regression->leverage);
	project(regression, regression->count - 1);
}

INLINED void find_residual(struct regression *regression)
{
	memcpy(regression->residual, regression->data, regression->stride * sizeof(double));
	for (int a = 0; a < AMPLITUDES; a++) {
		subtract(regression->residual, regression->amplitudes[a], regression->column[a],
			 regression->stride);
	}
}

VECTORISED static bool solve_amplitudes(struct regression *regression, struct belief belief)
{
	memset(regression->covariance, 0, sizeof regression->covariance);
	for (int a = 0; a < AMPLITUDES; a++) {
		const double *column = regression->column[a];
		belief.pull[a] += dot(column, regression->data, regression->stride);
		for (int b = a; b < AMPLITUDES; b++) {
			belief.precision[a][b] +=
				dot(column, regression->column[b], regression->stride);
		}
		regression->covariance[a][a] = 1;
	}
	if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', AMPLITUDES, AMPLITUDES, belief.precision[0],
			       AMPLITUDES, regression->covariance[0], AMPLITUDES) != 0) {
		return false;
	}
	double size = regression_variance(regression, belief.pull, regression->amplitudes);
	find_residual(regression);
	return isfinite(size);
}

static bool contains(const int *list, int count, int row)
{
	for (int k = 0; k < count; k++) {
		if (list[k] == row) {
			return true;
		}
	}
	return false;
}

bool regression_is_left_out(const struct regression *regression, int row)
{
	return contains(regression->left_out, regression->left_out_count, row);
}

/* Writes the variance of each row's residual: 1 less its leverage. */
VECTORISED static void residual_variance(const struct regression *regression, double *variance)
{
	for (int row = 0; row < regression->stride; row++) {
		variance[row] = 1 - regression->leverage[row];
	}
	for (int a = 0; a < AMPLITUDES; a++) {
		for (int b = a; b < AMPLITUDES; b++) {
			double weight = regression->covariance[a][b] * (a == b ? 1 : 2);
#pragma omp simd
			for (int row = 0; row < regression->stride; row++) {
				variance[row] -= weight * regression->column[a][row] *
						 regression->column[b][row];
			}
		}
	}
}

/* True when, without this row, more than half of the others would fit to within `limit`. Early in
 * an iteration every row fits badly, and none is at fault. */
VECTORISED static bool stands_out(const struct regression *regression, int suspect, double variance,
				  double limit)
{
	int stride = regression->stride;
	double *influence = memset(regression->scratch[1], 0, stride * sizeof(double));
	for (int k = 0; k < regression->count; k++) {
		const double *q = regression->q + k * stride;
		subtract(influence, q[suspect], q, stride);
	}
	double weights[AMPLITUDES], change[AMPLITUDES];
	for (int a = 0; a < AMPLITUDES; a++) {
		weights[a] = regression->column[a][suspect];
	}
	regression_variance(regression, weights, change);
	for (int a = 0; a < AMPLITUDES; a++) {
		subtract(influence, change[a], regression->column[a], stride);
	}
	double error = regression->residual[suspect] / variance;
	int votes = 0;
	for (int row = 0; row < regression->rows; row++) {
		if (regression->measured[row] && regression->leverage[row] < WITNESS_LEVERAGE) {
			bool fits =
				fabs(regression->residual[row] - error * influence[row]) < limit;
			votes += fits ? 1 : -1;
		}
	}
	return votes > 0;
}

/* Exactly zero, or the opposite of what the other rows expect. */
static bool is_telltale(const struct regression *regression, int row, double variance)
{
	double reading = regression->reading[row], error = regression->residual[row] / variance;
	return reading == 0 || square(error - 2 * reading) * variance < square(REVERSED_SCORE);
}

/* The row that most deserves to be left out, or -1. */
static int find_fault(const struct regression *regression, const int *out_before, int out_count,
		      enum screening screening)
{
	double *variance = regression->scratch[0];
	residual_variance(regression, variance);
	int worst = -1;
	double worst_squared = square(TELLTALE_SCORE - 1), worst_limit = 0;
	for (int row = 0; row < regression->rows; row++) {
		double squared = square(regression->residual[row]);
		if (!regression->measured[row] || variance[row] < UNCHECKED ||
		    squared <= worst_squared * variance[row]) {
			continue;
		}
		double limit =
			is_telltale(regression, row, variance[row]) ? TELLTALE_SCORE : FAULT_SCORE;
		limit -= contains(out_before, out_count, row);
		if (squared > square(limit) * variance[row]) {
			worst = row;
			worst_squared = squared / variance[row];
			worst_limit = screening == SCREEN_KEEN ? KEEN_SCORE : limit;
		}
	}
	if (worst < 0) {
		return -1;
	}
	/* It must be as far out by the others' own scatter as by its stated sigma. */
	double others_median = MEDIAN_SIZE * sqrt(worst_squared) / worst_limit;
	return stands_out(regression, worst, variance[worst], others_median) ? worst : -1;
}

bool regression_solve(struct regression *regression, const struct belief *belief,
		      enum screening screening)
{
	int out_before[LEFT_OUT_MAX], out_count = regression->left_out_count;
	memcpy(out_before, regression->left_out, sizeof out_before);
	regression->left_out_count = 0;
	regression->count = regression->steady_count;
	memcpy(regression->leverage, regression->steady_leverage,
	       regression->stride * sizeof(double));
	memcpy(regression->reading, regression->data, regression->stride * sizeof(double));
	project(regression, 0);
	for (int k = 0; screening == SCREEN_AS_BEFORE && k < out_count; k++) {
		leave_out(regression, out_before[k]);
	}
	while (solve_amplitudes(regression, *belief)) {
		if (screening == SCREEN_AS_BEFORE || regression->left_out_count == LEFT_OUT_MAX) {
			return true;
		}
		int fault = find_fault(regression, out_before, out_count, screening);
		if (fault < 0) {
			return true;
		}
		leave_out(regression, fault);
	}
	return false;
}

VECTORISED void regression_finish(struct regression *regression)
{
	find_residual(regression);
	double *x = regression->steady;
	for (int k = 0; k < regression->count; k++) {
		const double *overlap = regression->overlap + k * COLUMNS;
		x[k] = overlap[AMPLITUDES] - amplitudes_dot(overlap, regression->amplitudes);
	}
	for (int k = regression->count - 1; k >= 0; k--) {
		const double *r = regression->r + k * regression->capacity;
		x[k] /= r[k];
		subtract(x, x[k], r, k);
	}
}
