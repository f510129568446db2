/* Constants and small helpers that every numerical stage uses. */
#ifndef SOLVER_SUPPORT_NUMERIC_H
#define SOLVER_SUPPORT_NUMERIC_H

#include <math.h>

#define TAU (2 * M_PI)
#define MU0 (4e-7 * M_PI)

/* Builds a hot function for AVX-512, AVX2 and any x86-64; the loader picks one. What it calls must
 * be inlined to gain. ThreadSanitizer is not ready when the loader chooses. */
#if !defined(__x86_64__) || defined(__clang__) || defined(__SANITIZE_THREAD__)
#define VECTORISED
#elif __GNUC__ >= 12
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else /* gcc 11 cannot choose by level */
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#endif
#define INLINED static inline __attribute__((always_inline))

/* `omp simd` is a wish, and clang warns of each one that it does not grant. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

/* gcc 11 has only the older spelling. For vectors of doubles. */
#if !defined(__clang__) && __GNUC__ < 12
#define __builtin_shufflevector(a, b, ...) \
	__builtin_shuffle(a, b, (long long __attribute__((vector_size(sizeof(a))))){__VA_ARGS__})
#endif

static inline int int_min(int a, int b)
{
	return a < b ? a : b;
}

static inline int int_max(int a, int b)
{
	return a > b ? a : b;
}

static inline int int_clamp(int x, int low, int high)
{
	return int_min(int_max(x, low), high);
}

static inline double square(double x)
{
	return x * x;
}

#endif
