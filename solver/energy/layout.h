/* Where each unknown of a mesh sits in a vector, and where its energy is sampled. Every back end
 * builds its matrix from this. */
#ifndef SOLVER_ENERGY_LAYOUT_H
#define SOLVER_ENERGY_LAYOUT_H

#include "solver/blocks/elements.h"
#include "solver/energy/basis.h"
#include "solver/mesh/mesh.h"

enum { STENCIL = 4, STRIPS_MAX = MARGIN_HARMONICS_MAX / TILE };

/* A surface on which the energy density is worked out. There is one on each quadrature point, but a
 * fine mesh with uniform harmonics interpolates between fewer, since in (y', X) the density is
 * smooth. */
struct station {
	double rho;
	struct band band;
};

struct quadrature_point {
	double rho, nq;
	double d_psi;	      /* the element's width in psi, as seen from here */
	double weight;	      /* in B, before the factor 1 / (1 + k^2) */
	double current_slope; /* S' of current.h */
	int first_station;
	double station_weights[STENCIL];
};

/* Holds harmonic m at zero in the innermost elements. All zero: nothing. */
struct core_pin {
	int m, elements;
	bool and_below; /* those from 1 to m - 1 as well */
};

struct layout {
	struct mesh mesh;
	struct basis basis;

	/* The chain has one more element than the mesh: see edge.h. */
	struct span *nodes, *interiors;
	struct band *node_bands;
	int length; /* of a vector, in strips */

	struct quadrature_point *points; /* `order` for each element */
	int station_count, stencil;	 /* each point blends `stencil` stations */
	struct station *stations;
};

/* One node of an element: 0 is its inner end, and `order` its outer. */
struct local_node {
	struct band band;
	int offset; /* of the band's first strip in a vector */
};

/* Completes a layout whose mesh is set. False when the arena is too small. */
bool layout_make(struct layout *layout, const struct equilibrium *equilibrium, struct arena *arena);

/* The probes start out as many as the edge's harmonics. */
void layout_set_probes(struct layout *layout, int tiles);

struct local_node layout_node(const struct layout *layout, int element, int node);
double layout_node_rho(const struct layout *layout, int element, int node);

/* Calls `hold` for each unknown of the element that is held at zero: on a rational surface, under
 * the pin, or in the padding. `index` counts from the start of the node's band. */
typedef void layout_holder(void *context, int node, int index);
void layout_each_held(const struct layout *layout, struct core_pin pin, int element,
		      layout_holder *hold, void *context);
void layout_clear_held(const struct layout *layout, struct core_pin pin, int element,
		       struct strip *vector);

/* Sums a vector's nodal values with one weight for each node, over the element's band. */
void layout_gather(const struct layout *layout, const struct strip *vector, int element,
		   const double *weights, struct strip *sum);

#endif
