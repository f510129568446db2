/* Margins at the least cost, to see how they move with an equilibrium. A sketch has no mode and no
 * error, so it proves nothing. */
#ifndef SOLVER_DRIVER_SKETCH_H
#define SOLVER_DRIVER_SKETCH_H

#include "solver/margin.h"
#include "solver/support/clock.h"

/* Writes the deciding margin of each n of the last solve, whose picture it leaves intact. A margin
 * is NaN as in a verdict. False when the snapshot is refused or the deadline passes. */
bool solver_sketch(struct margin_solver *solver, const struct margin_snapshot *snapshot,
		   struct deadline deadline, double margins[MARGIN_MODES_MAX]);

#endif
