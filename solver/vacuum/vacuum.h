/* The energy of the vacuum field outside the plasma, as a form in the edge's harmonics. */
#ifndef SOLVER_VACUUM_VACUUM_H
#define SOLVER_VACUUM_VACUUM_H

#include "solver/geometry/polygon.h"
#include "solver/support/arena.h"
#include "solver/support/team.h"
#include "solver/verdict.h"

#include <complex.h>

struct vacuum_problem {
	/* The edge at equal steps of the Hamada angle, anticlockwise in the (R, Z) plane. */
	int count;
	const double *r_m, *z_m, *nu;
	int n, m_low, harmonics;
	const struct margin_wall *wall;
	struct deadline deadline;
};

/* Enough to carry an edge's shape. The points that carry the waves are placed inside. */
enum { VACUUM_EDGE_POINTS = 256 };

/* The most scratch that an edge with no wall needs, for up to 64 harmonics. */
enum { VACUUM_OPEN_BYTES_MAX = 72 << 20 };

/* Writes W_v, positive definite, both triangles, column-major, harmonics by harmonics: with no wall
 * to `open`, and with the problem's wall, if it has one, to `walled`. Scratch comes from the arena.
 * False, with the cause in the verdict, when the wall is impossible, the field cannot be resolved,
 * or scratch or time runs out. A wall that had to be moved out is noted among the verdict's
 * assumptions. */
bool vacuum_energy(const struct vacuum_problem *problem, struct team *team, struct arena scratch,
		   double complex *open, double complex *walled, struct margin_verdict *verdict);

/* The currents that each harmonic induces in a perfect wall. Their stream function is linear on
 * each panel, with one unknown at each vertex that is not redundant. */
struct vacuum_currents {
	struct polygon panels;
	int count;
	const int *vertices;  /* of each unknown, counted from 1 */
	const double *scale;  /* by vertex: the stream function for one unit of its unknown */
	const double *factor; /* C, lower, in columns of panels.count: C C^T is the inductance */

	/* C^T times the unknowns, count by 2 harmonics: the real part of each, then the imaginary.
	 */
	const double *amounts;
};

/* They live in the arena. False where vacuum_energy() would be. */
bool vacuum_wall_currents(const struct vacuum_problem *problem, struct team *team,
			  struct arena *arena, struct vacuum_currents *currents);

/* The wall as the energy sees it, for drawing. Returns the count, at most `capacity`. */
int vacuum_wall_outline(const struct vacuum_problem *problem, struct arena scratch, int capacity,
			float *r_m, float *z_m);

#endif
