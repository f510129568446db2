/* The chain's last element: the vacuum's energy, and a gauge for the margin.
 *
 * The margin is read from the Schur complement on the edge, but a sweep that comes inwards removes
 * the edge first. So one more node of "probes" a is tied to the edge by a stiff spring,
 * c |V^H y - a|^2, where V V^H is W_v or its part along a few displacements. A free spring changes
 * neither the spectrum nor the inertia. Its end is eliminated last, and the eigenvalues of that
 * pivot are the margins. */
#ifndef SOLVER_ENERGY_EDGE_H
#define SOLVER_ENERGY_EDGE_H

#include "solver/blocks/elements.h"
#include "solver/mesh/mesh.h"

/* W_v for m = m_low onwards; dense and column-major. */
struct edge_form {
	int m_low, size;
	double complex *entries;
};

struct edge {
	struct edge_form vacuum;
	int probe_count;
	double complex *probes; /* V: vacuum.size by probe_count */
	struct block edge_edge, probe_edge, edge_probe, probe_probe;
};

/* Parts of a wider form: the harmonics m_low onwards, and those of a mesh's edge. The caller checks
 * arena->exhausted. */
struct edge_form edge_form_part(struct edge_form whole, int m_low, int size, struct arena *arena);
struct edge_form edge_form_for(struct edge_form whole, const struct mesh *mesh,
			       struct arena *arena);

/* With `displacements` NULL the probes span the edge and the margin is exact. Otherwise they span
 * those TILE columns, and the margin is an upper bound whose error is of second order in theirs. */
bool edge_make(struct edge *edge, const struct mesh *mesh, struct edge_form vacuum,
	       const double complex *displacements, struct arena *arena);

/* Adds stiffness |y_m|^2 to the plasma's energy on the edge. */
void edge_stiffen(struct edge *edge, int m, double stiffness);

/* y^H W_v y, for a displacement in the edge's harmonics. */
double edge_vacuum_energy(const struct edge *edge, const double complex *y);

void edge_fill(const struct edge *edge, bool outward, const struct element_blocks *blocks);

/* These read the last pivot of a factorisation at shift 0, and give NaN or false on failure. All
 * but the first need probes that span the edge. */
double edge_margin(const struct edge *edge, const double complex *pivot, struct arena scratch);

/* The margin if the vacuum's energy were `other`, which has the same harmonics. */
double edge_margin_with(const struct edge *edge, const double complex *pivot,
			struct edge_form other, struct arena scratch);

/* The margin of the second weakest displacement. */
double edge_next_margin(const struct edge *edge, const double complex *pivot, struct arena scratch);

/* The margin with stiffness |y_m|^2 taken from the plasma's energy. */
double edge_margin_less(const struct edge *edge, const double complex *pivot, int m,
			double stiffness, struct arena scratch);

/* The TILE displacements with the least margins, in the harmonics m_low to m_low + size - 1. */
bool edge_weakest(const struct edge *edge, const double complex *pivot, int m_low, int size,
		  double complex *displacements, struct arena scratch);

#endif
