#include "solver/backends/cuda/cuda.h"

#include "solver/backends/cuda/device_pencil.h"
#include "solver/backends/module.h"
#include "solver/memory.h"
#include "solver/support/numeric.h"

#include <stdio.h>
#include <stdlib.h>

/* Cyclic reduction keeps more couplings than the CPU's sweeps, and the inverses of its pivots. */
static const double MEMORY_OVER_CPU = 2.5;

/* The work that one thread does in the device's fixed cost of about 1 ms. On matrices so small,
 * more threads gain only as their square root. */
static const double WORK_MIN = 3000;

struct cuda {
	struct backend backend;
	struct backend *cpu;
	struct team *team;
	bool device_only;
	struct gpu gpu;
	struct pencil on_device; /* the last one loaded, unless that went to the CPU */
	bool fallen_back;	 /* a verdict has reported the GPU's error */
};

double cuda_work_of(const struct mesh *mesh)
{
	double work = 0;
	for (int e = 0; e < mesh->count; e++) {
		work += pow(band_size(mesh->bands[e]), 3);
	}
	return work * (pow(mesh->order + 1, 3) - 1) / 6;
}

static bool suits_device(const struct cuda *cuda, const struct mesh *mesh)
{
	return cuda->device_only || cuda_work_of(mesh) > WORK_MIN * sqrt(team_size(cuda->team));
}

static enum factor_status load(struct backend *self, const struct backend_problem *problem,
			       struct arena *arena, struct pencil *pencil)
{
	struct cuda *cuda = (struct cuda *)self;
	cuda->on_device = (struct pencil){0};
	if (!cuda->fallen_back && gpu_error(&cuda->gpu)) {
		return FACTOR_FAILED;
	}
	if (!cuda->fallen_back && suits_device(cuda, &problem->layout->mesh)) {
		struct arena before = *arena;
		enum factor_status status =
			device_pencil_make(&cuda->gpu, problem, cuda->team, arena, pencil);
		if (!cuda->gpu.memory.exhausted || cuda->device_only) {
			cuda->on_device = *pencil;
			return status;
		}
		*arena = before;
	}
	return cuda->cpu->load(cuda->cpu, problem, arena, pencil);
}

static void set_pin(struct backend *self, struct core_pin pin)
{
	const struct cuda *cuda = (struct cuda *)self;
	if (cuda->on_device.self) {
		device_pencil_pin(&cuda->on_device, pin);
	} else {
		cuda->cpu->pin(cuda->cpu, pin);
	}
}

/* Nothing that a failing device has worked out is believed, whichever n it was for. */
static void review(struct backend *self, struct margin_verdict *verdict)
{
	struct cuda *cuda = (struct cuda *)self;
	const char *error = gpu_error(&cuda->gpu);
	if (!error) {
		return;
	}
	if (!cuda->fallen_back) {
		cuda->fallen_back = true;
		verdict->mode_count = verdict->rational_count = 0;
		margin_verdict_refuse(
			verdict, MARGIN_REASON_UNRESOLVED,
			"the GPU failed (%s): the next snapshots are solved on the CPU", error);
		return;
	}
	char before[MARGIN_DETAIL_SIZE];
	snprintf(before, sizeof before, "%s", verdict->detail);
	snprintf(verdict->detail, sizeof verdict->detail,
		 "%.200s%ssolved on the CPU, since the GPU failed (%.72s)", before,
		 before[0] ? "; " : "", error);
}

static void destroy(struct backend *self)
{
	struct cuda *cuda = (struct cuda *)self;
	gpu_close(&cuda->gpu);
	if (cuda->cpu) {
		cuda->cpu->destroy(cuda->cpu);
	}
	free(cuda);
}

struct backend *backend_create_cuda(const struct margin_options *options,
				    struct cuda_choices choices, struct team *team,
				    char why[MARGIN_DETAIL_SIZE])
{
	snprintf(why, MARGIN_DETAIL_SIZE, "out of memory");
	struct cuda *cuda = malloc(sizeof *cuda);
	if (!cuda) {
		return NULL;
	}
	*cuda = (struct cuda){
		.backend = {.load = load, .pin = set_pin, .destroy = destroy, .review = review},
		.cpu = backend_create_cpu(team),
		.team = team,
		.device_only = choices.device_only,
	};
	char path[PATH_MAX];
	size_t bytes = (size_t)(MEMORY_OVER_CPU * (double)memory_needs_for(options).work_bytes);
	if (!cuda->cpu ||
	    !gpu_open(&cuda->gpu,
		      choices.module_path ? choices.module_path : module_usual_path("cuda", path),
		      bytes, why)) {
		destroy(&cuda->backend);
		return NULL;
	}
	return &cuda->backend;
}
