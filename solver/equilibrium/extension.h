/* Flux carried smoothly outwards from the plasma, where the producer gave none or a constant. A
 * spline across such a step would ring, and make false X-points. */
#ifndef SOLVER_EQUILIBRIUM_EXTENSION_H
#define SOLVER_EQUILIBRIUM_EXTENSION_H

#include "solver/equilibrium/region.h"

/* Replaces the gaps, and the nodes outside the plasma that are beside them. *hole is a gap that
 * turns out to be well inside the plasma, or has a NaN value when there is none. False when the
 * scratch is too small. */
bool extension_fill(struct region *region, struct arena scratch, struct flux_point *hole);

#endif
