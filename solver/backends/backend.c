#include "solver/backends/backend.h"

#include "solver/backends/cuda/cuda.h"

#include <stdio.h>

static struct backend *missing(const char *name, char why[MARGIN_DETAIL_SIZE])
{
	snprintf(why, MARGIN_DETAIL_SIZE, "this build has no %s back end", name);
	return NULL;
}

struct backend *backend_create(const struct margin_options *options, struct team *team,
			       char why[MARGIN_DETAIL_SIZE])
{
	switch (options->backend) {
	case MARGIN_BACKEND_CUDA:
		return backend_create_cuda(options, (struct cuda_choices){0}, team, why);
	case MARGIN_BACKEND_MPI:
		return missing("mpi", why);
	default:
		snprintf(why, MARGIN_DETAIL_SIZE, "out of memory");
		return backend_create_cpu(team);
	}
}
