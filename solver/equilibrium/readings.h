/* The ways in which a snapshot might be meant: which extremum is the axis, and which flux is the
 * boundary. Force balance then decides between them. */
#ifndef SOLVER_EQUILIBRIUM_READINGS_H
#define SOLVER_EQUILIBRIUM_READINGS_H

#include "solver/equilibrium/grid.h"

enum reading_source {
	READING_NONE,
	/* The header gives both fluxes, and its axis flux fits the map. */
	READING_HEADER,
	READING_REPEATED,
	READING_SWAPPED,
	/* Only the boundary comes from somewhere. */
	READING_BOUNDARY_ALONE,
	READING_SPAN_ALONE,
	READING_OUTLINE,
	READING_FILLER,
	READING_LIMITER,
	READING_LAST_CLOSED,
	READING_PROFILES_END,
};

struct reading {
	struct extremum axis;
	double psi_boundary; /* in the map's own sign and unit */
	enum reading_source source;
	double header_factor; /* the map's flux over the header's */
	bool by_slopes;	      /* the p' and FF' columns may overrule p and F */
};

enum { READINGS_MAX = 8 };
struct readings {
	int count;
	struct reading list[READINGS_MAX];
	bool confirmed; /* the boundary outline agrees with the first */
};

static inline bool reading_is_stated(const struct reading *reading)
{
	return reading->source >= READING_HEADER && reading->source <= READING_SWAPPED;
}

/* The median flux on the boundary outline, which ignores stray points and divertor legs; NaN if
 * there is none. */
double readings_outline_flux(const struct grid *grid);

/* Those that the header states, and the boundary outline's when that disputes them. */
struct readings readings_stated(const struct grid *grid, const struct extremum *extrema, int count);

/* Those that remain for one extremum when the header is of little use. */
struct readings readings_inferred(const struct grid *grid, struct extremum axis);

#endif
