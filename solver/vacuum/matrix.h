/* The vacuum's dense real matrices, and their division into tasks. */
#ifndef SOLVER_VACUUM_MATRIX_H
#define SOLVER_VACUUM_MATRIX_H

#include "solver/support/arena.h"
#include "solver/support/numeric.h"

#include <assert.h>
#include <cblas.h>
#include <lapacke.h>
#include <string.h>

/* Tasks are the same whatever the team, so that rounding is too. */
enum { COLUMNS_PER_TASK = 64 };

/* Column-major and packed. */
struct matrix {
	int rows, columns;
	double *at;
};

struct factors {
	struct matrix matrix;
	lapack_int *pivots;
};

static inline struct matrix take_matrix(struct arena *arena, int rows, int columns)
{
	/* OpenBLAS's kernels may read past the last column. */
	return (struct matrix){rows, columns, ARENA_ARRAY(arena, double, rows *(columns + 1))};
}

static inline struct factors take_factors(struct arena *arena, int size)
{
	return (struct factors){take_matrix(arena, size, size),
				ARENA_ARRAY(arena, lapack_int, size)};
}

static inline int task_count(struct matrix matrix)
{
	return (matrix.columns + COLUMNS_PER_TASK - 1) / COLUMNS_PER_TASK;
}

static inline struct matrix task_columns(struct matrix matrix, int task)
{
	int first = task * COLUMNS_PER_TASK;
	return (struct matrix){matrix.rows, int_min(COLUMNS_PER_TASK, matrix.columns - first),
			       matrix.at + first * matrix.rows};
}

static inline void copy(struct matrix from, struct matrix to)
{
	assert(from.rows == to.rows && from.columns == to.columns);
	memcpy(to.at, from.at, sizeof(double) * from.rows * from.columns);
}

/* out = a^T b + keep * out */
static inline void inner_products(struct matrix a, struct matrix b, double keep, struct matrix out)
{
	assert(a.rows == b.rows && out.rows == a.columns && out.columns == b.columns);
	cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, a.columns, b.columns, a.rows, 1, a.at,
		    a.rows, b.at, b.rows, keep, out.at, out.rows);
}

/* A singular matrix leaves an energy that is not finite, which is refused. */
static inline void factor(struct factors factors)
{
	int size = factors.matrix.rows;
	LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, size, size, factors.matrix.at, size, factors.pivots);
}

static inline void solve(struct factors factors, struct matrix given, struct matrix out)
{
	copy(given, out);
	LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', out.rows, out.columns, factors.matrix.at,
			    out.rows, factors.pivots, out.at, out.rows);
}

#endif
