#include "tests/solver/backends/cuda/interpose.h"

#include <stdlib.h>

struct interposition interposition = {.choices.device_only = true};

struct twins {
	struct backend backend;
	struct backend *cpu, *cuda;
};

static enum factor_status load(struct backend *self, const struct backend_problem *problem,
			       struct arena *arena, struct pencil *pencil)
{
	const struct twins *twins = (struct twins *)self;
	interposition.compare((struct rivals){problem, twins->cpu, twins->cuda, *arena});
	return twins->cpu->load(twins->cpu, problem, arena, pencil);
}

static void set_pin(struct backend *self, struct core_pin pin)
{
	const struct twins *twins = (struct twins *)self;
	twins->cpu->pin(twins->cpu, pin);
}

static void destroy(struct backend *self)
{
	struct twins *twins = (struct twins *)self;
	twins->cpu->destroy(twins->cpu);
	twins->cuda->destroy(twins->cuda);
	free(twins);
}

struct backend *interposed(const struct margin_options *options, struct team *team,
			   char why[MARGIN_DETAIL_SIZE]) __asm__("__wrap_backend_create");

struct backend *interposed(const struct margin_options *options, struct team *team,
			   char why[MARGIN_DETAIL_SIZE])
{
	if (options->backend != MARGIN_BACKEND_CUDA) {
		return backend_create_cpu(team);
	}
	struct backend *cuda = backend_create_cuda(options, interposition.choices, team, why);
	if (!cuda || !interposition.compare) {
		return cuda;
	}
	struct twins *twins = malloc(sizeof *twins);
	if (!twins) {
		abort();
	}
	*twins = (struct twins){
		{.load = load, .pin = set_pin, .destroy = destroy}, backend_create_cpu(team), cuda};
	return &twins->backend;
}
