#include "solver/margin.h"

#include "solver/analysis/drawing.h"
#include "solver/analysis/report.h"
#include "solver/cluster.h"
#include "solver/driver/solver.h"
#include "solver/equilibrium/admission.h"
#include "solver/planning/memory.h"

#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How far each solve moves the timing model towards what it measured. */
static const double LEARNING_RATE = 0.15;

static void keep_options(struct margin_solver *solver, const struct margin_options *options)
{
	solver->options = *options;
	if (options->wall.kind == MARGIN_WALL_OUTLINE) {
		struct margin_outline *outline = &solver->options.wall.outline;
		size_t bytes = outline->count * sizeof(double);
		outline->r_m = memcpy(solver->wall_r_m, outline->r_m, bytes);
		outline->z_m = memcpy(solver->wall_z_m, outline->z_m, bytes);
	}
}

struct margin_solver *margin_solver_create(const struct margin_options *options,
					   char why[MARGIN_DETAIL_SIZE])
{
	if (!margin_options_check(options, why, MARGIN_DETAIL_SIZE)) {
		return NULL;
	}
	if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL) {
		snprintf(why, MARGIN_DETAIL_SIZE,
			 "the serial build of OpenBLAS gives wrong numbers under threads: install "
			 "libopenblas0-pthread");
		return NULL;
	}
	/* Its own pool would fight our threads for the cores. */
	openblas_set_num_threads(1);

	snprintf(why, MARGIN_DETAIL_SIZE, "there is no memory or no thread for the solver");
	struct margin_solver *solver = calloc(1, sizeof *solver);
	if (!solver) {
		return NULL;
	}
	keep_options(solver, options);
	solver->team = team_create(backend_threads(options));
	if (solver->team) {
		solver->host = model_typical_host(team_size(solver->team));
		solver->host.nodes =
			options->backend == MARGIN_BACKEND_MPI ? margin_cluster_size() : 1;
		solver->sketch_backend = backend_create_cpu(solver->team);
		solver->lanes = lanes_create(options, team_size(solver->team));
	}
	if (solver->sketch_backend && solver->lanes) {
		solver->backend = backend_create(&solver->options, solver->team, why);
	}
	if (!solver->backend || !memory_reserve(memory_needs_for(options), solver->team,
						&solver->kept, &solver->work, why)) {
		margin_solver_destroy(solver);
		return NULL;
	}
	solver->host.gpu = solver->backend->gpu;
	return solver;
}

void margin_solver_destroy(struct margin_solver *solver)
{
	if (!solver) {
		return;
	}
	if (solver->backend) {
		solver->backend->destroy(solver->backend);
	}
	if (solver->sketch_backend) {
		solver->sketch_backend->destroy(solver->sketch_backend);
	}
	lanes_destroy(solver->lanes);
	arena_destroy(&solver->work);
	arena_destroy(&solver->kept);
	team_destroy(solver->team);
	free(solver);
}

bool margin_solver_set_wall(struct margin_solver *solver, const struct margin_wall *wall,
			    char why[MARGIN_DETAIL_SIZE])
{
	struct margin_options options = solver->options;
	options.wall = *wall;
	if (!margin_options_check(&options, why, MARGIN_DETAIL_SIZE)) {
		return false;
	}
	keep_options(solver, &options);
	return true;
}

struct announcer {
	struct margin_solver *solver;
	const struct margin_call *call;
	bool done;
};

static void announce_if_unstable(void *context, struct analysis *analysis,
				 const struct ladder *ladder)
{
	struct announcer *announcer = context;
	struct margin_solver *solver = announcer->solver;
	if (announcer->done || !ladder->judged || ladder->judgement.verdict != MARGIN_UNSTABLE) {
		return;
	}
	solver->early = *solver->analysis.verdict;
	report_add(analysis, ladder, &solver->early);
	announcer->done = solver->early.verdict == MARGIN_UNSTABLE;
	if (announcer->done) {
		solver->early.elapsed_ms = stopwatch_elapsed_ms(&solver->analysis.stopwatch);
		announcer->call->on_unstable(&solver->early, announcer->call->context);
	}
}

static bool read_equilibrium(struct analysis *analysis, const struct margin_snapshot *snapshot)
{
	struct margin_verdict *verdict = analysis->verdict;
	bool built = equilibrium_admit(snapshot, &analysis->kept, &analysis->equilibrium, verdict);
	model_add_equilibrium(analysis->host, stopwatch_model(&analysis->stopwatch));
	stopwatch_lap(&analysis->stopwatch, MARGIN_STAGE_EQUILIBRIUM);
	return built;
}

static struct margin_options options_for_call(struct margin_options options,
					      const struct margin_call *call)
{
	if (call->only_n > 0) {
		options.n_count = 1;
		options.n[0] = call->only_n;
	}
	if (call->edge_psi_n > 0) {
		options.edge_psi_n = call->edge_psi_n;
	}
	return options;
}

bool solver_prepare(struct margin_solver *solver, const struct margin_snapshot *snapshot,
		    const struct margin_host *host, struct deadline deadline, double budget_ms,
		    struct margin_verdict *verdict)
{
	margin_verdict_clear(verdict);
	solver->analysis = (struct analysis){
		.options = &solver->call_options,
		.team = solver->team,
		.backend = solver->backend,
		.sketch_backend = solver->sketch_backend,
		.deadline = deadline,
		.verdict = verdict,
		.kept = solver->kept,
		.work = solver->work,
		.host = host,
		.last_margins = solver->last_margins,
		.stopwatch = stopwatch_start(),
	};
	if (!margin_options_check(&solver->call_options, verdict->detail, sizeof verdict->detail)) {
		verdict->reason = MARGIN_REASON_BAD_INPUT;
		return false;
	}
	budget_ms = fmin(budget_ms, analysis_left_ms(&solver->analysis));
	return read_equilibrium(&solver->analysis, snapshot) &&
	       schedule_make(&solver->schedule, &solver->analysis, budget_ms);
}

void solver_run(struct margin_solver *solver, const struct margin_snapshot *snapshot,
		const struct margin_call *call, struct margin_verdict *verdict)
{
	struct schedule *schedule = &solver->schedule;
	struct announcer announcer = {solver, call, .done = !call || !call->on_unstable};
	struct deadline deadline = {call ? call->deadline_mono_ns : 0, call ? call->cancel : NULL};
	team_rouse(solver->team);
	if (solver->backend->begin) {
		solver->backend->begin(solver->backend, snapshot, solver->work);
	}
	bool prepared =
		solver_prepare(solver, snapshot, &solver->host, deadline, INFINITY, verdict);
	solver->analysis.skip_refinement = call && call->skip_refinement;
	struct analysis *analysis = &solver->analysis;
	analysis->history = call && !resolution_is_given(analysis->options) ? call->history : NULL;
	if (!prepared ||
	    !lanes_open(solver->lanes, schedule, analysis, announce_if_unstable, &announcer) ||
	    !schedule_run(schedule, analysis, announce_if_unstable, &announcer)) {
		schedule->count = 0;
	}
	for (int i = 0; i < schedule->count; i++) {
		report_add(&solver->analysis, &schedule->ladders[i], verdict);
	}
	if (solver->backend->review) {
		solver->backend->review(solver->backend, verdict);
	}
	solver->host.gpu = solver->backend->gpu;
	verdict->elapsed_ms = stopwatch_elapsed_ms(&solver->analysis.stopwatch);
}

static void learn_from(struct margin_solver *solver, const struct margin_verdict *verdict)
{
	const struct analysis *analysis = &solver->analysis;
	for (int i = 0; i < verdict->mode_count; i++) {
		const struct margin_mode *mode = &verdict->modes[i];
		if (!isnan(mode->lambda)) {
			solver->last_margins[mode->n] =
				isnan(mode->margin) ? -INFINITY : mode->margin;
		}
	}
	/* Work that was cut short says nothing about its whole time. */
	if (verdict->mode_count == 0 || deadline_passed(&analysis->deadline)) {
		return;
	}
	for (enum margin_regime regime = 0; regime < MARGIN_REGIMES; regime++) {
		model_learn(&solver->host, regime, &analysis->stopwatch.modelled[regime],
			    &analysis->stopwatch.measured[regime], LEARNING_RATE);
	}
}

void margin_solve(struct margin_solver *solver, const struct margin_snapshot *snapshot,
		  const struct margin_call *call, struct margin_verdict *verdict)
{
	solver->call_options = call ? options_for_call(solver->options, call) : solver->options;
	solver_run(solver, snapshot, call, verdict);
	learn_from(solver, verdict);
}

bool margin_solver_picture(struct margin_solver *solver, int mode_index, const atomic_bool *cancel,
			   struct margin_picture *picture)
{
	return mode_index >= 0 && mode_index < solver->schedule.count &&
	       drawing_make(&solver->analysis, &solver->schedule.ladders[mode_index], cancel,
			    picture);
}

void margin_solver_lend(struct margin_solver *solver, void (*errand)(void *context), void *context)
{
	team_lend(solver->team, errand, context);
}

struct margin_timing margin_solver_timing(const struct margin_solver *solver)
{
	struct margin_timing timing = solver->analysis.stopwatch.measured[MARGIN_IN_CACHE];
	for (int stage = 0; stage < MARGIN_STAGES; stage++) {
		timing.ms[stage] += solver->analysis.stopwatch.measured[MARGIN_IN_MEMORY].ms[stage];
	}
	return timing;
}

struct margin_solver_facts margin_solver_facts(const struct margin_solver *solver)
{
	return (struct margin_solver_facts){team_size(solver->team), kernels_supported(0)->name,
					    openblas_get_corename()};
}
