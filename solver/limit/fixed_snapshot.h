/* A fixed-boundary solution as a snapshot. */
#ifndef SOLVER_LIMIT_FIXED_SNAPSHOT_H
#define SOLVER_LIMIT_FIXED_SNAPSHOT_H

#include "solver/limit/fixed_boundary.h"
#include "solver/snapshot.h"

/* Samples the flux on points x points around the plasma, continued smoothly past the boundary. The
 * snapshot's arrays are taken from the arena; false when they do not fit. */
bool fixed_snapshot_draw(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
			 int points, struct arena *arena, struct margin_snapshot *snapshot);

#endif
