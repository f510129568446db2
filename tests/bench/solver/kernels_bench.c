/* Our block kernels against OpenBLAS. */
#include "solver/blocks/kernels.h"
#include "solver/eigen/dense.h"
#include "solver/support/clock.h"
#include "solver/support/numeric.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdio.h>
#include <string.h>

/* Every matrix is the identity or zero, so that repeats do the same work. */
struct operands {
	int size;
	const struct kernels *kernels;
	struct block pivot, side, onward;
	double complex *dense[3];
};

enum operation { FACTOR, DIVIDE, UPDATE, OPERATIONS };
static const double FLOPS_PER_CUBE[OPERATIONS] = {8.0 / 6, 4, 4};

static void run_ours(const struct operands *o, enum operation operation)
{
	if (operation == FACTOR) {
		o->kernels->factor(o->pivot);
	} else if (operation == DIVIDE) {
		o->kernels->divide(o->side, o->pivot);
	} else {
		o->kernels->subtract(o->onward, o->side, o->side, true);
	}
}

static void run_library(const struct operands *o, enum operation operation)
{
	const double complex one = 1;
	int n = o->size;
	if (operation == FACTOR) {
		LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, 'L', n, o->dense[0], n);
	} else if (operation == DIVIDE) {
		cblas_ztrsm(CblasColMajor, CblasRight, CblasLower, CblasConjTrans, CblasNonUnit, n,
			    n, &one, o->dense[0], n, o->dense[1], n);
	} else {
		cblas_zherk(CblasColMajor, CblasLower, CblasNoTrans, n, n, -1, o->dense[1], n, 1,
			    o->dense[2], n);
	}
}

static double best_ns(const struct operands *operands, enum operation operation)
{
	int repeats = 1 + 2000000 / (operands->size * operands->size * operands->size);
	double best = INFINITY;
	for (int attempt = 0; attempt < 9; attempt++) {
		int64_t start = clock_mono_ns();
		for (int i = 0; i < repeats; i++) {
			(operands->kernels ? run_ours : run_library)(operands, operation);
		}
		best = fmin(best, (double)(clock_mono_ns() - start) / repeats);
	}
	return best;
}

static struct operands make_operands(int size, struct arena arena)
{
	struct operands o = {.size = size};
	memset(arena.base, 0, arena.size);
	o.pivot = block_take_lower(&arena, size / TILE);
	o.side = block_take(&arena, size / TILE, size / TILE);
	o.onward = block_take_lower(&arena, size / TILE);
	for (int i = 0; i < 3; i++) {
		o.dense[i] = dense_take(&arena, size, size);
	}
	for (int d = 0; d < size; d++) {
		block_set(o.pivot, d, d, 1);
		o.dense[0][d + size * d] = 1;
	}
	return o;
}

static void print_rates(const struct operands *operands)
{
	printf("%4d %-9s", operands->size,
	       operands->kernels ? operands->kernels->name : "OpenBLAS");
	for (enum operation operation = 0; operation < OPERATIONS; operation++) {
		printf(" %6.0f", FLOPS_PER_CUBE[operation] * pow(operands->size, 3) /
					 best_ns(operands, operation));
	}
	putchar('\n');
}

int main(void)
{
	const int sizes[] = {16, 32, 64, 128};
	struct arena arena;
	if (!arena_create(&arena, 16 << 20)) {
		return 1;
	}
	openblas_set_num_threads(1);
	puts("size kernels   factor divide update   (GFlop/s on one core)");
	for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
		struct operands operands = make_operands(sizes[i], arena);
		for (int rank = 0; rank == 0 || operands.kernels; rank++) {
			operands.kernels = kernels_supported(rank);
			print_rates(&operands);
		}
	}
	arena_destroy(&arena);
	return 0;
}
