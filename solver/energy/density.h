/* The energy density at each station with b minimised out: a Hermitian form in (y', X). */
#ifndef SOLVER_ENERGY_DENSITY_H
#define SOLVER_ENERGY_DENSITY_H

#include "solver/blocks/chain.h"
#include "solver/energy/layout.h"

/* Rows, then columns. */
enum { DENSITY_SLOPE_SLOPE, DENSITY_X_SLOPE, DENSITY_SLOPE_X, DENSITY_X_X, DENSITY_PARTS };

/* The lower tiles of each part; the upper ones are the adjoints of those. */
struct density {
	struct block parts[DENSITY_PARTS];
};

/* Fills densities[s] for `count` stations from `first` on, with storage from the arena. Fails when
 * that is too small or a surface is broken; never FACTOR_INDEFINITE. */
enum factor_status density_make(const struct layout *layout, int first, int count,
				const struct kernels *kernels, struct team *team,
				const struct deadline *deadline, struct arena *arena,
				struct density *densities);

#endif
