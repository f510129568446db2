/* One rank's part of the pencil. Neighbours both keep the node between them, with equal values; in
 * sums it counts as the inner one's. */
#ifndef SOLVER_BACKENDS_MPI_PORTION_H
#define SOLVER_BACKENDS_MPI_PORTION_H

#include "solver/backends/host_pencil.h"
#include "solver/backends/mpi/interface.h"
#include "solver/backends/mpi/order.h"
#include "solver/backends/mpi/parcel.h"
#include "solver/energy/energy.h"

/* The owner sets the first two members. */
struct portion {
	struct ranks *ranks;
	struct team *team;

	int active;
	const struct slice *slice;
	struct energy energy;
	struct elements elements;
	struct pencil local; /* of a struct host_pencil */
	struct interface interface;
	struct density *densities;
	enum factor_status readiness; /* of the densities */
};

/* The active ranks call each of these together, but for portion_make_densities(). */

/* Sets memory aside; false if any rank of the subtree has too little. `slice` is borrowed, and is
 * NULL if it could not be had. */
bool portion_plan(struct portion *portion, int active, const struct slice *slice,
		  struct arena *arena);

/* No rank waits for another here: a failure shows in the next factorisation. */
void portion_make_densities(struct portion *portion, const struct deadline *deadline,
			    struct arena *arena);

/* As interface_factor(). */
enum factor_status portion_factor(struct portion *portion, const struct order *order,
				  const struct deadline *deadline);

/* Carries out ORDER_SOLVE, ORDER_APPLY_A, ORDER_APPLY_B or ORDER_COMBINE. */
void portion_work_on_vectors(const struct portion *portion, const struct order *order);

/* The products are whole on rank 0. */
void portion_dot(const struct portion *portion, const struct order *order,
		 double complex *products);

/* Its slice's layout.length strips. */
struct strip *portion_vector(const struct portion *portion, enum vector which);

#endif
