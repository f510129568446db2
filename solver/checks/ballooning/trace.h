/* The ballooning equation's coefficients on a flux surface of an equilibrium. */
#ifndef SOLVER_CHECKS_BALLOONING_TRACE_H
#define SOLVER_CHECKS_BALLOONING_TRACE_H

#include "solver/checks/ballooning/field_line.h"
#include "solver/equilibrium/equilibrium.h"

/* The fan has LINE_POINTS rays. Moves the contour to rho, and returns q there, or NaN if the
 * surface cannot be traced. */
double field_line_trace(const struct equilibrium *equilibrium, const struct fan *fan,
			struct contour *contour, double rho, struct field_line *line);

#endif
