/* What can be said against a snapshot before its flux map is interpreted. */
#ifndef SOLVER_EQUILIBRIUM_CHECKS_H
#define SOLVER_EQUILIBRIUM_CHECKS_H

#include "solver/verdict.h"

/* False, with the cause in the verdict, for bad sizes, numbers that are not finite where they are
 * needed, and a field that reverses. */
bool checks_pass(const struct margin_snapshot *snapshot, struct margin_verdict *verdict);

/* Whether F and the pressure are both constant. */
bool checks_profiles_are_flat(const struct margin_snapshot *snapshot);

/* The largest value less the smallest; 0 for an array that is absent or not finite. */
double column_range(const double *values, int count);

#endif
