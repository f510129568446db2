/* The part of a snapshot's grid that one reading makes the plasma, cut out as a flux map. */
#ifndef SOLVER_EQUILIBRIUM_REGION_H
#define SOLVER_EQUILIBRIUM_REGION_H

#include "solver/equilibrium/flux_map.h"
#include "solver/equilibrium/readings.h"

struct region {
	struct flux_map map; /* nodes only: 0 on the extremum, 1 on the boundary, NaN in a gap */
	bool *inside;	     /* for each node */
	bool extended;	     /* nodes outside the plasma may be invented */
};

/* Takes a box with room for an X-point around the plasma, and skips nodes of a grid that is finer
 * than stability needs. The result lives in the arena. False when that is full. */
bool region_cut(const struct grid *grid, const struct reading *reading, struct arena *arena,
		struct region *region);

#endif
