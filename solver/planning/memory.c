#include "solver/planning/memory.h"

#include "solver/blocks/block.h"
#include "solver/cluster.h"
#include "solver/eigen/pencil.h"
#include "solver/mesh/resolution.h"
#include "solver/support/numeric.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static const double MIB = 1 << 20, ENTRY_BYTES = sizeof(double complex);

/* Address space, in MiB, for the resolutions that the solver chooses. Only what a solve touches
 * becomes memory, and a ladder that runs out stops early. The elements grow with n and the blocks
 * with its square; the factors leave room for the top rung of an ordinary plasma. */
static const double KEPT_LEAST = 96, KEPT_PER_N = 6;
static const double WORK_LEAST = 256, WORK_PER_N_CUBED = 3;

/* Beside a GPU, the host's first page faults would be a good part of a solve. */
static const double GPU_STAGING = 16;

/* A given resolution's densities and vectors lie among its factor: about this share more, and no
 * more than these MiB that are sure to be used. A virtual machine takes 2 ms to fault in each. */
static const double BESIDE_FACTOR_SHARE = 0.2, BESIDE_FACTOR_MOST = 80;

/* A process may have several solvers, and OpenBLAS maps its own buffers later. */
static const double SHARE_OF_ADDRESS_LIMIT = 0.125, SHARE_OF_MEMORY = 0.75;

/* The largest mesh that the options may lead to: what they leave open is as on the top rung. */
struct largest_mesh {
	double order, elements, harmonics;
};

static struct largest_mesh largest_mesh_for(const struct margin_options *options, double n_max)
{
	enum {
		ORDER = 4,
		UNKNOWNS = 1600,
		ELEMENTS_PER_N = 40,
		HARMONICS = 56,
		HARMONICS_PER_N = 8
	};
	double order = options->order ? options->order : ORDER;
	return (struct largest_mesh){
		.order = order,
		.elements = options->elements ? options->elements
					      : UNKNOWNS / order + ELEMENTS_PER_N * n_max,
		.harmonics = options->harmonics ? TILE * tiles_for(options->harmonics)
						: HARMONICS + HARMONICS_PER_N * n_max,
	};
}

static void add_given_resolution(const struct margin_options *options, double n_max,
				 struct memory_needs *needs)
{
	enum { MODES_KEPT = 2, EDGE_BLOCKS_KEPT = 16, BYTES_PER_POINT = 256 };
	struct largest_mesh mesh = largest_mesh_for(options, n_max);
	double block = ENTRY_BYTES * mesh.harmonics * (mesh.harmonics + TILE);
	double vector = ENTRY_BYTES * mesh.harmonics * mesh.elements * (mesh.order + 1);

	/* An element's blocks: the interior's triangle, its two sides, a node's pivot and side. */
	double interior = mesh.order - 1;
	double factor = mesh.elements * block * (square(interior) / 2 + 2 * interior + 1.5);
	double densities = mesh.elements * block * 2 * mesh.order;
	double spikes = mesh.elements * block * 1.5; /* of the parts between the ends */
	needs->given_bytes = (size_t)(factor + densities + spikes + VECTOR_COUNT * vector);
	needs->work_bytes += needs->given_bytes;
	double kept = MODES_KEPT * vector + EDGE_BLOCKS_KEPT * block +
		      BYTES_PER_POINT * mesh.elements * mesh.order;
	needs->kept_bytes += (size_t)(options->n_count * kept);

	bool all_given = options->elements && options->order && options->harmonics;
	if (all_given && options->backend != MARGIN_BACKEND_CUDA) {
		int copies = options->preconditioner == MARGIN_PRECONDITIONER_CYCLIC ? 2 : 1;
		int ranks = options->backend == MARGIN_BACKEND_MPI ? margin_cluster_size() : 1;
		needs->certain_bytes += (size_t)(copies * factor / ranks);
	}
}

struct memory_needs memory_needs_for(const struct margin_options *options)
{
	double n_max = 0, n_sum = 0;
	for (int i = 0; i < options->n_count; i++) {
		n_max = fmax(n_max, options->n[i]);
		n_sum += options->n[i];
	}
	size_t staging = options->backend == MARGIN_BACKEND_CUDA ? (size_t)(GPU_STAGING * MIB) : 0;
	struct memory_needs needs = {
		.kept_bytes = (size_t)(MIB * (KEPT_LEAST + KEPT_PER_N * n_sum)),
		.work_bytes = (size_t)(MIB * (WORK_LEAST + WORK_PER_N_CUBED * pow(n_max, 3))),
		.certain_bytes = staging,
		.certain_kept_bytes = staging,
	};
	if (resolution_is_given(options)) {
		add_given_resolution(options, n_max, &needs);
	}
	return needs;
}

/* Under `ulimit -v` or `-d` the work takes only a share, unless the options call for more. */
static double work_within_limits(struct memory_needs needs)
{
	struct rlimit space, data;
	getrlimit(RLIMIT_AS, &space);
	getrlimit(RLIMIT_DATA, &data);
	double limit = fmin((double)space.rlim_cur, (double)data.rlim_cur);
	double called_for = MIB * WORK_LEAST + fmin((double)needs.given_bytes, limit / 2);
	return fmin((double)needs.work_bytes, fmax(SHARE_OF_ADDRESS_LIMIT * limit, called_for));
}

bool memory_reserve(struct memory_needs needs, struct team *team, struct arena *kept,
		    struct arena *work, char why[MARGIN_DETAIL_SIZE])
{
	double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
	size_t work_bytes = (size_t)fmin(work_within_limits(needs), SHARE_OF_MEMORY * installed);
	if (needs.certain_bytes > work_bytes || !arena_create(kept, needs.kept_bytes) ||
	    !arena_create(work, work_bytes)) {
		size_t least = needs.certain_bytes > work_bytes ? needs.certain_bytes : work_bytes;
		snprintf(why, MARGIN_DETAIL_SIZE,
			 "this resolution needs about %zu MiB, which the machine cannot give",
			 (needs.kept_bytes + least) >> 20);
		return false;
	}
	arena_touch(kept, needs.certain_kept_bytes, team);
	double beside =
		fmin(BESIDE_FACTOR_SHARE * (double)needs.certain_bytes, MIB * BESIDE_FACTOR_MOST);
	arena_touch(work, needs.certain_bytes + (size_t)beside, team);
	return true;
}
