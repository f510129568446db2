/* The eigensolver's vectors in main memory. */
#ifndef SOLVER_BACKENDS_HOST_VECTORS_H
#define SOLVER_BACKENDS_HOST_VECTORS_H

#include "solver/eigen/pencil.h"

struct host_vectors {
	struct strip *at[VECTOR_COUNT];
	int length; /* the strips that sums and products cover */
	struct team *team;
};

/* Each vector gets room for `capacity` strips. The caller checks arena->exhausted. */
struct host_vectors host_vectors_take(struct arena *arena, int length, int capacity,
				      struct team *team);

void host_vectors_combine(const struct host_vectors *vectors, int count,
			  const struct vector_sum *sums);
void host_vectors_dot(const struct host_vectors *vectors, int count,
		      const struct vector_pair *pairs, double complex *products);

#endif
