/* When ballooning is news, and when it is a plasma's ordinary state. */
#ifndef SOLVER_JUDGING_BALLOONING_H
#define SOLVER_JUDGING_BALLOONING_H

#include <stdbool.h>

/* Whether a surface lies between the sawtooth and the pedestal. */
bool ballooning_is_in_core(double psi_n, double q);

/* Given the width in psi_N of one unstable band of such surfaces. */
bool ballooning_core_is_unstable(double unstable_width_psi_n);

#endif
