/* A pencil in main memory, worked on by a team of threads. */
#ifndef SOLVER_BACKENDS_HOST_PENCIL_H
#define SOLVER_BACKENDS_HOST_PENCIL_H

#include "solver/backends/host_vectors.h"

struct host_pencil {
	struct chain chain;
	struct host_vectors vectors;
	double shift;
	char *scratch;

	/* The last pivot as L D L^H, while that stands in for Cholesky's factor. One more column
	 * holds the vector that is being solved for. */
	bool is_indefinite;
	double complex *last_factors;
	int *last_swaps;
};

/* Completes a factorisation that has only the chain's last node left. */
enum factor_status host_pencil_factor_last(const struct chain *chain,
					   const struct factoring_request *request);

/* Its `factor` and `solve` need the first node to be empty. The pencil lives in the arena and
 * borrows the elements. False when the arena is too small. */
bool host_pencil_make(const struct elements *elements, int parts, const struct kernels *kernels,
		      struct team *team, struct arena *arena, struct pencil *pencil);

#endif
