#include "solver/backends/backend.h"

#include "solver/backends/cuda/cuda.h"
#include "solver/backends/mpi/roles.h"

#include <stdio.h>

int backend_threads(const struct margin_options *options)
{
	return options->backend == MARGIN_BACKEND_MPI ? cluster_threads(options->threads)
						      : options->threads;
}

struct backend *backend_create(const struct margin_options *options, struct team *team,
			       char why[MARGIN_DETAIL_SIZE])
{
	switch (options->backend) {
	case MARGIN_BACKEND_CUDA:
		return backend_create_cuda(options, (struct cuda_choices){0}, team, why);
	case MARGIN_BACKEND_MPI:
		return leader_create(options, team, why);
	default:
		snprintf(why, MARGIN_DETAIL_SIZE, "out of memory");
		return backend_create_cpu(team);
	}
}
