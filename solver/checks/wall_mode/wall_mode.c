/* The resistive wall mode of a plasma that does not rotate. It grows at the rate at which the wall
 * gives back just enough energy to leave a margin of zero, after Haney and Freidberg. */
#include "solver/checks/check.h"
#include "solver/checks/wall_mode/thin_wall.h"

/* The rate is sought within this factor either side of the wall's slowest, to 0.05%. */
static const double SEARCH_FACTOR = 1e6;
enum { HALVINGS = 16 };

static bool find_rate(struct check_input *input, const struct rung *rung, double *rate_per_s)
{
	struct arena arena = input->scratch;
	const struct mesh *mesh = &rung->layout.mesh;
	struct vacuum_problem problem = surround_problem(input->analysis, mesh, &arena);
	problem.deadline = input->deadline;
	struct edge_form open = edge_form_for(rung->open, mesh, &arena);
	struct thin_wall wall;
	if (arena.exhausted || !thin_wall_make(&wall, &problem, input->options->wall_resistance_ohm,
					       input->analysis->team, &arena)) {
		if (deadline_passed(&input->deadline)) {
			return check_refuse_late(input);
		}
		return check_refuse(input, MARGIN_CHECK_FAILED,
				    "the wall's currents cannot be found for n = %d", mesh->n);
	}
	/* As in the published margins, so that the rate is 0 and infinite where those are 0. */
	double offset = rung->recall.stands ? rung->recall.offset : 0;
	double slower = wall.rate_per_s[0] / SEARCH_FACTOR;
	double faster = wall.rate_per_s[0] * SEARCH_FACTOR;
	for (int halving = 0; halving < HALVINGS; halving++) {
		if (deadline_passed(&input->deadline)) {
			return check_refuse_late(input);
		}
		struct arena scratch = arena;
		double middle = sqrt(slower * faster);
		struct edge_form vacuum = thin_wall_energy(&wall, open, middle, &scratch);
		double margin = offset + edge_margin_with(&rung->edge, rung->deciding.pivot, vacuum,
							  scratch);
		if (isnan(margin)) {
			return check_refuse_memory(input);
		}
		if (margin < 0) {
			slower = middle;
		} else {
			faster = middle;
		}
	}
	*rate_per_s = sqrt(slower * faster);
	return true;
}

static bool run(void *self, struct check_input *input)
{
	(void)self;
	if (input->options->wall.kind == MARGIN_WALL_NONE) {
		return check_refuse(input, MARGIN_CHECK_INAPPLICABLE, "no wall was given");
	}
	struct margin_verdict *verdict = input->verdict;
	double rates_per_s[MARGIN_MODES_MAX];
	for (int i = 0; i < verdict->mode_count; i++) {
		const struct margin_mode *mode = &verdict->modes[i];
		rates_per_s[i] = mode->margin_no_wall >= 0 ? 0 : NAN;
		bool between_limits = mode->margin_no_wall < 0 && mode->margin > 0;
		if (between_limits && !find_rate(input, ladder_result(&input->schedule->ladders[i]),
						 &rates_per_s[i])) {
			return false;
		}
	}
	for (int i = 0; i < verdict->mode_count; i++) {
		verdict->modes[i].wall_growth_rate_per_s = rates_per_s[i];
	}
	return true;
}

static void copy(const struct margin_verdict *from, struct margin_verdict *to)
{
	for (int i = 0; i < int_min(from->mode_count, to->mode_count); i++) {
		to->modes[i].wall_growth_rate_per_s = from->modes[i].wall_growth_rate_per_s;
	}
}

const struct check wall_mode_check = {.run = run, .copy = copy};
