/* A pencil in main memory, worked on by a team of threads. */
#ifndef SOLVER_BACKENDS_HOST_PENCIL_H
#define SOLVER_BACKENDS_HOST_PENCIL_H

#include "solver/eigen/pencil.h"

/* The first node must be empty. The pencil lives in the arena and borrows the elements. False when
 * the arena is too small. */
bool host_pencil_make(const struct elements *elements, int parts, const struct kernels *kernels,
		      struct team *team, struct arena *arena, struct pencil *pencil);

#endif
