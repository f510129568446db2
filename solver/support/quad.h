/* Four doubles as one vector, for what the compiler does a number at a time without AVX-512. */
#ifndef SOLVER_SUPPORT_QUAD_H
#define SOLVER_SUPPORT_QUAD_H

#include "solver/support/numeric.h"

typedef double quad __attribute__((vector_size(4 * sizeof(double)), aligned(8), may_alias));

#define QUAD_AT(entries) (*(quad *)(entries))

/* Entry j of row i goes to entry i of row j. */
INLINED void quad_transpose(quad rows[4])
{
	quad even[2] = {__builtin_shufflevector(rows[0], rows[1], 0, 4, 2, 6),
			__builtin_shufflevector(rows[2], rows[3], 0, 4, 2, 6)};
	quad odd[2] = {__builtin_shufflevector(rows[0], rows[1], 1, 5, 3, 7),
		       __builtin_shufflevector(rows[2], rows[3], 1, 5, 3, 7)};
	rows[0] = __builtin_shufflevector(even[0], even[1], 0, 1, 4, 5);
	rows[1] = __builtin_shufflevector(odd[0], odd[1], 0, 1, 4, 5);
	rows[2] = __builtin_shufflevector(even[0], even[1], 2, 3, 6, 7);
	rows[3] = __builtin_shufflevector(odd[0], odd[1], 2, 3, 6, 7);
}

/* to[j][i] = factor from[i][j] for 8 x 8 entries, whose rows are `stride` numbers apart. */
INLINED void quad_transpose_eight(const double *restrict from, int stride, double factor,
				  double *restrict to)
{
#pragma GCC unroll 4
	for (int corner = 0; corner < 4; corner++) {
		int i = 4 * (corner / 2), j = 4 * (corner % 2);
		quad rows[4];
#pragma GCC unroll 4
		for (int k = 0; k < 4; k++) {
			rows[k] = QUAD_AT(from + (i + k) * stride + j);
		}
		quad_transpose(rows);
#pragma GCC unroll 4
		for (int k = 0; k < 4; k++) {
			QUAD_AT(to + (j + k) * stride + i) = factor * rows[k];
		}
	}
}

#endif
