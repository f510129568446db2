/* A fixed-boundary solution in the form that snapshots have. */
#ifndef SOLVER_LIMIT_FIXED_SAMPLE_H
#define SOLVER_LIMIT_FIXED_SAMPLE_H

#include "solver/equilibrium/flux_map.h"
#include "solver/limit/fixed_boundary.h"
#include "solver/snapshot.h"

/* Writes psi_N to the map's nodes, continued smoothly past the boundary. False when the scratch is
 * too small. */
bool fixed_sample_flux(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
		       const struct flux_map *map, struct arena scratch);

/* Writes F at equal steps of psi, and returns the plasma current in amperes. */
double fixed_sample_field(const struct fixed_mesh *mesh, const struct fixed_solution *solution,
			  double f_tm[FIXED_PROFILE_POINTS]);

/* Turns the map's nodes from psi_N into psi, and wraps them in a snapshot that lacks its profiles.
 */
struct margin_snapshot fixed_sample_snapshot(const struct flux_map *map, double psi_span);

#endif
