/* Ties a scan to the snapshot that it starts from. Solving a measured equilibrium again moves its
 * margin by up to 0.06, as its grid does not resolve the edge. So only the change between two
 * solutions is taken, and added to the snapshot: the scan passes through the snapshot itself, and
 * keeps its X-point. */
#ifndef SOLVER_LIMIT_ANCHOR_H
#define SOLVER_LIMIT_ANCHOR_H

#include "solver/equilibrium/equilibrium.h"
#include "solver/limit/fixed_boundary.h"

/* The snapshot's surface that bounds the solutions. It stands clear of a separatrix. */
#define ANCHOR_EDGE_PSI_N 0.995

struct anchor {
	const struct equilibrium *equilibrium;
	const struct fixed_mesh *mesh;
	struct flux_map map; /* its nodes are those of the latest snapshot drawn */
	double *missing;     /* the snapshot's psi_N less the first solution's */
	double first_f_tm[FIXED_PROFILE_POINTS];
	double f_tm[MARGIN_GRID_MAX], pressure_pa[MARGIN_GRID_MAX];
};

/* Borrows the equilibrium and the mesh. `first` is the solution at the snapshot's own pressure.
 * False when the arena is full. */
bool anchor_set(struct anchor *anchor, const struct equilibrium *equilibrium,
		const struct fixed_mesh *mesh, const struct fixed_solution *first,
		struct arena *arena);

/* The snapshot points into the anchor, until the next call. */
bool anchor_draw(struct anchor *anchor, const struct fixed_solution *solution, struct arena scratch,
		 struct margin_snapshot *snapshot);

#endif
