/* How finely one solve is discretised. */
#ifndef SOLVER_MESH_RESOLUTION_H
#define SOLVER_MESH_RESOLUTION_H

#include "solver/options.h"

enum { RESOLUTION_NODES_ASKED = 2 };

struct resolution {
	int level; /* that it is, or was made from */
	int order;
	int elements;	/* exactly so many; if 0, `density` decides */
	double density; /* elements for each unit of the mesh's own measure of radius */
	int harmonics;	/* so many in every block; if 0, `reach` decides for each element */
	double reach;	/* scales the harmonics kept beyond 0 to n q */
	int fineness;	/* of the traced surfaces */
	double nodes_at_rho[RESOLUTION_NODES_ASKED]; /* nodes that must be there; 0 asks for none */
};

/* Each level is finer than the one before in radius and in harmonics, so that two of them measure
 * the error of both. A solve starts at RESOLUTION_USUAL; the level below is for short deadlines. */
enum { RESOLUTION_USUAL = 1, RESOLUTION_LEVELS = 6 };

struct resolution resolution_of_level(int level);

/* Whether the options fix any part of the resolution, and the level's with those parts put in. */
bool resolution_is_given(const struct margin_options *options);
struct resolution resolution_as_given(const struct margin_options *options, int level);

#endif
