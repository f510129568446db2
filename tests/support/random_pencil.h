/* Seeded random block-tridiagonal pencils, as elements and as dense matrices. */
#ifndef TESTS_SUPPORT_RANDOM_PENCIL_H
#define TESTS_SUPPORT_RANDOM_PENCIL_H

#include "solver/blocks/elements.h"

#include <stdint.h>

enum { RANDOM_PENCIL_ELEMENTS_MAX = 12 };

struct random_pencil {
	struct elements elements;
	struct span nodes[RANDOM_PENCIL_ELEMENTS_MAX + 1], interiors[RANDOM_PENCIL_ELEMENTS_MAX];
	int size;	   /* unknowns */
	double complex *a; /* column-major */
	double *b;	   /* the diagonal */
};

/* Blocks of mixed sizes, with and without interiors; A is indefinite. It lives in the arena. */
struct random_pencil *random_pencil_make(uint64_t seed, struct arena *arena);

/* All its eigenvalues, rising, by dense LAPACK. */
double *random_pencil_spectrum(const struct random_pencil *pencil, struct arena *arena);

/* A += amount B */
void random_pencil_raise(struct random_pencil *pencil, double amount);

#endif
