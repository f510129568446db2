/* Whether a snapshot is near enough to force balance to be judged and, if not, what would put it
 * there. */
#ifndef SOLVER_EQUILIBRIUM_ADMISSION_H
#define SOLVER_EQUILIBRIUM_ADMISSION_H

#include "solver/equilibrium/equilibrium.h"

/* As equilibrium_build(), but also false for an equilibrium that no verdict could be trusted on. */
bool equilibrium_admit(const struct margin_snapshot *snapshot, struct arena *arena,
		       struct equilibrium *equilibrium, struct margin_verdict *verdict);

#endif
