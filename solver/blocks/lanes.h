/* The vectors of the instruction set for which kernels.c is being compiled. */
#ifndef SOLVER_BLOCKS_LANES_H
#define SOLVER_BLOCKS_LANES_H

#include "solver/blocks/block.h"
#include "solver/support/numeric.h"

/* Registers hold three sums for each of a product's PATCH_COLUMNS columns, or two for each of a
 * blend's BLEND_COLUMNS. */
#if defined(KERNELS_avx512)
#define KERNELS kernels_avx512
#define NAME "avx512"
enum { LANES = 8, PATCH_COLUMNS = 8, BLEND_COLUMNS = 8 };
#elif defined(KERNELS_avx2)
#define KERNELS kernels_avx2
#define NAME "avx2"
enum { LANES = 4, PATCH_COLUMNS = 2, BLEND_COLUMNS = 2 };
#else
#define KERNELS kernels_portable
#define NAME "portable"
enum { LANES = 2, PATCH_COLUMNS = 1, BLEND_COLUMNS = 1 };
#endif
enum { COLUMN_VECTORS = TILE / LANES };

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));

#define AT(entries, row) (*(lanes *)&(entries)[row])
#define UNROLLED _Pragma("GCC unroll 8")

/* In every lane. */
INLINED lanes spread(double value)
{
	return value - (lanes){0};
}

/* Left to itself, the compiler reads a value from memory again for each use, and the loads then
 * take longer than the arithmetic. */
INLINED lanes in_register(lanes value)
{
#if defined(KERNELS_avx512) || defined(KERNELS_avx2)
	__asm__("" : "+v"(value));
#endif
	return value;
}

/* The reverse: it must read through this address again, since no register is free. */
INLINED const struct strip *read_again(const struct strip *strip)
{
	__asm__("" : "+r"(strip));
	return strip;
}

/* Lane j of the result is the sum of the lanes of parts[j]. Overwrites parts. */
INLINED lanes sum_lanes(lanes parts[LANES])
{
	UNROLLED
	for (int count = LANES / 2; count > 0; count /= 2) {
		UNROLLED
		for (int j = 0; j < count; j++) {
			_Alignas(lanes) double even[LANES], odd[LANES];
			UNROLLED
			for (int i = 0; i < LANES; i++) {
				even[i] = parts[2 * j + 2 * i / LANES][2 * i % LANES];
				odd[i] = parts[2 * j + 2 * i / LANES][2 * i % LANES + 1];
			}
			parts[j] = AT(even, 0) + AT(odd, 0);
		}
	}
	return parts[0];
}

#endif
