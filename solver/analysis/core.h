/* The two core modes that are told apart from the rest: the sawtooth, and the mode of a flat q. */
#ifndef SOLVER_ANALYSIS_CORE_H
#define SOLVER_ANALYSIS_CORE_H

#include "solver/analysis/mode_shape.h"

/* Holds m = n inside the outermost q = 1 surface; nothing if there is none. */
struct core_pin core_sawtooth_pin(const struct mesh *mesh);

/* Near the axis, where q lies flat beside a rational, 1 / k^2 magnifies the equilibrium's own
 * error until it decides the mode. Returns the outer rho of such a zone around the peak, or 0. */
double core_flat_zone(const struct q_profile *profile, int n, struct mode_peak peak);

/* Holds harmonic m out to rho at least. */
struct core_pin core_pin_within(const struct mesh *mesh, int m, double rho);

#endif
