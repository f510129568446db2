/* The radial elements for one n, and the poloidal harmonics that each carries. */
#ifndef SOLVER_MESH_MESH_H
#define SOLVER_MESH_MESH_H

#include "solver/blocks/block.h"
#include "solver/mesh/q_profile.h"
#include "solver/mesh/resolution.h"

/* Tiles of harmonics: tile t starts at m = mesh.m_low + TILE * t. */
struct band {
	int first, end;
};

static inline int band_size(struct band band)
{
	return band.end - band.first;
}

struct mesh {
	const struct surfaces *surfaces;
	int n, order;
	int count;	 /* elements */
	double *rho;	 /* count + 1 nodes, from the axis to the edge */
	int *resonant_m; /* at each node: m = n q there, or 0 */

	int m_low, harmonics;	/* over all elements; a last, partial tile is padded */
	bool uniform_harmonics; /* every element has them all */
	struct band *bands;	/* for each element */
};

/* Harmonics m_low to m_low + count - 1. */
struct harmonics {
	int m_low, count;
};

/* Those of the last element, and so of the edge and the vacuum. No element has many more. */
static inline struct harmonics mesh_edge_harmonics(const struct mesh *mesh)
{
	int dropped = TILE * mesh->bands[mesh->count - 1].first;
	return (struct harmonics){mesh->m_low + dropped, mesh->harmonics - dropped};
}

int mesh_element_at(const struct mesh *mesh, double rho);

/* The first node that is at rho or further out; never the axis. */
int mesh_node_beyond(const struct mesh *mesh, double rho);

/* Places the nodes, with one on every rational surface, so there are never fewer elements than
 * those need. The mesh lives in the arena. False when that is too small. */
bool mesh_place_nodes(struct mesh *mesh, const struct q_profile *profile, int n, double edge_rho,
		      const struct resolution *resolution, struct arena *arena);

/* Harmonics that the solver chooses go beyond those of the `coarser` mesh, if there is one, at
 * every radius. False when the arena is too small or the blocks would pass MARGIN_HARMONICS_MAX. */
bool mesh_choose_harmonics(struct mesh *mesh, const struct resolution *resolution,
			   const struct mesh *coarser, struct arena *arena);

#endif
