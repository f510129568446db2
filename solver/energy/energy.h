/* The MARG2D pencil as a chain of elements, made on demand from the stations' densities. */
#ifndef SOLVER_ENERGY_ENERGY_H
#define SOLVER_ENERGY_ENERGY_H

#include "solver/energy/density.h"
#include "solver/energy/edge.h"

/* Borrows everything. An unknown that is held at zero has a unit diagonal in A and none in B. */
struct energy {
	const struct layout *layout;
	const struct edge *edge;
	const struct density *densities;
	const struct kernels *kernels;
	struct core_pin pin;
};

struct elements energy_elements(const struct energy *energy);

/* Its `fill`, with a struct energy as the source. */
void energy_fill(const void *source, int element, double shift, bool outward,
		 const struct element_blocks *blocks);

/* Its `weigh`, and one element's share of that: y += B x. */
void energy_weigh(const void *source, const struct strip *x, struct strip *y);
void energy_weigh_element(const struct energy *energy, int element, const struct strip *x,
			  struct strip *y);

#endif
