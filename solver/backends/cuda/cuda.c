#include "solver/backends/cuda/cuda.h"

#include "solver/backends/cuda/device_pencil.h"
#include "solver/backends/module.h"
#include "solver/planning/gpu_model.h"
#include "solver/planning/memory.h"

#include <stdio.h>
#include <stdlib.h>

/* Cyclic reduction keeps more couplings than the CPU's sweeps, and the inverses of its pivots. */
static const double MEMORY_OVER_CPU = 2.5;

/* backend.gpu is cleared once a verdict has reported the GPU's error. */
struct cuda {
	struct backend backend;
	struct backend *cpu;
	struct team *team;
	bool device_only;
	struct gpu gpu;
	struct pencil on_device; /* the last one loaded, unless that went to the CPU */
};

static bool suits_device(const struct cuda *cuda, const struct layout *layout)
{
	struct matrix_size size = model_size_of(layout);
	return cuda->device_only || gpu_model_is_faster(&size, team_size(cuda->team));
}

static enum factor_status load(struct backend *self, const struct backend_problem *problem,
			       struct arena *arena, struct pencil *pencil)
{
	struct cuda *cuda = (struct cuda *)self;
	cuda->on_device = (struct pencil){0};
	if (self->gpu && gpu_error(&cuda->gpu)) {
		return FACTOR_FAILED;
	}
	if (self->gpu && suits_device(cuda, problem->layout)) {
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
	if (self->gpu) {
		self->gpu = false;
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
		.backend = {.gpu = true,
			    .load = load,
			    .pin = set_pin,
			    .destroy = destroy,
			    .review = review},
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
