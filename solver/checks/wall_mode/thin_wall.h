/* The vacuum's energy inside a thin resistive wall, for a mode that grows at the rate gamma:
 *
 *   W_v = W_v(open) + the sum over the wall's decay modes of g^H g gamma / (gamma + their rate). */
#ifndef SOLVER_CHECKS_WALL_MODE_THIN_WALL_H
#define SOLVER_CHECKS_WALL_MODE_THIN_WALL_H

#include "solver/energy/edge.h"
#include "solver/vacuum/vacuum.h"

struct thin_wall {
	int count, harmonics;
	double *rate_per_s;	  /* rising */
	double complex *coupling; /* g, count by harmonics, column-major */
};

/* The wall lives in the arena. False when that is too small or the field cannot be resolved. */
bool thin_wall_make(struct thin_wall *wall, const struct vacuum_problem *problem,
		    double resistance_ohm, struct team *team, struct arena *arena);

/* `open` has the problem's harmonics. The caller checks arena->exhausted. */
struct edge_form thin_wall_energy(const struct thin_wall *wall, struct edge_form open,
				  double gamma_per_s, struct arena *arena);

#endif
