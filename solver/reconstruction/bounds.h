/* The one-sided part of the prior: what the profiles cannot do, or will not do for long. */
#ifndef SOLVER_RECONSTRUCTION_BOUNDS_H
#define SOLVER_RECONSTRUCTION_BOUNDS_H

#include "solver/reconstruction/model.h"

/* Moves the regression's amplitudes as little as their covariance allows, to where q on the axis is
 * not far below 1 and, if asked, the pressure falls all the way to its zero on the edge. The
 * covariance stays as it is. True when the pressure had to be held. */
bool bounds_enforce(const struct model *model, bool pressure_falls, struct regression *regression);

#endif
