/* Divides a wall into panels: short ones near the plasma and at corners, long ones elsewhere,
 * however many points describe it. */
#ifndef SOLVER_VACUUM_WALL_MESH_H
#define SOLVER_VACUUM_WALL_MESH_H

#include "solver/geometry/polygon.h"
#include "solver/verdict.h"

enum { WALL_PANELS_MAX = 1024 };

struct wall_scales {
	double least_gap;  /* a closer wall is divided as if it were this far */
	double wavelength; /* the shortest on the edge */
};

/* False, with the cause in the verdict, when no WALL_PANELS_MAX panels can follow the wall. */
bool wall_mesh(const struct polygon *wall, const struct polygon *edge, struct wall_scales scales,
	       struct arena *arena, struct polygon *panels, struct margin_verdict *verdict);

#endif
