#include "tests/support/yardstick.h"

#include "solver/support/clock.h"
#include "solver/support/random.h"

#include <cblas.h>
#include <complex.h>
#include <stdlib.h>

enum { SIZE = 128, ENTRIES = SIZE * SIZE, PRODUCTS = 1024, BATCH = 32, BATCHES = 25 };

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

double yardstick_quantile(double *samples, int count, double share)
{
	qsort(samples, count, sizeof *samples, compare);
	return samples[int_min((int)(share * count), count - 1)];
}

double yardstick_seconds(void)
{
	static double complex factors[2 * ENTRIES], product[ENTRIES];
	const double complex one = 1, zero = 0;
	uint64_t seed = 1;
	for (int i = 0; i < 2 * ENTRIES; i++) {
		factors[i] = random_between(&seed, 0, 1) + I * random_between(&seed, 0, 1);
	}
	openblas_set_num_threads(1);
	double seconds[BATCHES];
	for (int batch = 0; batch < BATCHES; batch++) {
		int64_t start = clock_mono_ns();
		for (int i = 0; i < BATCH; i++) {
			cblas_zgemm(CblasColMajor, CblasNoTrans, CblasConjTrans, SIZE, SIZE, SIZE,
				    &one, factors, SIZE, factors + ENTRIES, SIZE, &zero, product,
				    SIZE);
		}
		seconds[batch] = 1e-9 * (double)(clock_mono_ns() - start) * PRODUCTS / BATCH;
	}
	return yardstick_quantile(seconds, BATCHES, 0.5);
}
