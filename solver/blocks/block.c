#include "solver/blocks/block.h"

#include "solver/support/quad.h"

#include <assert.h>
#include <string.h>

static struct block take(struct arena *arena, struct block block)
{
	block.tiles = arena_take(arena, block_bytes(block));
	return block;
}

struct block block_take(struct arena *arena, int rows, int columns)
{
	return take(arena, (struct block){.rows = rows, .columns = columns});
}

struct block block_take_lower(struct arena *arena, int rows)
{
	return take(arena, (struct block){.rows = rows, .columns = rows, .lower = true});
}

void block_clear(struct block block)
{
	memset(block.tiles, 0, block_bytes(block));
}

VECTORISED void block_add(struct block sum, struct block term)
{
	assert(block_bytes(sum) == block_bytes(term));
	double *restrict to = (double *)sum.tiles;
	const double *restrict from = (const double *)term.tiles;
	for (size_t i = 0; i < block_bytes(sum) / sizeof(double); i++) {
		to[i] += from[i];
	}
}

void block_set(struct block block, int row, int column, double complex value)
{
	if (!block.lower || column / TILE <= row / TILE) {
		struct tile *tile = &block_row(block, row / TILE)[column / TILE];
		strips_set(&tile->column[column % TILE], row % TILE, value);
	}
}

void block_clear_row(struct block block, int row)
{
	for (int column = 0; column < block.columns * TILE; column++) {
		block_set(block, row, column, 0);
	}
}

void block_clear_column(struct block block, int column)
{
	for (int row = block.lower ? column / TILE : 0; row < block.rows; row++) {
		block_row(block, row)[column / TILE].column[column % TILE] = (struct strip){0};
	}
}

void block_to_dense(struct block block, int size, double complex *dense)
{
	assert(size <= TILE * block.rows);
	for (int row = 0; row < size; row++) {
		const struct tile *tiles = block_row(block, row / TILE);
		for (int column = 0; column <= row; column++) {
			const struct strip *strip = &tiles[column / TILE].column[column % TILE];
			double complex value = strips_get(strip, row % TILE);
			dense[column + size * row] = conj(value);
			dense[row + size * column] = column == row ? creal(value) : value;
		}
	}
}

VECTORISED void tile_adjoint(const struct tile *restrict tile, struct tile *restrict adjoint)
{
	const double *from = (const double *)tile;
	double *to = (double *)adjoint;
	quad_transpose_eight(from, 2 * TILE, 1, to);
	quad_transpose_eight(from + TILE, 2 * TILE, -1, to + TILE);
}
