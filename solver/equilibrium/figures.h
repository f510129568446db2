/* The figures by which physicists know an equilibrium. */
#ifndef SOLVER_EQUILIBRIUM_FIGURES_H
#define SOLVER_EQUILIBRIUM_FIGURES_H

#include "solver/equilibrium/equilibrium.h"

/* Fills in q, beta, li, the size of the current, the axis, and the equilibrium's own
 * edge_current_ratio. False when some surface cannot be traced. */
bool figures_measure(struct equilibrium *equilibrium, struct margin_equilibrium *figures);

#endif
