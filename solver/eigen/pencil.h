/* A pencil A y = lambda B y as the eigensolver sees it, wherever its numbers live. The last node of
 * its chain has no weight in B, and its pivot is factored last. */
#ifndef SOLVER_EIGEN_PENCIL_H
#define SOLVER_EIGEN_PENCIL_H

#include "solver/blocks/chain.h"

/* The back end owns the vectors; these name them. "A" is shifted as in the last factorisation. */
enum vector {
	VECTOR_X,
	VECTOR_AX,
	VECTOR_BX,
	VECTOR_W,
	VECTOR_AW,
	VECTOR_BW,
	VECTOR_P,
	VECTOR_AP,
	VECTOR_BP,
	VECTOR_COUNT,
};

enum { PENCIL_TERMS_MAX = 3, PENCIL_SUMS_MAX = 6, PENCIL_DOTS_MAX = 12 };

/* to = the sum of factors[i] terms[i]. `to` may be among the terms. */
struct vector_sum {
	enum vector to;
	int count;
	enum vector terms[PENCIL_TERMS_MAX];
	double complex factors[PENCIL_TERMS_MAX];
};

struct vector_pair {
	enum vector left, right;
};

struct factoring_request {
	double shift;
	int cut_every; /* as in chain_factor() */
	const struct deadline *deadline;

	/* If not NULL, receives the last pivot before it is factored (its whole tiles, dense and
	 * column-major) provided that every pivot before it was positive. */
	double complex *last_pivot;
	bool *reached_last_pivot;
};

struct pencil_methods {
	enum factor_status (*factor)(void *self, const struct factoring_request *request);
	/* May be NULL. Completes, without Cholesky, a factorisation that failed only on this last
	 * pivot. True if the matrix has exactly one negative eigenvalue. */
	bool (*factor_indefinite)(void *self, const double complex *last_pivot);
	/* to = (the factored matrix)^-1 from */
	void (*solve)(void *self, enum vector from, enum vector to);
	void (*apply_a)(void *self, enum vector from, enum vector to);
	void (*apply_b)(void *self, enum vector from, enum vector to);
	/* Works through the sums in order. */
	void (*combine)(void *self, int count, const struct vector_sum *sums);
	/* products[i] = left^H right, all in one reduction. NaN after a failure of the back end. */
	void (*dot)(void *self, int count, const struct vector_pair *pairs,
		    double complex *products);
	void (*write)(void *self, const struct strip *values, enum vector to);
	void (*read)(void *self, enum vector from, struct strip *values);
};

struct pencil {
	const struct pencil_methods *methods;
	void *self;
	int element_count;
	int length; /* of a vector, in strips */
};

#endif
