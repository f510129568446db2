#include "tests/support/random_pencil.h"

#include "solver/eigen/dense.h"
#include "solver/support/random.h"
#include "tests/support/check.h"

#include <lapacke.h>
#include <string.h>

/* Writes `share` of the entries of A - shift B into a block. */
static void copy_block(const struct random_pencil *pencil, double shift, struct span rows,
		       struct span columns, double share, struct block block)
{
	for (int i = 0; i < TILE * rows.size; i++) {
		for (int j = 0; j < TILE * columns.size; j++) {
			int row = TILE * rows.offset + i, column = TILE * columns.offset + j;
			double complex entry = pencil->a[row + pencil->size * column];
			block_set(block, i, j,
				  share * (entry - (row == column) * shift * pencil->b[row]));
		}
	}
}

/* A node's diagonal block is split evenly between its elements. */
static double share_of(const struct random_pencil *pencil, int node)
{
	return node == pencil->elements.count ? 1 : 0.5;
}

static void fill(const void *source, int element, double shift, bool outward,
		 const struct element_blocks *blocks)
{
	const struct random_pencil *pencil = source;
	int near_node = element + !outward, far_node = element + outward;
	struct span near = pencil->nodes[near_node], far = pencil->nodes[far_node];
	struct span interior = pencil->interiors[element];
	struct tile tiles[6];
	struct block added = {tiles, near.size, near.size, .lower = true};
	copy_block(pencil, shift, near, near, share_of(pencil, near_node), added);
	block_add(blocks->near, added);
	copy_block(pencil, shift, far, far, share_of(pencil, far_node), blocks->far);
	copy_block(pencil, shift, interior, interior, 1, blocks->interior);
	copy_block(pencil, shift, near, interior, 1, blocks->near_interior);
	copy_block(pencil, shift, far, interior, 1, blocks->far_interior);
	copy_block(pencil, shift, far, near, 1, blocks->far_near);
}

static void weigh(const void *source, const struct strip *x, struct strip *y)
{
	const struct random_pencil *pencil = source;
	for (int i = 0; i < pencil->size; i++) {
		strips_set(y, i, pencil->b[i] * strips_get(x, i));
	}
}

static void draw_entries(struct random_pencil *pencil, uint64_t *seed)
{
	memset(pencil->a, 0, sizeof *pencil->a * pencil->size * pencil->size);
	for (int e = 0; e < pencil->elements.count; e++) {
		int start = TILE * pencil->nodes[e].offset;
		int end = TILE * (pencil->nodes[e + 1].offset + pencil->nodes[e + 1].size);
		for (int row = start; row < end; row++) {
			for (int column = start; column <= row; column++) {
				double complex entry = random_normal(seed);
				entry += (row != column) * I * random_normal(seed);
				pencil->a[row + pencil->size * column] = entry;
				pencil->a[column + pencil->size * row] = conj(entry);
			}
			pencil->b[row] = random_between(seed, 0.2, 2);
		}
	}
}

struct random_pencil *random_pencil_make(uint64_t seed, struct arena *arena)
{
	struct random_pencil *pencil = arena_take(arena, sizeof *pencil);
	int count = (int)random_between(&seed, 1, RANDOM_PENCIL_ELEMENTS_MAX + 1), length = 0;
	bool has_interiors = random_between(&seed, 0, 1) < 0.5;
	pencil->nodes[0] = (struct span){0};
	for (int e = 0; e < count; e++) {
		pencil->interiors[e] =
			(struct span){length, has_interiors * (int)random_between(&seed, 0, 3)};
		length += pencil->interiors[e].size;
		pencil->nodes[e + 1] = (struct span){length, (int)random_between(&seed, 1, 4)};
		length += pencil->nodes[e + 1].size;
	}
	pencil->elements = (struct elements){.count = count,
					     .nodes = pencil->nodes,
					     .interiors = pencil->interiors,
					     .length = length,
					     .fill = fill,
					     .weigh = weigh,
					     .source = pencil};
	pencil->size = TILE * length;
	pencil->a = dense_take(arena, pencil->size, pencil->size);
	pencil->b = ARENA_ARRAY(arena, double, pencil->size);
	CHECK(!arena->exhausted);
	draw_entries(pencil, &seed);
	return pencil;
}

double *random_pencil_spectrum(const struct random_pencil *pencil, struct arena *arena)
{
	int size = pencil->size;
	double *values = ARENA_ARRAY(arena, double, size);
	struct arena scratch = *arena;
	double complex *scaled = dense_take(&scratch, size, size);
	CHECK(!scratch.exhausted);
	for (int i = 0; i < size * size; i++) {
		scaled[i] = pencil->a[i] / sqrt(pencil->b[i % size] * pencil->b[i / size]);
	}
	CHECK(LAPACKE_zheev(LAPACK_COL_MAJOR, 'N', 'L', size, scaled, size, values) == 0);
	return values;
}

void random_pencil_raise(struct random_pencil *pencil, double amount)
{
	for (int i = 0; i < pencil->size; i++) {
		pencil->a[i + pencil->size * i] += amount * pencil->b[i];
	}
}
