/* How much of a mode's destabilising energy comes from pressure, and how much from current. */
#ifndef SOLVER_ENERGY_DRIVE_H
#define SOLVER_ENERGY_DRIVE_H

#include "solver/energy/layout.h"

/* The current's part is the kink term of the surface-averaged parallel current. The pressure's is
 * the rest: curvature, and the parallel current that the pressure itself drives. */
struct drive {
	double pressure, current;
	double implied; /* what the p' and F' that the map implies would add to the energy */
};

/* NaN when scratch runs out. */
struct drive drive_measure(const struct layout *layout, const struct strip *mode, struct team *team,
			   struct arena scratch);

#endif
