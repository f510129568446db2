/* A snapshot after its checks: psi per radian, rising from the axis, and F positive. */
#ifndef SOLVER_EQUILIBRIUM_EQUILIBRIUM_H
#define SOLVER_EQUILIBRIUM_EQUILIBRIUM_H

#include "solver/equilibrium/contour.h"
#include "solver/equilibrium/implied.h"
#include "solver/support/arena.h"
#include "solver/support/team.h"
#include "solver/verdict.h"

struct equilibrium {
	double axis_r_m, axis_z_m;
	double psi_span; /* Wb/rad from the axis to the boundary; positive */
	bool diverted;
	double saddle_psi_n; /* of the nearest X-point; INFINITY when none is near */

	double edge_current_ratio; /* the map's current density near its edge, over the mean inside
				    */

	struct flux_map psi_n;
	struct profile f_tm, mu0_p;
	struct pilot pilot;
	struct implied implied;
};

/* Settles signs and units by physics, and fills verdict->equilibrium. The result lives in the
 * arena. False, with the cause in the verdict, when the snapshot cannot be used. */
bool equilibrium_build(const struct margin_snapshot *snapshot, struct arena *arena,
		       struct equilibrium *equilibrium, struct margin_verdict *verdict);

/* Borrows FAN_ARRAYS * count numbers. */
static inline struct fan equilibrium_fan(const struct equilibrium *equilibrium, int count,
					 double *memory)
{
	struct flux_point axis = {equilibrium->axis_r_m, equilibrium->axis_z_m, 0};
	return fan_spread(&equilibrium->psi_n, axis, &equilibrium->pilot, count, memory);
}

static inline bool equilibrium_refuse_memory(struct margin_verdict *verdict)
{
	return margin_verdict_refuse(verdict, MARGIN_REASON_UNRESOLVED,
				     "the solver's memory is too small for this equilibrium");
}

#endif
