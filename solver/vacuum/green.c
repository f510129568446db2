#include "solver/vacuum/green.h"

/* Enough independent vectors to hide the latency of a square root. */
enum { BATCH = 64 };

/* Upward recurrence magnifies rounding in Q by exp(2 n acosh(x)). */
static const double UPWARD_EXPONENT_MAX = 7;

/* The means converge quadratically: from this close, one more step reaches rounding. */
static const double MEANS_CLOSE = 4e-4;
enum { MEAN_STEPS_MAX = 16 };

/* Runs the arithmetic-geometric mean of a >= b into a, and adds 2^(j-1) c_j^2 over its steps into
 * sum, where c is half the difference. Both elliptic integrals follow (DLMF 19.8.5, 19.8.6). */
INLINED void converge_means(int count, double *restrict a, double *restrict b, double *restrict sum)
{
	double weight = 1;
	for (int step = 0; step < MEAN_STEPS_MAX; step++) {
		double unfinished = 0;
#pragma omp simd reduction(max : unfinished)
		for (int i = 0; i < count; i++) {
			double c = 0.5 * (a[i] - b[i]), mean = 0.5 * (a[i] + b[i]);
			sum[i] += weight * c * c;
			b[i] = sqrt(a[i] * b[i]);
			a[i] = mean;
			double over = c - MEANS_CLOSE * mean;
			unfinished = over > unfinished ? over : unfinished;
		}
		weight *= 2;
		if (unfinished == 0) {
			break;
		}
	}
	/* The next step leaves an error below rounding, and needs no root. */
	for (int i = 0; i < count; i++) {
		sum[i] += weight * square(0.5 * (a[i] - b[i]));
		a[i] = 0.5 * (a[i] + b[i]);
	}
}

/* From degrees 1/2 and -1/2 to n - 1/2 and n - 3/2 (DLMF 14.10.3). */
INLINED void recur_upward(int n, int count, const double *restrict excess, double *restrict value,
			  double *restrict below)
{
	for (int j = 1; j < n; j++) {
		for (int i = 0; i < count; i++) {
			double next = green_above(j, excess[i], value[i], below[i]);
			below[i] = value[i];
			value[i] = next;
		}
	}
}

/* Miller's method (DLMF 3.6(iii)) for the rings beyond `reach`, on Q_{j-1/2} / decay^j, which
 * cannot overflow. */
INLINED void recur_downward(int n, int count, const double *restrict excess, double reach,
			    const double *restrict lowest, double *restrict value,
			    double *restrict below)
{
	double decay[BATCH], here[BATCH], above[BATCH], far_value[BATCH], far_below[BATCH];
	for (int i = 0; i < count; i++) {
		decay[i] = 1 / (1 + excess[i] + sqrt(excess[i] * (2 + excess[i])));
		here[i] = above[i] = far_value[i] = far_below[i] = 1;
	}
	int start = 5 * n / 2 + 2; /* far enough above n for the arbitrary start to be forgotten */
	for (int j = start; j > 0; j--) {
		double keep = j / (j - 0.5), drop = (j + 0.5) / (j - 0.5);
		for (int i = 0; i < count; i++) {
			double decay_squared = square(decay[i]);
			double next = keep * (1 + decay_squared) * here[i] -
				      drop * decay_squared * above[i];
			above[i] = here[i];
			here[i] = next;
		}
		for (int i = 0; j <= n && i < count; i++) {
			far_value[i] = j == n ? above[i] * decay[i] : far_value[i] * decay[i];
			far_below[i] = j == n ? here[i] : far_below[i] * decay[i];
		}
	}
	for (int i = 0; i < count; i++) {
		double scale = lowest[i] / here[i];
		value[i] = excess[i] > reach ? scale * far_value[i] : value[i];
		below[i] = excess[i] > reach ? scale * far_below[i] : below[i];
	}
}

INLINED void q_batch(int n, int count, const double *restrict excess, double reach,
		     double *restrict value, double *restrict below)
{
	double a[BATCH], b[BATCH], sum[BATCH], lowest[BATCH], farthest = 0;
#pragma omp simd reduction(max : farthest)
	for (int i = 0; i < count; i++) {
		a[i] = sqrt(1 + 0.5 * excess[i]);
		b[i] = sqrt(0.5 * excess[i]);
		sum[i] = 0;
		farthest = excess[i] > farthest ? excess[i] : farthest;
	}
	converge_means(count, a, b, sum);
	for (int i = 0; i < count; i++) {
		lowest[i] = below[i] = M_PI_2 / a[i];
		value[i] = 2 * sum[i] * below[i];
	}
	recur_upward(n, count, excess, value, below);
	if (farthest > reach) {
		recur_downward(n, count, excess, reach, lowest, value, below);
	}
}

VECTORISED void green_legendre_q(int n, int count, const double *excess, double *value,
				 double *below)
{
	double reach = cosh(UPWARD_EXPONENT_MAX / n) - 1;
	for (int i = 0; i < count; i += BATCH) {
		q_batch(n, int_min(BATCH, count - i), excess + i, reach, value + i, below + i);
	}
}

INLINED void p_batch(int n, int count, const double *restrict excess, double *restrict value,
		     double *restrict below)
{
	double a[BATCH], b[BATCH], sum[BATCH];
	for (int i = 0; i < count; i++) {
		a[i] = sqrt(1 + 0.5 * excess[i]);
		b[i] = 1;
		sum[i] = 0;
	}
	converge_means(count, a, b, sum);
	for (int i = 0; i < count; i++) {
		below[i] = 1 / a[i];
		value[i] = below[i] * (1 + 0.5 * excess[i] - 2 * sum[i]);
	}
	recur_upward(n, count, excess, value, below);
}

VECTORISED void green_legendre_p(int n, int count, const double *excess, double *value,
				 double *below)
{
	for (int i = 0; i < count; i += BATCH) {
		p_batch(n, int_min(BATCH, count - i), excess + i, value + i, below + i);
	}
}

double green_finite_part(int n)
{
	double sum = 0;
	for (int j = 0; j < n; j++) {
		sum -= 2.0 / (2 * j + 1);
	}
	return sum;
}
