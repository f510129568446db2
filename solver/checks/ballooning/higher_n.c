/* A core that balloons is unstable to every n above some value. This looks for the first one. */
#include "solver/checks/check.h"

#include <stdlib.h>
#include <string.h>

/* Beyond the highest n that was asked. The cost of a solve grows about as n^3. */
static const int STEPS_UP[MARGIN_HIGHER_MODES_MAX] = {1, 2, 3, 5};

/* A solver of its own, so that the caller's can still draw its modes. */
struct higher_n {
	struct margin_solver *solver;
	struct margin_options options;
	struct margin_verdict verdict;
};

static void destroy(void *self)
{
	struct higher_n *higher = self;
	margin_solver_destroy(higher->solver);
	free(higher);
}

static bool create(const struct margin_options *asked, const struct margin_machine *machine,
		   void **self)
{
	(void)machine;
	struct higher_n *higher = *self = calloc(1, sizeof *higher);
	if (!higher) {
		return false;
	}
	int highest = 0;
	for (int i = 0; i < asked->n_count; i++) {
		highest = int_max(highest, asked->n[i]);
	}
	struct margin_options *options = &higher->options;
	*options = margin_options_plain(*asked);
	options->n_count = 0;
	for (int i = 0; i < MARGIN_HIGHER_MODES_MAX && highest + STEPS_UP[i] <= MARGIN_N_MAX; i++) {
		options->n[options->n_count++] = highest + STEPS_UP[i];
	}
	char why[MARGIN_DETAIL_SIZE];
	higher->solver = options->n_count ? margin_solver_create(options, why) : NULL;
	return higher->solver || !options->n_count;
}

static bool is_called_for(const struct higher_n *higher, struct check_input *input)
{
	const struct margin_verdict *verdict = input->verdict;
	if (!verdict->ballooning.core_unstable) {
		return check_refuse(input, MARGIN_CHECK_INAPPLICABLE, "the core does not balloon");
	}
	if (verdict->verdict == MARGIN_UNSTABLE) {
		return check_refuse(input, MARGIN_CHECK_INAPPLICABLE, "a lower n is unstable");
	}
	return higher->solver || check_refuse(input, MARGIN_CHECK_INAPPLICABLE,
					      "no n above %d can be solved", MARGIN_N_MAX);
}

static bool run(void *self, struct check_input *input)
{
	struct higher_n *higher = self;
	struct margin_verdict *verdict = input->verdict;
	verdict->higher_mode_count = 0;
	if (!is_called_for(higher, input)) {
		return false;
	}
	char why[MARGIN_DETAIL_SIZE];
	if (!margin_solver_set_wall(higher->solver, &input->options->wall, why)) {
		return check_refuse(input, MARGIN_CHECK_FAILED, "%s", why);
	}
	for (int i = 0; i < higher->options.n_count; i++) {
		struct margin_call call = {.deadline_mono_ns = input->deadline.mono_ns,
					   .cancel = input->deadline.cancel,
					   .only_n = higher->options.n[i],
					   .skip_refinement = true};
		margin_solve(higher->solver, input->snapshot, &call, &higher->verdict);
		if (higher->verdict.reason == MARGIN_REASON_LATE) {
			return verdict->higher_mode_count > 0 || check_refuse_late(input);
		}
		if (higher->verdict.mode_count == 0) {
			break;
		}
		verdict->higher_modes[verdict->higher_mode_count++] = higher->verdict.modes[0];
		if (higher->verdict.verdict == MARGIN_UNSTABLE) {
			break;
		}
	}
	return verdict->higher_mode_count > 0 ||
	       check_refuse(input, MARGIN_CHECK_FAILED, "%s", higher->verdict.detail);
}

static void copy(const struct margin_verdict *from, struct margin_verdict *to)
{
	to->higher_mode_count = from->higher_mode_count;
	memcpy(to->higher_modes, from->higher_modes, sizeof to->higher_modes);
}

const struct check higher_n_check = {create, destroy, run, copy};
