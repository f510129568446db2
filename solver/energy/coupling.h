/* The energy density on one surface as a Hermitian form in three sets of harmonics: the poloidal
 * field b, the slope y' and the displacement X. Each block of it is a banded convolution. */
#ifndef SOLVER_ENERGY_COUPLING_H
#define SOLVER_ENERGY_COUPLING_H

#include "solver/energy/formulas.h"
#include "solver/energy/layout.h"

struct coupling {
	int n, first_m, size; /* size counts tiles */
	int band;	      /* as in struct block */
	struct surface_profiles profiles;

	/* The metric's coefficient for m - l = d, at index MARGIN_HARMONICS_MAX + d. */
	double re[METRIC_TERMS][2 * MARGIN_HARMONICS_MAX],
		im[METRIC_TERMS][2 * MARGIN_HARMONICS_MAX];
};

void coupling_prepare(struct coupling *coupling, const struct mesh *mesh, struct station station);

/* Writes the tiles that the block stores. */
void coupling_fill(const struct coupling *coupling, enum coupling_block which, struct block block);

/* Room for the blocks that involve b, and for one more. */
size_t coupling_scratch_bytes(int size);

/* The blocks that involve b, with b's own factored. */
struct poloidal_field {
	struct block factor, slope, x;
};

/* False when the metric is not positive, which only a broken surface can cause. */
bool coupling_factor_b(const struct coupling *coupling, const struct kernels *kernels,
		       struct arena *scratch, struct poloidal_field *field);

#endif
