/* Every build of the kernels against plain sums, on banded blocks and on deep ones. */
#include "solver/blocks/kernels.h"
#include "solver/support/random.h"
#include "tests/support/check.h"

#include <string.h>

static _Alignas(64) char memory[4 << 20];
static struct arena arena = {.base = memory, .size = sizeof memory};
static uint64_t seed = 1;

/* Zero left of the band, and above a lower block's diagonal tiles. */
static double complex entry(struct block block, int row, int column)
{
	if (column / TILE < block_row_start(block, row / TILE) ||
	    (block.lower && column / TILE > row / TILE)) {
		return 0;
	}
	const struct tile *tile = &block_row(block, row / TILE)[column / TILE];
	return strips_get(&tile->column[column % TILE], row % TILE);
}

static struct block random_block(int rows, int columns, int band)
{
	struct block block = block_take(&arena, rows, columns);
	block.band = band;
	for (size_t i = 0; i < block_bytes(block) / sizeof(double); i++) {
		((double *)block.tiles)[i] = random_between(&seed, -1, 1);
	}
	return block;
}

static struct block copy_of(struct block block)
{
	block.tiles =
		memcpy(arena_take(&arena, block_bytes(block)), block.tiles, block_bytes(block));
	return block;
}

/* The norm of after - (before - left right^H), over the tiles that are stored. */
static double product_error(struct block after, struct block before, struct block left,
			    struct block right)
{
	double sum = 0;
	for (int i = 0; i < TILE * after.rows; i++) {
		for (int j = 0; j < TILE * (after.lower ? i / TILE + 1 : after.columns); j++) {
			double complex error = entry(after, i, j) - entry(before, i, j);
			for (int k = 0; k < TILE * left.columns; k++) {
				error += entry(left, i, k) * conj(entry(right, j, k));
			}
			sum += square(cabs(error));
		}
	}
	return sqrt(sum);
}

static void products_match_plain_sums(void)
{
	static const struct {
		int rows, depth, band;
	} shapes[] = {{1, 1, 0}, {3, 2, 0}, {4, 4, 2}, {2, 17, 0}, {3, 35, 1}};
	for (int rank = 0; kernels_supported(rank); rank++) {
		const struct kernels *kernels = kernels_supported(rank);
		for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
			check_case("%s, shape %zu", kernels->name, s);
			arena.used = 0;
			int rows = shapes[s].rows, depth = shapes[s].depth, band = shapes[s].band;
			struct block left = random_block(rows, depth, band);
			struct block right = random_block(rows, depth, band);
			struct block before = random_block(rows, rows, 0), after = copy_of(before);
			kernels->subtract(after, left, right, true);
			CHECK(product_error(after, before, left, right) < 1e-11);

			block_clear(before);
			kernels->subtract(after, left, right, false);
			CHECK(product_error(after, before, left, right) < 1e-11);

			before.lower = true;
			after = copy_of(before);
			kernels->subtract(after, left, left, true);
			CHECK(product_error(after, before, left, left) < 1e-11);
		}
	}
}

static void shares_match_plain_sums(void)
{
	enum { PAIRS = 5 };
	struct block terms = random_block(PAIRS, 2, 0), sums = random_block(SHARES_MAX, 1, 0);
	struct shared_pair pairs[PAIRS];
	struct tile *results[SHARES_MAX];
	for (int p = 0; p < PAIRS; p++) {
		pairs[p] = (struct shared_pair){{block_row(terms, p), block_row(terms, p) + 1},
						{p - 1.5, random_between(&seed, -1, 1)},
						{0}};
		for (int i = 0; i < SHARES_MAX; i++) {
			pairs[p].shares[i] = random_between(&seed, -1, 1);
			results[i] = block_row(sums, i);
		}
	}
	for (int rank = 0; kernels_supported(rank); rank++) {
		for (int count = 2; count <= SHARES_MAX; count++) {
			check_case("%s, %d results", kernels_supported(rank)->name, count);
			block_clear(sums);
			kernels_supported(rank)->share_out(pairs, PAIRS, results, count);
			for (int at = 0; at < count * TILE * TILE; at++) {
				int row = at / TILE, column = at % TILE;
				double complex sum = 0;
				for (int k = 0; k < 2 * PAIRS; k++) {
					const struct shared_pair *pair = &pairs[k / 2];
					sum += pair->shares[row / TILE] * pair->weights[k % 2] *
					       entry(terms, k / 2 * TILE + row % TILE,
						     k % 2 * TILE + column);
				}
				CHECK(cabs(entry(sums, row, column) - sum) < 1e-13);
			}
		}
	}
}

static void projection_matches_plain_sums(void)
{
	enum { POINTS = 3 * TILE, COUNT = 21 };
	_Alignas(64) double rows[PROJECTED_ROWS * POINTS], waves[PROJECTION_WAVES][POINTS];
	double theta[POINTS];
	double complex coefficients[PROJECTED_ROWS * COUNT];
	for (int rank = 0; kernels_supported(rank); rank++) {
		check_case("%s", kernels_supported(rank)->name);
		for (int k = 0; k < POINTS; k++) {
			theta[k] = random_between(&seed, 0, TAU);
			const double start[] = {1, 0, cos(theta[k]), sin(theta[k]),
						2 * cos(theta[k])};
			for (int i = 0; i < PROJECTION_WAVES; i++) {
				waves[i][k] = start[i];
			}
		}
		for (int i = 0; i < PROJECTED_ROWS * POINTS; i++) {
			rows[i] = random_between(&seed, -1, 1);
		}
		struct projection projection = {POINTS, rows, (double *)waves};
		kernels_supported(rank)->project(&projection, COUNT, coefficients);
		for (int i = 0; i < PROJECTED_ROWS * COUNT; i++) {
			double complex sum = 0;
			for (int k = 0; k < POINTS; k++) {
				sum += rows[i / COUNT * POINTS + k] *
				       cexp(-I * (i % COUNT) * theta[k]);
			}
			CHECK(cabs(coefficients[i] - sum) < 1e-11);
		}
	}
}

int main(void)
{
	RUN(products_match_plain_sums);
	RUN(shares_match_plain_sums);
	RUN(projection_matches_plain_sums);
	return check_finish();
}
