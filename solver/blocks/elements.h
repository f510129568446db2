/* A Hermitian block-tridiagonal matrix, described as a sum of elements that are made on demand.
 * Element e joins node e to node e + 1, and may have interior unknowns of its own. */
#ifndef SOLVER_BLOCKS_ELEMENTS_H
#define SOLVER_BLOCKS_ELEMENTS_H

#include "solver/blocks/kernels.h"
#include "solver/support/team.h"

/* A run of strips in a vector. */
struct span {
	int offset, size;
};

/* One element seen from one of its ends. A name gives the rows, then the columns. */
struct element_blocks {
	struct block interior, near, far; /* Hermitian */
	struct block near_interior, far_interior, far_near;
};

struct elements {
	int count;
	const struct span *nodes;     /* count + 1 */
	const struct span *interiors; /* count */
	int length;		      /* of a vector, in strips */
	bool goes_on;		      /* the matrix has more elements, which another rank holds */

	/* Adds to blocks->near and overwrites the rest, for the matrix A - shift B. The near node
	 * is the inner one when `outward`. Called from several threads at once. */
	void (*fill)(const void *source, int element, double shift, bool outward,
		     const struct element_blocks *blocks);
	/* y = B x */
	void (*weigh)(const void *source, const struct strip *x, struct strip *y);
	const void *source;
};

/* The bytes of scratch that elements_multiply() needs for each member of the team. */
size_t elements_scratch_bytes(const struct elements *elements);

/* One element by itself, seen from its inner end, in that much scratch. */
struct element_blocks elements_make(const struct elements *elements, int e, double shift,
				    struct arena *scratch);

/* y = (A - shift B) x. Red elements go first and then black ones: those of one colour share no
 * node, so they need no locks. */
void elements_multiply(const struct elements *elements, double shift, const struct kernels *kernels,
		       struct team *team, char *scratch, const struct strip *x, struct strip *y);

#endif
