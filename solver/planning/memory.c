#include "solver/planning/memory.h"

#include "solver/blocks/block.h"
#include "solver/cluster.h"
#include "solver/eigen/pencil.h"
#include "solver/mesh/resolution.h"
#include "solver/support/numeric.h"

#include <stdio.h>
#include <unistd.h>

static const double MIB = 1 << 20, ENTRY_BYTES = sizeof(double complex);

struct memory_needs memory_needs_for(const struct margin_options *options)
{
	double n_max = 0, n_sum = 0;
	for (int i = 0; i < options->n_count; i++) {
		n_max = fmax(n_max, options->n[i]);
		n_sum += options->n[i];
	}
	/* Both the elements and the harmonics grow with n. A ladder that runs out stops early. */
	double kept = MIB * (96 + 6 * n_sum), work = MIB * (256 + 3 * n_max * square(n_max)),
	       certain = 0;
	if (resolution_is_given(options)) {
		double order = options->order ? options->order : 4;
		double elements = options->elements ? options->elements : 1600 / order + 40 * n_max;
		double size =
			options->harmonics ? TILE * tiles_for(options->harmonics) : 56 + 8 * n_max;
		double block = ENTRY_BYTES * size * (size + TILE);
		double vector = ENTRY_BYTES * size * elements * (order + 1);
		double factor = elements * block * (square(order - 1) / 2 + 2 * (order - 1) + 1.5);
		/* The parts between the ends carry a spike, and cyclic reduction its copies too. */
		work += factor + block * elements * (1.5 + 2 * order) + VECTOR_COUNT * vector;
		kept += options->n_count * (2 * vector + 256 * elements * order + 16 * block);
		factor *= options->preconditioner == MARGIN_PRECONDITIONER_CYCLIC ? 2 : 1;
		bool all_given = options->elements && options->order && options->harmonics;
		certain = all_given && options->backend != MARGIN_BACKEND_CUDA ? factor : 0;
		certain /= options->backend == MARGIN_BACKEND_MPI ? margin_cluster_size() : 1;
	}
	/* Beside a GPU, the host's first page faults would be a good part of a solve. */
	double staging = options->backend == MARGIN_BACKEND_CUDA ? 16 * MIB : 0;
	return (struct memory_needs){(size_t)kept, (size_t)work, (size_t)(certain + staging),
				     (size_t)staging};
}

bool memory_reserve(struct memory_needs needs, struct team *team, struct arena *kept,
		    struct arena *work, char why[MARGIN_DETAIL_SIZE])
{
	size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
	size_t allowed = installed / 4 * 3;
	if (needs.certain_bytes > allowed || !arena_create(kept, needs.kept_bytes) ||
	    !arena_create(work, needs.work_bytes < allowed ? needs.work_bytes : allowed)) {
		snprintf(why, MARGIN_DETAIL_SIZE,
			 "this resolution needs about %zu MiB, which the machine cannot give",
			 (needs.kept_bytes + needs.work_bytes) >> 20);
		return false;
	}
	arena_touch(kept, needs.certain_kept_bytes, team);
	arena_touch(work, needs.certain_bytes, team);
	return true;
}
