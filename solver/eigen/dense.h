/* Small dense Hermitian eigenproblems, through LAPACK. Matrices are column-major with a spare
 * column, which some OpenBLAS kernels read. */
#ifndef SOLVER_EIGEN_DENSE_H
#define SOLVER_EIGEN_DENSE_H

#include "solver/support/arena.h"

#include <complex.h>

double complex *dense_take(struct arena *arena, int rows, int columns);

/* The `count` lowest eigenvalues of a against b, or against the identity if b is NULL, and their
 * vectors if `vectors` is not NULL. Reads the lower triangles and destroys them. */
bool dense_lowest(int size, double complex *a, double complex *b, int count, double *values,
		  double complex *vectors, struct arena scratch);

/* Replaces a Hermitian matrix by its factors L D L^H, as zhetrs reads them. Returns the number of
 * its negative eigenvalues, or -1 if it is singular. */
int dense_factor_indefinite(int size, double complex *a, int *swaps);

#endif
