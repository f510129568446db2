/* F, the pressure and the unit of flux, read in the way that balances the forces in the map. */
#ifndef SOLVER_EQUILIBRIUM_PROFILES_H
#define SOLVER_EQUILIBRIUM_PROFILES_H

#include "solver/equilibrium/balance.h"

struct profiles {
	struct profile f_tm, mu0_p;
	double error;		   /* of force balance */
	bool total_flux;	   /* the map is in Wb, not Wb/rad */
	const char *pressure_unit; /* NULL for Pa */
	bool reversed;		   /* stored from the boundary to the axis */
	bool from_slopes;	   /* integrated from the p' and FF' columns */
};

/* map_span is the map's flux from the axis to the boundary, as written. `by_slopes` is as in struct
 * reading. The result lives in the arena. False when that is full. */
bool profiles_choose(const struct margin_snapshot *snapshot, const struct balance_nodes *nodes,
		     double map_span, bool by_slopes, struct arena *arena,
		     struct profiles *profiles);

/* The psi_N at which the profiles would have to end to balance the map far better than they do, or
 * than any rescaling of them would. 1 if there is none. */
double profiles_better_end(const struct profiles *profiles, const struct balance_nodes *nodes,
			   double psi_span);

/* The factor that best turns the snapshot's p' column, or else its FF' column, into the slope of
 * its own table against psi_N. NaN when either is absent or empty. */
double profiles_column_factor(const struct margin_snapshot *snapshot, bool pressure);

#endif
