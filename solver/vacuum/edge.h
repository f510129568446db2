/* The plasma's edge as a smooth curve, and the choice of the points that the integrals use. */
#ifndef SOLVER_VACUUM_EDGE_H
#define SOLVER_VACUUM_EDGE_H

#include "solver/geometry/polygon.h"
#include "solver/vacuum/vacuum.h"

enum { EDGE_POINTS_MAX = 2048 };

/* Derivatives are per step from point to point. r, z, dr and dz go round twice, so that any point
 * can be paired with one further on. */
struct vacuum_edge {
	int count;
	double *r, *z, *dr, *dz;
	double *arc, *turn; /* of the tangent, in radians; positive where the edge is convex */
	double *theta, *d_theta, *nu, *d_nu;
};

/* The problem's own points. False when the arena is full. */
bool edge_from_problem(const struct vacuum_problem *problem, struct arena *arena,
		       struct vacuum_edge *edge);

/* Points spaced to follow the harmonics, the Green's function, the curvature and the distance to
 * the wall, which may be empty; then `refinement` times as many. False, with the cause in the
 * verdict, when they are too many. */
bool edge_resample(const struct vacuum_problem *problem, const struct vacuum_edge *given,
		   const struct polygon *wall, double refinement, struct arena *arena,
		   struct vacuum_edge *edge, struct margin_verdict *verdict);

static inline struct polygon edge_polygon(const struct vacuum_edge *edge)
{
	return (struct polygon){edge->count, edge->r, edge->z};
}

#endif
