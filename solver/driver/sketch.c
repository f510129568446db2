#include "solver/driver/sketch.h"

#include "solver/driver/solver.h"
#include "solver/support/numeric.h"

#include <string.h>

/* Most of a coarse rung's error is the same for neighbouring equilibria, and cancels. */
enum { SKETCH_LEVEL = RESOLUTION_USUAL - 1 };

enum { KEPT_PARTS = 4 }; /* one part of a sketcher's memory holds the surfaces and meshes */

bool sketchers_create(struct sketcher sketchers[SKETCHERS_MAX])
{
	bool made = true;
	for (int k = 0; k < SKETCHERS_MAX; k++) {
		sketchers[k] = (struct sketcher){.index = k, .backend = backend_create_cpu(NULL)};
		made &= sketchers[k].backend != NULL;
	}
	return made;
}

void sketchers_destroy(struct sketcher sketchers[SKETCHERS_MAX])
{
	for (int k = 0; k < SKETCHERS_MAX; k++) {
		if (sketchers[k].backend) {
			sketchers[k].backend->destroy(sketchers[k].backend);
		}
	}
}

struct run {
	const struct sketcher *sketchers;
	int count;
	atomic_int next;
	sketch_task *task;
	void *context;
};

static void take_tasks(void *context, int index, int member)
{
	(void)member;
	struct run *run = context;
	const struct sketcher *sketcher = &run->sketchers[index];
	for (int task = run->next++; task < run->count && !deadline_passed(&sketcher->deadline);
	     task = run->next++) {
		run->task(run->context, task, sketcher);
	}
}

void sketchers_run(struct sketcher sketchers[SKETCHERS_MAX], const struct margin_solver *solver,
		   struct deadline deadline, int count, sketch_task *task, void *context)
{
	int threads = int_min(team_size(solver->team), SKETCHERS_MAX);
	struct arena work = solver->work;
	size_t bytes = (work.size - work.used) / threads;
	for (int k = 0; k < threads; k++) {
		sketchers[k].solver = solver;
		sketchers[k].deadline = deadline;
		sketchers[k].memory = arena_split(&work, bytes);
	}
	struct run run = {.sketchers = sketchers, .count = count, .task = task, .context = context};
	team_run(solver->team, threads, take_tasks, &run);
}

/* False when the snapshot is refused. */
static bool read_snapshot(struct analysis *analysis, const struct margin_snapshot *snapshot,
			  const struct analysis *last)
{
	if (snapshot) {
		return equilibrium_build(snapshot, &analysis->kept, &analysis->equilibrium,
					 analysis->verdict) &&
		       analysis_find_zones(analysis);
	}
	analysis->equilibrium = last->equilibrium;
	analysis->zones = last->zones;
	memcpy(analysis->traces, last->traces, sizeof analysis->traces);
	return true;
}

bool sketch_make(const struct sketcher *sketcher, const struct margin_snapshot *snapshot,
		 double margins[MARGIN_MODES_MAX])
{
	const struct margin_solver *solver = sketcher->solver;
	struct margin_host one_core = solver->host;
	one_core.cores = one_core.nodes = 1;
	one_core.gpu = false;
	struct margin_verdict verdict;
	margin_verdict_clear(&verdict);
	struct analysis analysis = {
		.options = &solver->call_options,
		.backend = sketcher->backend,
		.deadline = sketcher->deadline,
		.margin_only = true,
		.verdict = &verdict,
		.work = sketcher->memory,
		.host = &one_core,
		.last_margins = solver->last_margins,
		.stopwatch = stopwatch_start(),
	};
	analysis.kept = arena_split(&analysis.work, analysis.work.size / KEPT_PARTS);
	if (!read_snapshot(&analysis, snapshot, &solver->analysis)) {
		return false;
	}
	for (int i = 0; i < analysis.options->n_count; i++) {
		const struct rung *rung =
			ladder_solve_alone(&analysis, analysis.options->n[i], SKETCH_LEVEL);
		if (!rung) {
			return false;
		}
		margins[i] = rung_sketched_margin(&analysis, rung);
	}
	return true;
}
