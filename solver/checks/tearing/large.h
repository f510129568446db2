/* The leading term of the large solution about a rational surface, cut off at the ends of its
 * window. With t = |z|, e = 1/2 - sqrt(-D_I) and l = (t^e - 1) / e, it is
 *
 *   y = t^e - t for the resonant harmonic,     y = b l for the others.
 *
 * Its energy diverges, so every integral here is Hadamard's finite part. Each is a sum of exact
 * moments of the window's series, and none is fitted or taken by quadrature. */
#ifndef SOLVER_CHECKS_TEARING_LARGE_H
#define SOLVER_CHECKS_TEARING_LARGE_H

#include "solver/checks/tearing/series.h"

struct large {
	double root;	 /* sqrt(-D_I), from the series itself */
	double exponent; /* e */
	double bending;	 /* the energy of |y_z|^2, once the other slopes are minimised out */
	double momentum; /* resonant, over t^e / z; the others have none at that order */

	/* Its state is power t^e / z - resonant sign(z) + others l. */
	struct part_of_large {
		struct state state, terms[SERIES_TERMS];
	} power, resonant, others;
	struct block factor; /* of the matrix of y_z on the surface */
};

/* False when the surface has no large solution, as where D_I > 0, or the arena is too small. */
bool large_make(struct large *large, const struct window *window, struct arena *arena);

double large_energy(const struct large *large, const struct window *window);

/* Adds its energy with each unknown of the mesh to a vector. */
void large_add_load(const struct large *large, const struct window *window, struct strip *load);

/* The next term goes as z l. This is the energy that the elements lose for lack of it. */
double large_energy_unresolved(const struct large *large, const struct window *window);

/* How far the resonant force strays from a smooth curve across the window, as an energy. */
double large_ripple(const struct large *large, const struct window *window);

#endif
