/* One rank's part of the pencil. Neighbours both keep the node between them, with equal values; in
 * sums it counts as the inner one's. */
#ifndef SOLVER_BACKENDS_MPI_LOCAL_PENCIL_H
#define SOLVER_BACKENDS_MPI_LOCAL_PENCIL_H

#include "solver/backends/host_pencil.h"
#include "solver/backends/mpi/interface.h"
#include "solver/backends/mpi/order.h"
#include "solver/backends/mpi/serialise.h"
#include "solver/energy/energy.h"

/* The owner sets the first two members. */
struct local_pencil {
	struct ranks *ranks;
	struct team *team;

	int active;
	const struct rank_slice *slice;
	struct energy energy;
	struct elements elements;
	struct pencil local; /* of a struct host_pencil */
	struct interface interface;
	struct density *densities;
	enum factor_status readiness; /* of the densities */
};

/* The active ranks call each of these together, but for local_pencil_make_densities(). */

/* Sets memory aside; false if any rank of the subtree has too little. `slice` is borrowed, and is
 * NULL if it could not be had. */
bool local_pencil_plan(struct local_pencil *local, int active, const struct rank_slice *slice,
		       struct arena *arena);

/* No rank waits for another here: a failure shows in the next factorisation. */
void local_pencil_make_densities(struct local_pencil *local, const struct deadline *deadline,
				 struct arena *arena);

/* As interface_factor(). */
enum factor_status local_pencil_factor(struct local_pencil *local, const struct order *order,
				       const struct deadline *deadline);

/* Carries out ORDER_SOLVE, ORDER_APPLY_A, ORDER_APPLY_B or ORDER_COMBINE. */
void local_pencil_work_on_vectors(const struct local_pencil *local, const struct order *order);

/* The products are whole on rank 0. */
void local_pencil_dot(const struct local_pencil *local, const struct order *order,
		      double complex *products);

/* Its slice's layout.length strips. */
struct strip *local_pencil_vector(const struct local_pencil *local, enum vector which);

#endif
