#include "solver/blocks/kernels.h"

#include "solver/blocks/products.h"

#include <float.h>

INLINED void prefetch(const struct strip *strip)
{
	__builtin_prefetch(strip->re, 0, 2);
	__builtin_prefetch(strip->im, 0, 2);
}

/* A few columns of a tile, in registers. */
struct columns {
	lanes re[PATCH_COLUMNS][COLUMN_VECTORS], im[PATCH_COLUMNS][COLUMN_VECTORS];
};

/* Takes solved conj(l[first + j]) from each column j that is `from` or later. */
INLINED void subtract_solved(struct columns *columns, int first, int from,
			     const struct strip *solved, const struct strip *l)
{
	UNROLLED
	for (int i = 0; i < COLUMN_VECTORS; i++) {
		lanes re = in_register(AT(solved->re, LANES * i)),
		      im = in_register(AT(solved->im, LANES * i));
		UNROLLED
		for (int j = from; j < PATCH_COLUMNS; j++) {
			double l_re = l->re[first + j], l_im = l->im[first + j];
			columns->re[j][i] = columns->re[j][i] - re * l_re - im * l_im;
			columns->im[j][i] = columns->im[j][i] - im * l_re + re * l_im;
		}
	}
}

INLINED void divide_columns(struct tile *restrict tile, const struct tile *restrict factor,
			    int first)
{
	struct columns columns;
	UNROLLED
	for (int j = 0; j < PATCH_COLUMNS; j++) {
		UNROLLED
		for (int i = 0; i < COLUMN_VECTORS; i++) {
			columns.re[j][i] = AT(tile->column[first + j].re, LANES * i);
			columns.im[j][i] = AT(tile->column[first + j].im, LANES * i);
		}
	}
	for (int k = 0; k < first; k++) {
		subtract_solved(&columns, first, 0, &tile->column[k], &factor->column[k]);
	}
	UNROLLED
	for (int j = 0; j < PATCH_COLUMNS; j++) {
		struct strip *solved = &tile->column[first + j];
		const struct strip *l = &factor->column[first + j];
		double inverse_pivot = l->re[first + j];
		UNROLLED
		for (int i = 0; i < COLUMN_VECTORS; i++) {
			AT(solved->re, LANES * i) = columns.re[j][i] * inverse_pivot;
			AT(solved->im, LANES * i) = columns.im[j][i] * inverse_pivot;
		}
		subtract_solved(&columns, first, j + 1, solved, l);
	}
}

/* Cholesky's factor, with the inverse of each diagonal entry. Leaves meaningless values above the
 * diagonal, which nothing reads. */
static bool factor_tile(struct tile *tile)
{
	UNROLLED
	for (int k = 0; k < TILE; k++) {
		struct strip *l = &tile->column[k];
		double pivot = l->re[k];
		if (!(pivot > 0 && pivot <= DBL_MAX)) {
			return false;
		}
		/* The update divides by the pivot, which keeps the root off the critical path. */
		double inverse = 1 / pivot, scale = sqrt(pivot) * inverse;
		UNROLLED
		for (int j = k + 1; j < TILE; j++) {
			struct strip *to = &tile->column[j];
			double re = l->re[j] * inverse, im = l->im[j] * inverse;
			for (int row = 0; row < TILE; row += LANES) {
				AT(to->re, row) -= AT(l->re, row) * re + AT(l->im, row) * im;
				AT(to->im, row) -= AT(l->im, row) * re - AT(l->re, row) * im;
			}
		}
		for (int row = 0; row < TILE; row += LANES) {
			AT(l->re, row) *= scale;
			AT(l->im, row) *= scale;
		}
		l->re[k] = scale;
	}
	return true;
}

/* Column j of block L^-H, from the row `first` down. The rows do not wait for each other, so the
 * processor overlaps the divisions of one with the products of the next. */
static void divide_column(struct block block, int first, int j, struct block factor)
{
	const struct tile *l = block_row(factor, j);
	subtract_column(block, first, j, block, l, block_row_start(factor, j), j);
	int end = block.band > 0 ? int_min(block.rows, j + block.band) : block.rows;
	UNROLLED
	for (int column = 0; column < TILE; column += PATCH_COLUMNS) {
		for (int i = first; i < end; i++) {
			divide_columns(&block_row(block, i)[j], &l[j], column);
		}
	}
}

static bool factor(struct block block)
{
	for (int j = 0; j < block.rows; j++) {
		struct tile *row = block_row(block, j);
		subtract_square(&row[j], row, block_row_start(block, j), j);
		if (!factor_tile(&row[j])) {
			return false;
		}
		divide_column(block, j + 1, j, block);
	}
	return true;
}

static void divide(struct block block, struct block factor)
{
	for (int j = 0; j < block.columns; j++) {
		divide_column(block, 0, j, factor);
	}
}

static void subtract(struct block result, struct block left, struct block right, bool accumulate)
{
	bool hermitian = result.lower && left.tiles == right.tiles;
	if (!accumulate) {
		block_clear(result);
	}
	for (int j = 0; j < result.columns; j++) {
		const struct tile *row = block_row(right, j);
		int start = block_row_start(right, j), first = result.lower ? j : 0;
		if (hermitian) {
			subtract_square(&block_row(result, first++)[j], row, start, left.columns);
		}
		subtract_column(result, first, j, left, row, start, left.columns);
	}
}

/* y -= row[start..end) x[start..end) */
INLINED void apply_row(const struct tile *row, int start, int end, const struct strip *x,
		       struct strip *y)
{
	lanes sums[TILE / LANES][4] = {0};
	for (int t = start; t < end; t++) {
		UNROLLED
		for (int j = 0; j < TILE; j++) {
			const struct strip *a = &row[t].column[j];
			prefetch(a + 3 * TILE);
			UNROLLED
			for (int i = 0; i < TILE; i += LANES) {
				sums[i / LANES][0] += AT(a->re, i) * x[t].re[j];
				sums[i / LANES][1] += AT(a->im, i) * x[t].im[j];
				sums[i / LANES][2] += AT(a->im, i) * x[t].re[j];
				sums[i / LANES][3] += AT(a->re, i) * x[t].im[j];
			}
		}
	}
	for (int i = 0; i < TILE; i += LANES) {
		AT(y->re, i) -= sums[i / LANES][0] - sums[i / LANES][1];
		AT(y->im, i) -= sums[i / LANES][2] + sums[i / LANES][3];
	}
}

/* y -= (the tiles of one column from row `start` down)^H x. A column's tiles lie apart, which
 * memory serves slowly, so for each of them it fetches one of the next block's, in order. */
INLINED void apply_column(struct block block, int column, int start, const struct strip *x,
			  struct strip *y, const struct strip **next)
{
	int end = block.band > 0 ? int_min(block.rows, column + block.band) : block.rows;
	for (int first = 0; first < TILE; first += LANES) {
		lanes re[LANES], im[LANES];
		UNROLLED
		for (int j = 0; j < LANES; j++) { /* an initialiser would keep them in memory */
			re[j] = im[j] = spread(0);
		}
		for (int t = start; t < end; t++) {
			const struct strip *a = &block_row(block, t)[column].column[first];
			UNROLLED
			for (int j = 0; j < LANES; j++) {
				prefetch((*next)++);
			}
			UNROLLED
			for (int i = 0; i < TILE; i += LANES) {
				lanes x_re = AT(x[t].re, i), x_im = AT(x[t].im, i);
				UNROLLED
				for (int j = 0; j < LANES; j++) {
					re[j] = re[j] + AT(a[j].re, i) * x_re +
						AT(a[j].im, i) * x_im;
					im[j] = im[j] + AT(a[j].re, i) * x_im -
						AT(a[j].im, i) * x_re;
				}
			}
		}
		AT(y->re, first) -= sum_lanes(re);
		AT(y->im, first) -= sum_lanes(im);
	}
}

INLINED const struct strip *strips_to_fetch(struct block block)
{
	return (const struct strip *)(block.next ? block.next : block.tiles);
}

static void apply(struct block block, const struct strip *x, struct strip *y)
{
	for (int i = 0; i < block.rows; i++) {
		int end = block.lower ? i + 1 : block.columns;
		apply_row(block_row(block, i), block_row_start(block, i), end, x, &y[i]);
	}
}

static void apply_adjoint(struct block block, const struct strip *x, struct strip *y)
{
	const struct strip *next = strips_to_fetch(block);
	for (int j = 0; j < block.columns; j++) {
		apply_column(block, j, block.lower ? j + 1 : 0, x, &y[j], &next);
	}
}

/* x = L^-1 x, or L^-H x, for one diagonal tile. */
INLINED void solve_tile(const struct tile *factor, struct strip *x, bool adjoint)
{
	struct strip y = *x;
	UNROLLED
	for (int step = 0; step < TILE; step++) {
		int k = adjoint ? TILE - 1 - step : step;
		double inverse_pivot = factor->column[k].re[k];
		y.re[k] *= inverse_pivot;
		y.im[k] *= inverse_pivot;
		double re = y.re[k], im = y.im[k];
		UNROLLED
		for (int later = step + 1; later < TILE; later++) {
			int i = adjoint ? TILE - 1 - later : later;
			double l_re = adjoint ? factor->column[i].re[k] : factor->column[k].re[i];
			double l_im = adjoint ? -factor->column[i].im[k] : factor->column[k].im[i];
			y.re[i] = y.re[i] - l_re * re + l_im * im;
			y.im[i] = y.im[i] - l_re * im - l_im * re;
		}
	}
	*x = y;
}

static void solve(struct block factor, struct strip *x)
{
	for (int i = 0; i < factor.rows; i++) {
		const struct tile *row = block_row(factor, i);
		apply_row(row, block_row_start(factor, i), i, x, &x[i]);
		solve_tile(&row[i], &x[i], false);
	}
}

static void solve_adjoint(struct block factor, struct strip *x)
{
	const struct strip *next = strips_to_fetch(factor);
	for (int j = factor.rows - 1; j >= 0; j--) {
		apply_column(factor, j, j + 1, x, &x[j], &next);
		for (int k = 0; k < TILE; k++) {
			prefetch(next++);
		}
		solve_tile(&block_row(factor, j)[j], &x[j], true);
	}
}

INLINED void blend_columns(const struct blend *blend, int first, struct tile *result)
{
	lanes re[BLEND_COLUMNS][TILE / LANES] = {0}, im[BLEND_COLUMNS][TILE / LANES] = {0};
	for (int t = 0; t < blend->count; t++) {
		const struct strip *from = (&blend->tiles[t]->column[first]);
		UNROLLED
		for (int j = 0; j < BLEND_COLUMNS; j++) {
			UNROLLED
			for (int i = 0; i < TILE; i += LANES) {
				re[j][i / LANES] += AT(from[j].re, i) * blend->weights[t];
				im[j][i / LANES] += AT(from[j].im, i) * blend->weights[t];
			}
		}
	}
	const double *rows = blend->row_scale, *columns = blend->column_scale;
	UNROLLED
	for (int j = 0; j < BLEND_COLUMNS; j++) {
		struct strip *to = &result->column[first + j];
		UNROLLED
		for (int i = 0; i < TILE; i += LANES) {
			lanes scale = rows ? AT(rows, i) : spread(1);
			scale *= columns ? columns[first + j] : 1;
			AT(to->re, i) = re[j][i / LANES] * scale;
			AT(to->im, i) = im[j][i / LANES] * scale;
		}
	}
}

static void blend(const struct blend *blend, struct tile *result)
{
	for (int first = 0; first < TILE; first += BLEND_COLUMNS) {
		blend_columns(blend, first, result);
	}
}

/* LANES entries of one column. */
INLINED void share_entries(const struct shared_pair *pairs, int pair_count,
			   struct tile *const *results, int result_count, int column, int row)
{
	lanes re[SHARES_MAX] = {0}, im[SHARES_MAX] = {0};
	for (const struct shared_pair *pair = pairs; pair < pairs + pair_count; pair++) {
		const struct strip *a = &pair->tiles[0]->column[column];
		const struct strip *b = &pair->tiles[1]->column[column];
		lanes sum_re =
			AT(a->re, row) * pair->weights[0] + AT(b->re, row) * pair->weights[1];
		lanes sum_im =
			AT(a->im, row) * pair->weights[0] + AT(b->im, row) * pair->weights[1];
		UNROLLED
		for (int i = 0; i < result_count; i++) {
			re[i] += sum_re * pair->shares[i];
			im[i] += sum_im * pair->shares[i];
		}
	}
	UNROLLED
	for (int i = 0; i < result_count; i++) {
		struct strip *to = &results[i]->column[column];
		AT(to->re, row) = re[i];
		AT(to->im, row) = im[i];
		if (row == 0) {
			/* Blocks are filled along their rows, into memory that is not in cache. */
			prefetch(to + TILE);
		}
	}
}

static void share_out(const struct shared_pair *pairs, int pair_count, struct tile *const *results,
		      int result_count)
{
	/* Each count is compiled apart, which keeps its sums in registers. */
	UNROLLED
	for (int count = 2; count <= SHARES_MAX; count++) {
		for (int column = 0; count == result_count && column < TILE; column++) {
			for (int row = 0; row < TILE; row += LANES) {
				share_entries(pairs, pair_count, results, count, column, row);
			}
		}
	}
}

/* Sums each row against one harmonic, and moves the waves on by Chebyshev's recurrence. */
INLINED void project_harmonic(const struct projection *projection, int harmonic, double *sums)
{
	enum { VECTORS = (2 * PROJECTED_ROWS + LANES - 1) / LANES };
	lanes parts[VECTORS * LANES] = {0};
	int points = projection->points;
	const double *rows = projection->rows, *twice_cosine = projection->waves + 4 * points;
	const double *now = projection->waves + harmonic % 2 * 2 * points;
	double *before = projection->waves + (1 - harmonic % 2) * 2 * points;
	for (int k = 0; k < points; k += LANES) {
		lanes re = AT(now, k), im = AT(now, points + k), twice = AT(twice_cosine, k);
		AT(before, k) = twice * re - AT(before, k);
		AT(before, points + k) = twice * im - AT(before, points + k);
		UNROLLED
		for (int row = 0; row < PROJECTED_ROWS; row++) {
			lanes value = in_register(AT(rows, row * points + k));
			parts[2 * row] += value * re;
			parts[2 * row + 1] += value * im;
		}
	}
	UNROLLED
	for (int i = 0; i < VECTORS * LANES; i += LANES) {
		AT(sums, i) = sum_lanes(parts + i);
	}
}

static void project(const struct projection *projection, int count, double complex *coefficients)
{
	for (int d = 0; d < count; d++) {
		_Alignas(64) double sums[2 * TILE];
		project_harmonic(projection, d, sums);
		for (int row = 0; row < PROJECTED_ROWS; row++) {
			coefficients[row * count + d] = sums[2 * row] + I * sums[2 * row + 1];
		}
	}
}

const struct kernels KERNELS = {
	.name = NAME,
	.factor = factor,
	.divide = divide,
	.subtract = subtract,
	.solve = solve,
	.solve_adjoint = solve_adjoint,
	.apply = apply,
	.apply_adjoint = apply_adjoint,
	.blend = blend,
	.share_out = share_out,
	.project = project,
};
