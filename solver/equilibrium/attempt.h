/* One reading of a snapshot, followed through to an equilibrium and its force balance. */
#ifndef SOLVER_EQUILIBRIUM_ATTEMPT_H
#define SOLVER_EQUILIBRIUM_ATTEMPT_H

#include "solver/equilibrium/equilibrium.h"
#include "solver/equilibrium/profiles.h"

enum attempt_outcome {
	ATTEMPT_NONE,
	ATTEMPT_NO_MEMORY,
	ATTEMPT_NO_AXIS,
	ATTEMPT_HOLE,
	ATTEMPT_COARSE,
	ATTEMPT_OPEN,
	ATTEMPT_TRACED,
};

struct attempt {
	enum attempt_outcome outcome;
	struct reading reading;
	struct flux_point hole;

	/* Only when traced. */
	struct equilibrium equilibrium;
	struct profiles profiles;
	struct region region;
	struct balance_nodes nodes;
	double psi_axis, psi_boundary; /* in the map's own sign and unit */
	double moved_to_psi_n;	   /* of the boundary, to lie on the separatrix; 1 if it stayed */
	double profiles_end_psi_n; /* where they would balance the map far better; otherwise 0 */
};

/* The result lives in the arena. */
void attempt_make(const struct grid *grid, const struct reading *reading, struct arena *arena,
		  struct attempt *attempt);

/* Lists in the verdict whatever a traced attempt took otherwise than it was written. */
void attempt_explain(const struct attempt *attempt, const struct grid *grid,
		     struct margin_verdict *verdict);

#endif
