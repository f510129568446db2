#include "solver/blocks/kernels.h"

#include "solver/support/numeric.h"

#include <float.h>

/* A product keeps LANES rows by COLUMNS columns in registers. With 32 of them there is room for
 * the three sums of Gauss's trick, which saves a quarter of the multiplications. */
#if defined(KERNELS_avx512)
#define KERNELS kernels_avx512
#define NAME "avx512"
enum { LANES = 8, COLUMNS = 8, THREE_PRODUCTS = 1 };
#elif defined(KERNELS_avx2)
#define KERNELS kernels_avx2
#define NAME "avx2"
enum { LANES = 4, COLUMNS = 4, THREE_PRODUCTS = 0 };
#else
#define KERNELS kernels_portable
#define NAME "portable"
enum { LANES = 2, COLUMNS = 4, THREE_PRODUCTS = 0 };
#endif

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));

#define AT(entries, row) (*(lanes *)&(entries)[row])
#define UNROLLED _Pragma("GCC unroll 8")

INLINED void prefetch(const struct strip *strip)
{
	__builtin_prefetch(strip->re, 0, 2);
	__builtin_prefetch(strip->im, 0, 2);
}

/* In every lane. */
INLINED lanes spread(double value)
{
	return value - (lanes){0};
}

/* One register-sized patch of result -= left right^H, over `depth` columns of each. With three
 * products, a conj(b) = (first + second) + i (third - first + second). */
INLINED void subtract_patch(struct strip *result, const struct strip *left,
			    const struct strip *right, int depth, int row, int column,
			    bool accumulate)
{
	lanes first[COLUMNS] = {0}, second[COLUMNS] = {0}, third[COLUMNS] = {0};
	for (int k = 0; k < depth; k++) {
		lanes a_re = AT(left[k].re, row), a_im = AT(left[k].im, row);
		UNROLLED
		for (int j = 0; j < COLUMNS; j++) {
			lanes b_re = spread(right[k].re[column + j]);
			lanes b_im = spread(right[k].im[column + j]);
			first[j] += a_re * b_re;
			if (THREE_PRODUCTS) {
				second[j] += a_im * b_im;
				third[j] += (a_re + a_im) * (b_re - b_im);
			} else {
				third[j] += a_im * b_re;
				first[j] += a_im * b_im;
				third[j] -= a_re * b_im;
			}
		}
	}
	UNROLLED
	for (int j = 0; j < COLUMNS; j++) {
		struct strip *to = &result[column + j];
		lanes re = THREE_PRODUCTS ? first[j] + second[j] : first[j];
		lanes im = THREE_PRODUCTS ? third[j] - first[j] + second[j] : third[j];
		AT(to->re, row) = accumulate ? AT(to->re, row) - re : -re;
		AT(to->im, row) = accumulate ? AT(to->im, row) - im : -im;
	}
}

/* result -= left[start..end) right[start..end)^H */
static void subtract_tile(struct tile *result, const struct tile *left, const struct tile *right,
			  int start, int end, bool accumulate)
{
	if (start >= end && accumulate) {
		return;
	}
	for (int row = 0; row < TILE; row += LANES) {
		for (int column = 0; column < TILE; column += COLUMNS) {
			subtract_patch(result->column, (const struct strip *)(left + start),
				       (const struct strip *)(right + start), (end - start) * TILE,
				       row, column, accumulate);
		}
	}
}

static void divide_tile(struct tile *restrict tile, const struct tile *restrict factor)
{
	for (int row = 0; row < TILE; row += LANES) {
		lanes re[TILE], im[TILE];
		UNROLLED
		for (int j = 0; j < TILE; j++) {
			re[j] = AT(tile->column[j].re, row);
			im[j] = AT(tile->column[j].im, row);
		}
		UNROLLED
		for (int k = 0; k < TILE; k++) {
			const struct strip *l = &factor->column[k];
			double inverse_pivot = l->re[k];
			re[k] *= inverse_pivot;
			im[k] *= inverse_pivot;
			AT(tile->column[k].re, row) = re[k];
			AT(tile->column[k].im, row) = im[k];
			UNROLLED
			for (int j = k + 1; j < TILE; j++) {
				re[j] = re[j] - re[k] * l->re[j] - im[k] * l->im[j];
				im[j] = im[j] - im[k] * l->re[j] + re[k] * l->im[j];
			}
		}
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

static void divide_row(struct tile *row, int start, int end, struct block factor)
{
	for (int j = start; j < end; j++) {
		const struct tile *l = block_row(factor, j);
		subtract_tile(&row[j], row, l, int_max(start, block_row_start(factor, j)), j, true);
		divide_tile(&row[j], &l[j]);
	}
}

static bool factor(struct block block)
{
	for (int i = 0; i < block.rows; i++) {
		struct tile *row = block_row(block, i);
		int start = block_row_start(block, i);
		divide_row(row, start, i, block);
		subtract_tile(&row[i], row, row, start, i, true);
		if (!factor_tile(&row[i])) {
			return false;
		}
	}
	return true;
}

static void divide(struct block block, struct block factor)
{
	for (int i = 0; i < block.rows; i++) {
		divide_row(block_row(block, i), block_row_start(block, i), block.columns, factor);
	}
}

static void subtract(struct block result, struct block left, struct block right, bool accumulate)
{
	for (int i = 0; i < result.rows; i++) {
		for (int j = 0; j < (result.lower ? i + 1 : result.columns); j++) {
			int start = int_max(block_row_start(left, i), block_row_start(right, j));
			subtract_tile(&block_row(result, i)[j], block_row(left, i),
				      block_row(right, j), start, left.columns, accumulate);
		}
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

/* y -= (the tiles of one column from row `start` down)^H x */
INLINED void apply_column(struct block block, int column, int start, const struct strip *x,
			  struct strip *y)
{
	int end = block.band > 0 ? int_min(block.rows, column + block.band) : block.rows;
	for (int first = 0; first < TILE; first += LANES) {
		lanes re[LANES] = {0}, im[LANES] = {0};
		for (int t = start; t < end; t++) {
			const struct strip *a = &block_row(block, t)[column].column[first];
			/* The tiles of a column lie apart, which the processor cannot foresee. */
			UNROLLED
			for (int j = 0; j < LANES; j++) {
				prefetch(a + TILE + j);
			}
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

static void apply(struct block block, const struct strip *x, struct strip *y)
{
	for (int i = 0; i < block.rows; i++) {
		int end = block.lower ? i + 1 : block.columns;
		apply_row(block_row(block, i), block_row_start(block, i), end, x, &y[i]);
	}
}

static void apply_adjoint(struct block block, const struct strip *x, struct strip *y)
{
	for (int j = 0; j < block.columns; j++) {
		apply_column(block, j, block.lower ? j + 1 : 0, x, &y[j]);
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
	for (int j = factor.rows - 1; j >= 0; j--) {
		apply_column(factor, j, j + 1, x, &x[j]);
		solve_tile(&block_row(factor, j)[j], &x[j], true);
	}
}

static void blend(const struct blend *blend, struct tile *result)
{
	/* Blocks are filled along their rows, into memory that is not in cache. */
	for (int j = 0; j < TILE; j++) {
		prefetch(&result[1].column[j]);
	}
	for (int row = 0; row < TILE; row += LANES) {
		for (int column = 0; column < TILE; column += COLUMNS) {
			lanes re[COLUMNS] = {0}, im[COLUMNS] = {0}, rows = spread(1);
			for (int t = 0; t < blend->count; t++) {
				const struct strip *from = &blend->tiles[t]->column[column];
				UNROLLED
				for (int j = 0; j < COLUMNS; j++) {
					re[j] += AT(from[j].re, row) * blend->weights[t];
					im[j] += AT(from[j].im, row) * blend->weights[t];
				}
			}
			if (blend->row_scale) {
				rows = AT(blend->row_scale, row);
			}
			const double *columns = blend->column_scale;
			UNROLLED
			for (int j = 0; j < COLUMNS; j++) {
				lanes scale = columns ? rows * columns[column + j] : rows;
				AT(result->column[column + j].re, row) = re[j] * scale;
				AT(result->column[column + j].im, row) = im[j] * scale;
			}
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
};
