/* From the wall that the options name to the flat panels that carry its current. */
#ifndef SOLVER_VACUUM_WALL_SHAPE_H
#define SOLVER_VACUUM_WALL_SHAPE_H

#include "solver/vacuum/edge.h"

/* The problem has a wall. The panels run either way round, in the arena. False, with the cause and
 * the place in the verdict, unless the wall goes once round the plasma without touching it. */
bool wall_shape_panels(const struct vacuum_problem *problem, const struct vacuum_edge *edge,
		       struct arena *arena, struct polygon *panels, struct margin_verdict *verdict);

#endif
