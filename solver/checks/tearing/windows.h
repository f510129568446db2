/* The mesh for tearing: a solved rung's nodes, with two equal elements about each rational surface
 * that is to get a Delta'. Those two are the surface's window, and have the same harmonics. The
 * mesh ends on a node of the rung soon after the last window; the rung's own elements go on from
 * there.
 */
#ifndef SOLVER_CHECKS_TEARING_WINDOWS_H
#define SOLVER_CHECKS_TEARING_WINDOWS_H

#include "solver/check_results.h"
#include "solver/mesh/mesh.h"

enum { WINDOW_ORDER = 4 };

struct windows {
	int count;			      /* at least 1 */
	int solved_nodes[MARGIN_TEARING_MAX]; /* of their surfaces, rising */

	struct mesh mesh;
	int nodes[MARGIN_TEARING_MAX]; /* the same surfaces in it */
	int last_solved_node;	       /* where it ends */
};

/* Completes windows whose count and solved_nodes are set. The harmonics are chosen, or refused,
 * by mesh_choose_harmonics(). */
bool windows_make_mesh(struct windows *windows, const struct mesh *solved,
		       const struct resolution *resolution, const struct mesh *coarser,
		       struct arena *arena);

#endif
