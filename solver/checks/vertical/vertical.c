/* The growth rate and the inductive margin of the n = 0 mode, for a plasma that deforms and has no
 * mass, with no feedback, after Portone. */
#include "solver/checks/check.h"
#include "solver/checks/vertical/growth.h"

#include <stdlib.h>
#include <string.h>

struct vertical {
	const struct margin_machine *machine;
	struct arena arena; /* empty unless the machine has what the check needs */
	struct conductors conductors;
};

static void destroy(void *self)
{
	struct vertical *vertical = self;
	arena_destroy(&vertical->arena);
	free(vertical);
}

static bool create(const struct margin_options *options, const struct margin_machine *machine,
		   void **self)
{
	(void)options;
	struct vertical *vertical = *self = calloc(1, sizeof *vertical);
	if (!vertical) {
		return false;
	}
	vertical->machine = machine;
	if (!machine || machine->count[MARGIN_PASSIVES] == 0 ||
	    conductors_without_resistance(machine, MARGIN_PASSIVES)) {
		return true;
	}
	return arena_create(&vertical->arena, conductors_bytes(machine)) &&
	       conductors_make(&vertical->conductors, machine, &vertical->arena);
}

static bool has_conductors(const struct vertical *vertical, struct check_input *input)
{
	const struct margin_machine *machine = vertical->machine;
	if (!machine) {
		return check_refuse(input, MARGIN_CHECK_INAPPLICABLE, "no machine was given");
	}
	if (machine->count[MARGIN_PASSIVES] == 0) {
		return check_refuse(input, MARGIN_CHECK_INAPPLICABLE,
				    "the machine has no passive loops");
	}
	const struct margin_channel *bare = conductors_without_resistance(machine, MARGIN_PASSIVES);
	if (bare) {
		return check_refuse(input, MARGIN_CHECK_INAPPLICABLE,
				    "the passive loop %s has no resistance", bare->name);
	}
	return vertical->conductors.held.count > 0 ||
	       check_refuse(input, MARGIN_CHECK_FAILED, "the passive loops overlap");
}

static void start_from_rigid_shifts(struct subspace *subspace, struct response *response)
{
	float *shifts[] = {response->upwards, response->outwards};
	for (size_t k = 0; k < sizeof shifts / sizeof *shifts; k++) {
		subspace_add(subspace, shifts[k], subspace_remove_known(subspace, shifts[k]));
	}
}

/* False when a search fails. */
static bool find_figures(struct subspace *subspace, const struct check_input *input,
			 struct margin_vertical *figures)
{
	const struct decay_modes *shorted = &subspace->conductors->shorted;
	double share = growth_find(subspace, GROWTH_SHARE, &input->deadline, input->scratch);
	if (share == 0) {
		*figures = (struct margin_vertical){0, 0, NAN};
		return true;
	}
	*figures = (struct margin_vertical){NAN, NAN, 1 / share - 1};
	if (!(share < 1)) {
		return !isnan(share);
	}
	figures->growth_rate_per_s =
		growth_find(subspace, GROWTH_RATE, &input->deadline, input->scratch);
	if (shorted->count == 0) {
		return !isnan(figures->growth_rate_per_s);
	}
	subspace_use_modes(subspace, shorted);
	figures->growth_rate_shorted_per_s =
		growth_find(subspace, GROWTH_RATE, &input->deadline, input->scratch);
	return !isnan(figures->growth_rate_per_s + figures->growth_rate_shorted_per_s);
}

static bool run(void *self, struct check_input *input)
{
	const struct vertical *vertical = self;
	if (!has_conductors(vertical, input)) {
		return false;
	}
	struct response *response = arena_take(&input->scratch, sizeof *response);
	if (!response) {
		return check_refuse_memory(input);
	}
	const char *misfit =
		response_make(response, &input->analysis->equilibrium,
			      input->verdict->equilibrium.ip_a, &vertical->conductors.tables);
	if (misfit) {
		return check_refuse(input, MARGIN_CHECK_FAILED, "%s", misfit);
	}
	struct subspace subspace;
	if (!subspace_make(&subspace, &vertical->conductors, response, &input->scratch)) {
		return check_refuse_memory(input);
	}
	start_from_rigid_shifts(&subspace, response);
	struct margin_vertical figures;
	if (!find_figures(&subspace, input, &figures)) {
		return deadline_passed(&input->deadline)
			       ? check_refuse_late(input)
			       : check_refuse(input, MARGIN_CHECK_FAILED,
					      "the search for the mode did not converge");
	}
	input->verdict->vertical = figures;
	return true;
}

static void copy(const struct margin_verdict *from, struct margin_verdict *to)
{
	to->vertical = from->vertical;
}

const struct check vertical_check = {create, destroy, run, copy};
