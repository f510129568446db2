#include "solver/backends/backend.h"

#include "solver/backends/host_pencil.h"
#include "solver/energy/energy.h"

#include <stdlib.h>

struct cpu {
	struct backend backend;
	struct team *team;
	struct energy energy;
	struct elements elements;
};

static enum factor_status load(struct backend *self, const struct backend_problem *problem,
			       struct arena *arena, struct pencil *pencil)
{
	struct cpu *cpu = (struct cpu *)self;
	const struct layout *layout = problem->layout;
	const struct kernels *kernels = kernels_supported(0);
	struct density *densities = ARENA_ARRAY(arena, struct density, layout->station_count);
	if (!densities) {
		return FACTOR_FAILED;
	}
	enum factor_status status = density_make(layout, 0, layout->station_count, kernels,
						 cpu->team, problem->deadline, arena, densities);
	if (status != FACTOR_DONE) {
		return status;
	}
	cpu->energy = (struct energy){.layout = layout,
				      .edge = problem->edge,
				      .densities = densities,
				      .kernels = kernels};
	cpu->elements = energy_elements(&cpu->energy);
	return host_pencil_make(&cpu->elements, problem->parts, kernels, cpu->team, arena, pencil)
		       ? FACTOR_DONE
		       : FACTOR_FAILED;
}

static void set_pin(struct backend *self, struct core_pin pin)
{
	((struct cpu *)self)->energy.pin = pin;
}

static void destroy(struct backend *self)
{
	free(self);
}

struct backend *backend_create_cpu(struct team *team)
{
	struct cpu *cpu = malloc(sizeof *cpu);
	if (!cpu) {
		return NULL;
	}
	*cpu = (struct cpu){.backend = {.load = load, .pin = set_pin, .destroy = destroy},
			    .team = team};
	return &cpu->backend;
}
