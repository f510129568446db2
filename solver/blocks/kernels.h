/* The block arithmetic. kernels.c is compiled once for each instruction set. */
#ifndef SOLVER_BLOCKS_KERNELS_H
#define SOLVER_BLOCKS_KERNELS_H

#include "solver/blocks/block.h"

/* A weighted sum of tiles. */
struct blend {
	int count;
	const struct tile *const *tiles;
	const double *weights;
	const double *row_scale, *column_scale; /* eight factors each, or NULL */
};

/* A weighted sum of two tiles, and the share of it that goes to each of several results. */
enum { SHARES_MAX = 7 };
struct shared_pair {
	const struct tile *tiles[2];
	double weights[2], shares[SHARES_MAX];
};

/* Real functions of an angle theta, on points that may lie unevenly. Both arrays are 64-byte
 * aligned, and `points` is a multiple of TILE. */
enum { PROJECTED_ROWS = 6, PROJECTION_WAVES = 5 };
struct projection {
	int points;
	const double *rows; /* [row * points + point] */
	double *waves;	    /* rows of 1, 0, cos theta, sin theta and 2 cos theta; overwritten */
};

struct kernels {
	const char *name;

	/* Replaces a Hermitian block by its Cholesky factor L, whose diagonal is kept as
	 * reciprocals. False unless every pivot is positive and finite. */
	bool (*factor)(struct block block);
	/* block = block L^-H */
	void (*divide)(struct block block, struct block factor);
	/* result -= left right^H, taking result as zero unless `accumulate` */
	void (*subtract)(struct block result, struct block left, struct block right,
			 bool accumulate);

	/* x = L^-1 x, and x = L^-H x */
	void (*solve)(struct block factor, struct strip *x);
	void (*solve_adjoint)(struct block factor, struct strip *x);
	/* y -= block x, and y -= block^H x. Of a lower block the first uses every stored tile and
	 * the second those below the diagonal: together they apply a Hermitian one. */
	void (*apply)(struct block block, const struct strip *x, struct strip *y);
	void (*apply_adjoint)(struct block block, const struct strip *x, struct strip *y);

	void (*blend)(const struct blend *blend, struct tile *result);

	/* Each of 2 to SHARES_MAX results becomes the sum of its shares of the pairs. */
	void (*share_out)(const struct shared_pair *pairs, int pair_count,
			  struct tile *const *results, int result_count);

	/* coefficients[row * count + d] = the sum over the points of row exp(-i d theta) */
	void (*project)(const struct projection *projection, int count,
			double complex *coefficients);
};

/* The builds that this processor can run, fastest first; NULL past the last. */
const struct kernels *kernels_supported(int rank);

extern const struct kernels kernels_portable, kernels_avx2, kernels_avx512;

#endif
