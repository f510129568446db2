/* The work of the block kernels, in tile products of 8 x 8 x 8 complex terms. */
#ifndef SOLVER_BLOCKS_COST_H
#define SOLVER_BLOCKS_COST_H

/* Counted in the usual way, although the kernels do a quarter fewer. */
enum { PRODUCT_FLOPS = 8 * 8 * 8 * 8 };

/* Eliminating `pivot` tiles that couple to `sides` more. Dividing by a diagonal tile takes about
 * as long as one product, and factoring it three. */
static inline double cost_of_step(double pivot, double sides)
{
	double factor = pivot * (pivot * pivot - 1) / 6 + pivot * (pivot - 1) / 2 + 3 * pivot;
	return factor + sides * pivot * (pivot + 1) / 2 + pivot * sides * (sides + 1) / 2;
}

#endif
