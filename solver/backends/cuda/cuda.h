/* The CUDA back end. It gives each matrix to the GPU or the CPU, whichever is faster, and keeps to
 * the CPU once the GPU has failed. */
#ifndef SOLVER_BACKENDS_CUDA_CUDA_H
#define SOLVER_BACKENDS_CUDA_CUDA_H

#include "solver/backends/backend.h"

/* All zero: what --backend cuda uses. */
struct cuda_choices {
	const char *module_path; /* NULL: the one that came with this code */
	bool device_only;	 /* even where the CPU is faster */
};

/* As backend_create(). */
struct backend *backend_create_cuda(const struct margin_options *options,
				    struct cuda_choices choices, struct team *team,
				    char why[MARGIN_DETAIL_SIZE]);

#endif
