/* A snapshot, or one rank's slice of a problem, as a single run of bytes. Structures travel as they
 * are, so all ranks must run the same build. */
#ifndef SOLVER_BACKENDS_MPI_SERIALISE_H
#define SOLVER_BACKENDS_MPI_SERIALISE_H

#include "solver/backends/backend.h"
#include "solver/backends/mpi/ranks.h"

/* A run of elements as a problem of its own, with everything counted from its first node. */
struct rank_slice {
	int first_element;
	bool outermost; /* it ends with the edge's element */
	bool cyclic;	/* each element is a part of its own */
	struct surfaces_request tracing;
	struct layout layout; /* mesh.surfaces is for the receiver to set */
	struct edge edge;     /* only the blocks, and only if outermost */
};

/* The contents come first, and their arrays after them. */
struct serialised {
	void *contents; /* NULL when the arena was too small */
	size_t bytes;
};

struct serialised serialise_snapshot(const struct margin_snapshot *snapshot, struct arena *arena);

/* Elements first to end - 1 of the chain. The slice can be used where it lies. */
struct serialised serialise_slice(const struct backend_problem *problem, int first, int end,
				  bool cyclic, struct arena *arena);

void serialised_send(struct ranks *ranks, int to, struct serialised packed);
void serialised_tell_children(struct ranks *ranks, struct serialised packed);
struct serialised serialised_receive(struct ranks *ranks, int from, struct arena *arena);

/* These point the contents of a message that has arrived at its arrays, and return them. */
struct margin_snapshot *deserialise_snapshot(struct serialised packed);
struct rank_slice *deserialise_slice(struct serialised packed);

#endif
