/* A snapshot's flux map as it came: in its own sign and unit, and perhaps with gaps outside. */
#ifndef SOLVER_EQUILIBRIUM_GRID_H
#define SOLVER_EQUILIBRIUM_GRID_H

#include "solver/snapshot.h"
#include "solver/support/numeric.h"

#include <stdbool.h>

struct grid {
	const struct margin_snapshot *snapshot; /* borrowed; has passed its checks */
	double r_step_m, z_step_m;
	bool has_gaps;
	double filler; /* what stands in the gaps: NaN or a constant */
};

/* A node that is above or below all its neighbours: the magnetic axis, or a coil. */
struct extremum {
	int i, j;
	double psi;
	int rise; /* 1 when psi rises from here, -1 when it falls */
};
enum { EXTREMA_MAX = 32 };

struct grid grid_view(const struct margin_snapshot *snapshot);

bool grid_is_gap(const struct grid *grid, int i, int j);

/* NaN in a gap or off the grid. */
static inline double grid_node(const struct grid *grid, int i, int j)
{
	const struct margin_snapshot *s = grid->snapshot;
	if (i < 0 || i >= s->r_count || j < 0 || j >= s->z_count ||
	    (grid->has_gaps && grid_is_gap(grid, i, j))) {
		return NAN;
	}
	return s->psi[i + s->r_count * j];
}

/* Bilinear; NaN beside a gap or off the grid. */
double grid_value(const struct grid *grid, double r_m, double z_m);

/* The extrema nearest to where the snapshot suggests that the plasma is, nearest first. */
int grid_extrema(const struct grid *grid, struct extremum found[EXTREMA_MAX]);

/* Roughly, the flux on the last surface around the extremum that closes within the grid and within
 * the outline, which may be empty. */
double grid_last_closed(const struct grid *grid, struct extremum from,
			struct margin_outline within);

#endif
