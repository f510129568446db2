/* r^H A^-1 r for each window's load r, as the squared length of L^-1 r. The nodes are removed from
 * the edge inwards and the loads go with them, each from its own window on, so L is never stored.
 */
#ifndef SOLVER_CHECKS_TEARING_SWEEP_H
#define SOLVER_CHECKS_TEARING_SWEEP_H

#include "solver/checks/tearing/pieces.h"

size_t sweep_scratch_bytes(const struct pieces *pieces, int window_count);

/* Writes one energy for each window, or NaN unless it returns FACTOR_DONE. Changes no piece. */
enum factor_status sweep_release(const struct pieces *pieces, enum core core, int window_count,
				 const struct deadline *deadline, struct arena scratch,
				 double *released);

#endif
