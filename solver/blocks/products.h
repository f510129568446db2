/* The products of tiles, which are most of a factorisation. A part of kernels.c. */
#ifndef SOLVER_BLOCKS_PRODUCTS_H
#define SOLVER_BLOCKS_PRODUCTS_H

#include "solver/blocks/lanes.h"
#include "solver/support/quad.h"

/* A run, its table if it has one, and as many tiles on the left fit in 32 KiB of cache. */
enum { RUN_TILES = COLUMN_VECTORS == 1 ? 16 : 8 };

/* Some tiles of a row of a product's right-hand factor. Narrow vectors leave no register in which
 * to form re - im, so they read that from a table. */
struct run {
	const struct strip *strips;
	_Alignas(64) double differences[RUN_TILES * TILE][TILE];
};

/* By Gauss's trick, a conj(b) = (first + second) + i (third - first + second): three products in
 * place of four. */
struct patch {
	lanes first[PATCH_COLUMNS][COLUMN_VECTORS];  /* a.re b.re */
	lanes second[PATCH_COLUMNS][COLUMN_VECTORS]; /* a.im b.im */
	lanes third[PATCH_COLUMNS][COLUMN_VECTORS];  /* (a.re + a.im) (b.re - b.im) */
};

INLINED void add_wide(struct patch *patch, const struct strip *a, const struct strip *b)
{
	lanes a_re = in_register(AT(a->re, 0)), a_im = in_register(AT(a->im, 0));
	UNROLLED
	for (int j = 0; j < PATCH_COLUMNS; j++) {
		lanes b_re = in_register(spread(b->re[j])), b_im = in_register(spread(b->im[j]));
		patch->first[j][0] += a_re * b_re;
		patch->second[j][0] += a_im * b_im;
		patch->third[j][0] += (a_re + a_im) * (b_re - b_im);
	}
}

INLINED void add_outer(lanes sums[PATCH_COLUMNS][COLUMN_VECTORS], const lanes a[COLUMN_VECTORS],
		       const double *b)
{
	UNROLLED
	for (int j = 0; j < PATCH_COLUMNS; j++) {
		UNROLLED
		for (int i = 0; i < COLUMN_VECTORS; i++) {
			sums[j][i] += a[i] * b[j];
		}
	}
}

INLINED void add_narrow(struct patch *patch, const struct strip *a, const struct run *b, int k,
			int column)
{
	lanes part[COLUMN_VECTORS];
	UNROLLED
	for (int i = 0; i < COLUMN_VECTORS; i++) {
		part[i] = in_register(AT(a->re, LANES * i));
	}
	add_outer(patch->first, part, &b->strips[k].re[column]);
	UNROLLED
	for (int i = 0; i < COLUMN_VECTORS; i++) {
		part[i] = in_register(AT(a->im, LANES * i));
	}
	add_outer(patch->second, part, &b->strips[k].im[column]);
	a = read_again(a);
	UNROLLED
	for (int i = 0; i < COLUMN_VECTORS; i++) {
		part[i] = in_register(part[i] + AT(a->re, LANES * i));
	}
	add_outer(patch->third, part, &b->differences[k][column]);
}

/* One register-sized patch of result -= left right^H, over their columns start to end. */
INLINED void subtract_patch(struct tile *result, const struct strip *left, const struct run *right,
			    int start, int end, int column)
{
	struct patch patch = {0};
	for (int k = start; k < end; k++) {
		if (COLUMN_VECTORS == 1) {
			add_wide(&patch, &left[k], &right->strips[k]);
		} else {
			add_narrow(&patch, &left[k], right, k, column);
		}
	}
	UNROLLED
	for (int j = 0; j < PATCH_COLUMNS; j++) {
		struct strip *to = &result->column[column + j];
		UNROLLED
		for (int i = 0; i < COLUMN_VECTORS; i++) {
			lanes first = patch.first[j][i], second = patch.second[j][i];
			AT(to->re, LANES * i) -= first + second;
			AT(to->im, LANES * i) -= patch.third[j][i] - first + second;
		}
	}
}

/* Column j of result -= left right[start..end)^H, from the row `first` down. */
static inline void subtract_column(struct block result, int first, int j, struct block left,
				   const struct tile *right, int start, int end)
{
	struct run run;
	for (; start < end && first < result.rows; start += RUN_TILES) {
		int depth = TILE * int_min(end - start, RUN_TILES);
		run.strips = (const struct strip *)(right + start);
		for (int k = 0; k < depth && COLUMN_VECTORS > 1; k++) {
			for (int i = 0; i < TILE; i += LANES) {
				AT(run.differences[k], i) =
					AT(run.strips[k].re, i) - AT(run.strips[k].im, i);
			}
		}
		for (int i = first; i < result.rows; i++) {
			const struct strip *row =
				(const struct strip *)(block_row(left, i) + start);
			int skipped = TILE * int_max(block_row_start(left, i) - start, 0);
			for (int column = 0; column < TILE && skipped < depth;
			     column += PATCH_COLUMNS) {
				subtract_patch(&block_row(result, i)[j], row, &run, skipped, depth,
					       column);
			}
		}
	}
}

/* LANES columns of re + im for a a^H, which takes two products. */
INLINED void square_patch(double sums[TILE][TILE], const struct strip *a, int depth, int column)
{
	lanes patch[LANES][TILE / LANES] = {0};
	for (int k = 0; k < depth; k++) {
		UNROLLED
		for (int j = 0; j < LANES; j++) {
			lanes b_re = spread(a[k].re[column + j]),
			      b_im = spread(a[k].im[column + j]);
			UNROLLED
			for (int i = 0; i < TILE; i += LANES) {
				patch[j][i / LANES] += (AT(a[k].im, i) + AT(a[k].re, i)) * b_re;
				patch[j][i / LANES] += (AT(a[k].im, i) - AT(a[k].re, i)) * b_im;
			}
		}
	}
	UNROLLED
	for (int j = 0; j < LANES; j++) {
		UNROLLED
		for (int i = 0; i < TILE; i += LANES) {
			AT(sums[column + j], i) = 0.5 * patch[j][i / LANES];
		}
	}
}

/* result -= row[start..end) row[start..end)^H. The real part of that is symmetric and the imaginary
 * part antisymmetric, so both follow from their sum and its transpose. */
static inline void subtract_square(struct tile *restrict result, const struct tile *row, int start,
				   int end)
{
	if (start >= end) {
		return;
	}
	_Alignas(64) double sums[TILE][TILE], turned[TILE][TILE];
	for (int column = 0; column < TILE; column += LANES) {
		square_patch(sums, (const struct strip *)(row + start), (end - start) * TILE,
			     column);
	}
	quad_transpose_eight((const double *)sums, TILE, 1, (double *)turned);
	for (int j = 0; j < TILE; j++) {
		for (int i = 0; i < TILE; i += LANES) {
			AT(result->column[j].re, i) -= AT(sums[j], i) + AT(turned[j], i);
			AT(result->column[j].im, i) -= AT(sums[j], i) - AT(turned[j], i);
		}
	}
}

#endif
