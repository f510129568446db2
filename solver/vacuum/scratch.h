/* What every step of the vacuum says when its arena is full. */
#ifndef SOLVER_VACUUM_SCRATCH_H
#define SOLVER_VACUUM_SCRATCH_H

#include "solver/verdict.h"

static inline bool scratch_refuse(struct margin_verdict *verdict)
{
	margin_verdict_refuse(verdict, MARGIN_REASON_UNRESOLVED,
			      "the vacuum field needs more memory than the solver has reserved");
	return false;
}

#endif
