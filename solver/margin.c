#include "solver/margin.h"

#include "solver/analysis/drawing.h"
#include "solver/analysis/report.h"
#include "solver/memory.h"

#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct margin_solver {
	struct margin_options options;
	double wall_r_m[MARGIN_OUTLINE_MAX], wall_z_m[MARGIN_OUTLINE_MAX];
	struct team *team;
	struct backend *backend;
	struct arena kept, work;

	/* The last solve. */
	struct margin_options call_options;
	struct analysis analysis;
	int ladder_count;
	struct ladder ladders[MARGIN_MODES_MAX];
	struct margin_verdict early;
};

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

static bool reserve_memory(struct margin_solver *solver, char why[MARGIN_DETAIL_SIZE])
{
	struct memory_needs needs = memory_needs_for(&solver->options);
	size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
	size_t allowed = installed / 4 * 3;
	if (needs.certain_bytes > allowed || !arena_create(&solver->kept, needs.kept_bytes) ||
	    !arena_create(&solver->work, needs.work_bytes < allowed ? needs.work_bytes : allowed)) {
		snprintf(why, MARGIN_DETAIL_SIZE,
			 "this resolution needs about %zu MiB, which the machine cannot give",
			 (needs.kept_bytes + needs.work_bytes) >> 20);
		return false;
	}
	arena_touch(&solver->work, needs.certain_bytes, solver->team);
	return true;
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
	solver->team = team_create(options->threads);
	if (solver->team) {
		solver->backend = backend_create(&solver->options, solver->team, why);
	}
	if (!solver->backend || !reserve_memory(solver, why)) {
		margin_solver_destroy(solver);
		return NULL;
	}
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
	arena_destroy(&solver->work);
	arena_destroy(&solver->kept);
	team_destroy(solver->team);
	free(solver);
}

/* Sends word of the ladder if it is unstable. Returns whether it did. */
static bool announce(struct margin_solver *solver, const struct margin_call *call,
		     const struct ladder *ladder, int64_t start_ns)
{
	if (!ladder->judged || ladder->judgement.verdict != MARGIN_UNSTABLE) {
		return false;
	}
	solver->early = *solver->analysis.verdict;
	report_add(&solver->analysis, ladder, &solver->early);
	if (solver->early.verdict != MARGIN_UNSTABLE) {
		return false;
	}
	solver->early.elapsed_ms = 1e-6 * (double)(clock_mono_ns() - start_ns);
	call->on_unstable(&solver->early, call->context);
	return true;
}

/* Every n gets a verdict before any gets a better one, so that a deadline cuts only refinement. */
static bool climb_ladders(struct margin_solver *solver, const struct margin_call *call,
			  int64_t start_ns)
{
	struct analysis *analysis = &solver->analysis;
	int count = analysis->options->n_count;
	bool wants_word = call->on_unstable;
	for (int i = 0; i < count; i++) {
		struct ladder *ladder = &solver->ladders[i];
		if (!ladder_begin(ladder, analysis, analysis->options->n[i], RESOLUTION_USUAL)) {
			return false;
		}
		if (wants_word && i + 1 < count) {
			wants_word = !announce(solver, call, ladder, start_ns);
		}
	}
	for (bool climbing = true; climbing;) {
		climbing = false;
		for (struct ladder *ladder = solver->ladders; ladder < solver->ladders + count;
		     ladder++) {
			if (!ladder->finished && !ladder_climb(ladder, analysis)) {
				return false;
			}
			climbing |= !ladder->finished;
		}
	}
	return true;
}

static bool read_equilibrium(struct analysis *analysis, const struct margin_snapshot *snapshot)
{
	struct margin_verdict *verdict = analysis->verdict;
	bool built = equilibrium_build(snapshot, analysis->team, &analysis->kept,
				       &analysis->equilibrium, verdict);
	analysis_lap(analysis, MARGIN_STAGE_EQUILIBRIUM);
	if (built && !equilibrium_is_balanced(&verdict->equilibrium)) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT,
					     "the equilibrium is far from force balance: its "
					     "Grad-Shafranov residual is %.2f",
					     verdict->equilibrium.force_balance_error);
	}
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

void margin_solve(struct margin_solver *solver, const struct margin_snapshot *snapshot,
		  const struct margin_call *call, struct margin_verdict *verdict)
{
	const struct margin_call plain = {0};
	call = call ? call : &plain;
	int64_t start_ns = clock_mono_ns();
	margin_verdict_clear(verdict);
	solver->ladder_count = 0;
	solver->call_options = options_for_call(solver->options, call);
	solver->analysis = (struct analysis){
		.options = &solver->call_options,
		.team = solver->team,
		.backend = solver->backend,
		.deadline = {call->deadline_mono_ns, call->cancel},
		.verdict = verdict,
		.kept = solver->kept,
		.work = solver->work,
		.lap_mono_ns = start_ns,
	};
	if (read_equilibrium(&solver->analysis, snapshot) &&
	    climb_ladders(solver, call, start_ns)) {
		solver->ladder_count = solver->call_options.n_count;
		for (int i = 0; i < solver->ladder_count; i++) {
			report_add(&solver->analysis, &solver->ladders[i], verdict);
		}
	}
	if (solver->backend->review) {
		solver->backend->review(solver->backend, verdict);
	}
	verdict->elapsed_ms = 1e-6 * (double)(clock_mono_ns() - start_ns);
}

bool margin_solver_picture(struct margin_solver *solver, int mode_index, const atomic_bool *cancel,
			   struct margin_picture *picture)
{
	return mode_index >= 0 && mode_index < solver->ladder_count &&
	       drawing_make(&solver->analysis, &solver->ladders[mode_index], cancel, picture);
}

struct margin_timing margin_solver_timing(const struct margin_solver *solver)
{
	return solver->analysis.timing;
}

struct margin_solver_facts margin_solver_facts(const struct margin_solver *solver)
{
	return (struct margin_solver_facts){team_size(solver->team), kernels_supported(0)->name,
					    openblas_get_corename()};
}
