#include "solver/analysis/schedule.h"

#include <math.h>

static double opening_ms(const struct analysis *analysis, const struct ladder *ladder,
			 struct margin_timing *sum)
{
	if (ladder->finished) {
		return 0;
	}
	return rung_predict(analysis, ladder->opening[0], false, sum) +
	       rung_predict(analysis, ladder->opening[1], true, sum);
}

/* One unstable n is already a verdict, so the n that was weakest in the last snapshot goes first.
 */
static void order_queue(struct schedule *schedule, const struct analysis *analysis)
{
	for (int i = 0; i < schedule->count; i++) {
		struct ladder *ladder = &schedule->ladders[i];
		int at = i;
		for (; at > 0 && analysis->last_margins[schedule->queue[at - 1]->n] >
					 analysis->last_margins[ladder->n];
		     at--) {
			schedule->queue[at] = schedule->queue[at - 1];
		}
		schedule->queue[at] = ladder;
	}
}

bool schedule_make(struct schedule *schedule, struct analysis *analysis, double budget_ms)
{
	schedule->count = analysis->options->n_count;
	schedule->coarsened = false;
	if (!analysis_find_zones(analysis)) {
		return false;
	}
	double needed_ms = 0;
	for (int i = 0; i < schedule->count; i++) {
		struct ladder *ladder = &schedule->ladders[i];
		if (!ladder_plan(ladder, analysis, analysis->options->n[i], RESOLUTION_USUAL)) {
			return false;
		}
		needed_ms += opening_ms(analysis, ladder, NULL);
	}
	order_queue(schedule, analysis);

	/* The n that had most margin to spare give up their resolution first. */
	budget_ms = (budget_ms - analysis_spent_ms(analysis)) / ANALYSIS_TIME_SAFETY;
	for (int i = schedule->count - 1; i >= 0 && needed_ms > budget_ms; i--) {
		struct ladder *ladder = schedule->queue[i];
		needed_ms -= opening_ms(analysis, ladder, NULL);
		if (!ladder_plan(ladder, analysis, ladder->n, RESOLUTION_USUAL - 1)) {
			return false;
		}
		needed_ms += opening_ms(analysis, ladder, NULL);
		schedule->coarsened = true;
	}
	schedule->fits = needed_ms <= budget_ms;
	return true;
}

static bool work_remains(const struct schedule *schedule)
{
	for (int i = 0; i < schedule->count; i++) {
		if (!schedule->ladders[i].finished) {
			return true;
		}
	}
	return false;
}

bool schedule_run(struct schedule *schedule, struct analysis *analysis, schedule_listener *progress,
		  void *context)
{
	for (int turn = 0; work_remains(schedule); turn++) {
		struct ladder *ladder = schedule->queue[turn % schedule->count];
		if (ladder->finished) {
			continue;
		}
		if (!ladder_climb(ladder, analysis)) {
			return false;
		}
		if (work_remains(schedule)) {
			progress(context, analysis, ladder);
		}
	}
	return true;
}

static void describe_rung(const struct analysis *analysis, const struct rung *rung, bool final,
			  struct margin_plan *plan)
{
	const struct mesh *mesh = &rung->layout.mesh;
	plan->steps[plan->step_count++] = (struct margin_plan_step){
		.n = mesh->n,
		.elements = mesh->count,
		.order = mesh->order,
		.harmonics = mesh_edge_harmonics(mesh).count,
		.parts = rung->parts,
		.predicted_ms = rung_predict(analysis, rung, final, &plan->predicted),
	};
}

void schedule_describe(struct schedule *schedule, struct analysis *analysis,
		       struct margin_plan *plan)
{
	for (int i = 0; i < schedule->count; i++) {
		const struct ladder *ladder = schedule->queue[i];
		if (!ladder->finished) {
			describe_rung(analysis, ladder->opening[0], false, plan);
			describe_rung(analysis, ladder->opening[1], true, plan);
		}
	}
	for (int i = 0; i < schedule->count && resolution_is_given(analysis->options); i++) {
		const struct ladder *ladder = schedule->queue[i];
		struct resolution given = resolution_as_given(analysis->options, ladder->level + 1);
		const struct rung *rung = ladder->finished ? NULL
							   : rung_plan(analysis, ladder->n, given,
								       ladder->opening[1]);
		if (rung) {
			describe_rung(analysis, rung, true, plan);
		}
	}
}
