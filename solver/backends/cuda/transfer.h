/* What goes to the device for one matrix: the mesh, the edge's blocks, and the metric's Fourier
 * coefficients at the stations. */
#ifndef SOLVER_BACKENDS_CUDA_TRANSFER_H
#define SOLVER_BACKENDS_CUDA_TRANSFER_H

#include "solver/backends/backend.h"
#include "solver/backends/cuda/gpu.h"

/* Both return false when the device's memory or the scratch is too small. */

/* Sets the members of `energy` that the density needs, and clears the rest. */
bool transfer_stations(struct device_energy *energy, const struct layout *layout, struct gpu *gpu,
		       struct team *team, struct arena scratch);

/* Sets all others but `element_steps` and `held`. */
bool transfer_elements(struct device_energy *energy, const struct backend_problem *problem,
		       struct gpu *gpu, struct arena scratch);

#endif
