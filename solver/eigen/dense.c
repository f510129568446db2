#include "solver/eigen/dense.h"

#include <lapacke.h>
#include <string.h>

double complex *dense_take(struct arena *arena, int rows, int columns)
{
	return ARENA_ARRAY(arena, double complex, (size_t)rows *(columns + 1));
}

bool dense_lowest(int size, double complex *a, double complex *b, int count, double *values,
		  double complex *vectors, struct arena scratch)
{
	int work_size = 33 * size, found = 0;
	double complex *work = ARENA_ARRAY(&scratch, double complex, work_size);
	double *real_work = ARENA_ARRAY(&scratch, double, 7 * size);
	double *all = ARENA_ARRAY(&scratch, double, size);
	int *integer_work = ARENA_ARRAY(&scratch, int, 5 * size);
	int *failed = ARENA_ARRAY(&scratch, int, size);
	if (scratch.exhausted) {
		return false;
	}
	char job = vectors ? 'V' : 'N';
	int info = b ? LAPACKE_zhegvx_work(LAPACK_COL_MAJOR, 1, job, 'I', 'L', size, a, size, b,
					   size, 0, 0, 1, count, 0, &found, all, vectors, size,
					   work, work_size, real_work, integer_work, failed)
		     : LAPACKE_zheevx_work(LAPACK_COL_MAJOR, job, 'I', 'L', size, a, size, 0, 0, 1,
					   count, 0, &found, all, vectors, size, work, work_size,
					   real_work, integer_work, failed);
	memcpy(values, all, count * sizeof *values);
	return info == 0 && found == count;
}

int dense_factor_indefinite(int size, double complex *a, int *swaps)
{
	double complex unused; /* so little work space selects the unblocked method */
	if (LAPACKE_zhetrf_work(LAPACK_COL_MAJOR, 'L', size, a, size, swaps, &unused, 1) != 0) {
		return -1;
	}
	/* Bunch and Kaufman take a 2 x 2 pivot only when it has an eigenvalue of each sign. */
	int negative = 0;
	for (int i = 0; i < size; i += swaps[i] < 0 ? 2 : 1) {
		negative += swaps[i] < 0 || creal(a[i + size * i]) < 0;
	}
	return negative;
}
