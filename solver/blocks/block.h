/* Complex matrices as 8 x 8 tiles with real and imaginary parts apart, so that the vector kernels
 * need neither shuffles nor packing. Every size here counts tiles. */
#ifndef SOLVER_BLOCKS_BLOCK_H
#define SOLVER_BLOCKS_BLOCK_H

#include "solver/support/arena.h"

#include <complex.h>

enum { TILE = 8 };
static const double LANE_INDEX[TILE] = {0, 1, 2, 3, 4, 5, 6, 7};

/* Eight consecutive entries of a vector, or one column of a tile. */
struct strip {
	_Alignas(64) double re[TILE];
	double im[TILE];
};

struct tile {
	struct strip column[TILE];
};

/* Tiles run along each row. A Hermitian or triangular block stores only those on and below its
 * diagonal, and the diagonal tiles of a Hermitian one hold both triangles. */
struct block {
	struct tile *tiles;
	int rows, columns;
	bool lower;
	int band; /* when above 0, tiles this far or further left of the diagonal count as zero */

	/* May be NULL. A block of about this size, which the adjoint kernels fetch as they go. */
	const struct tile *next;
};

static inline int tiles_for(int entries)
{
	return (entries + TILE - 1) / TILE;
}

static inline struct tile *block_row(struct block block, int row)
{
	return block.tiles + (block.lower ? row * (row + 1) / 2 : row * block.columns);
}

static inline int block_row_start(struct block block, int row)
{
	return block.band > 0 && row >= block.band ? row - block.band + 1 : 0;
}

static inline size_t block_bytes(struct block block)
{
	int count = block.lower ? block.rows * (block.rows + 1) / 2 : block.rows * block.columns;
	return count * sizeof(struct tile);
}

static inline double complex strips_get(const struct strip *strips, size_t index)
{
	return strips[index / TILE].re[index % TILE] + I * strips[index / TILE].im[index % TILE];
}

static inline void strips_set(struct strip *strips, size_t index, double complex value)
{
	strips[index / TILE].re[index % TILE] = creal(value);
	strips[index / TILE].im[index % TILE] = cimag(value);
}

static inline void strip_add(struct strip *restrict sum, double factor,
			     const struct strip *restrict term)
{
#pragma omp simd
	for (int i = 0; i < TILE; i++) {
		sum->re[i] += factor * term->re[i];
		sum->im[i] += factor * term->im[i];
	}
}

/* The real part of a^H b. */
static inline double strips_dot(int count, const struct strip *a, const struct strip *b)
{
	double sums[TILE] = {0}, sum = 0;
	for (int s = 0; s < count; s++) {
		for (int i = 0; i < TILE; i++) {
			sums[i] += a[s].re[i] * b[s].re[i] + a[s].im[i] * b[s].im[i];
		}
	}
	for (int i = 0; i < TILE; i++) {
		sum += sums[i];
	}
	return sum;
}

/* Not cleared. The caller checks arena->exhausted. */
struct block block_take(struct arena *arena, int rows, int columns);
struct block block_take_lower(struct arena *arena, int rows);

void block_clear(struct block block);
void block_add(struct block sum, struct block term);

/* These count entries. Those outside the stored tiles are not read or written. */
void block_set(struct block block, int row, int column, double complex value);
void block_clear_row(struct block block, int row);
void block_clear_column(struct block block, int column);

/* Writes the leading size by size entries of a Hermitian block, column-major, both triangles. */
void block_to_dense(struct block block, int size, double complex *dense);

void tile_adjoint(const struct tile *restrict tile, struct tile *restrict adjoint);

#endif
