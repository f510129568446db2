#include "solver/plan.h"

#include "solver/driver/solver.h"
#include "solver/planning/host_benchmark.h"
#include "solver/planning/solovev.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { GRID = 129 };

/* DCON's margins for this plasma at n = 1, with no wall and with one at a tenth of its width. */
static const struct solovev KNOWN = {1.0 / 3, 2, 2.02, false, GRID, GRID};
static const double KNOWN_MARGIN = -2.1186, KNOWN_WALLED_MARGIN = 0.2417;
static const double KNOWN_TOLERANCE = 0.02;

static const struct margin_options KNOWN_OPTIONS = {
	.n_count = 1, .n = {1}, .wall = {MARGIN_WALL_CONFORMAL, .gap = 0.1}};

/* A stand-in for a wall outline, which would not fit the known plasma. */
static const struct margin_wall TYPICAL_WALL = {MARGIN_WALL_CONFORMAL, .gap = 0.3};

struct known_plasma {
	struct margin_snapshot snapshot;
	double psi[GRID * GRID], profiles[4][GRID];
	struct margin_verdict verdict;
};

static struct known_plasma *known_plasma_create(void)
{
	struct known_plasma *known = malloc(sizeof *known);
	if (known) {
		double(*profiles)[GRID] = known->profiles;
		known->snapshot = solovev_make(
			KNOWN, (struct solovev_arrays){known->psi, profiles[0], profiles[1],
						       profiles[2], profiles[3]});
	}
	return known;
}

static struct margin_options options_for_known(struct margin_options options)
{
	options.edge_psi_n = 0;
	if (options.wall.kind == MARGIN_WALL_OUTLINE) {
		options.wall = TYPICAL_WALL;
	}
	return options;
}

static bool check_known(struct margin_solver *solver, struct known_plasma *known,
			char why[MARGIN_DETAIL_SIZE])
{
	bool had_gpu = solver->host.gpu;
	solver->call_options = KNOWN_OPTIONS;
	solver_run(solver, &known->snapshot, NULL, &known->verdict);
	if (solver->host.gpu != had_gpu) {
		/* The GPU has failed, and the CPU takes over. */
		solver_run(solver, &known->snapshot, NULL, &known->verdict);
	}
	const struct margin_mode *mode = &known->verdict.modes[0];
	snprintf(why, MARGIN_DETAIL_SIZE,
		 "the solver fails its own test on this computer: margins of %.4f and %.4f, where "
		 "%.4f and %.4f are right",
		 mode->margin, mode->margin_no_wall, KNOWN_WALLED_MARGIN, KNOWN_MARGIN);
	return known->verdict.verdict == MARGIN_STABLE &&
	       fabs(mode->margin - KNOWN_WALLED_MARGIN) < KNOWN_TOLERANCE &&
	       fabs(mode->margin_no_wall - KNOWN_MARGIN) < KNOWN_TOLERANCE;
}

/* Sets the corrections from the fastest time of each stage, which a busy moment cannot spoil. */
static void fit_corrections(struct margin_solver *solver, struct known_plasma *known,
			    enum margin_regime regime, int tries)
{
	struct margin_timing best;
	for (int attempt = 0; attempt <= tries; attempt++) {
		solver_run(solver, &known->snapshot, NULL, &known->verdict);
		const struct margin_timing *measured = &solver->analysis.stopwatch.measured[regime];
		for (int stage = 0; stage < MARGIN_STAGES; stage++) {
			double ms = measured->ms[stage];
			best.ms[stage] = attempt == 0 ? ms : fmin(best.ms[stage], ms);
		}
	}
	model_learn(&solver->host, regime, &solver->analysis.stopwatch.modelled[regime], &best, 1);
}

/* Behind its close wall the known plasma is stable, which is the usual case. The vacuum's time is
 * then taken with the solver's own wall. */
static void fit_all_corrections(struct margin_solver *solver, struct known_plasma *known, int tries,
				bool thorough)
{
	double *correction = solver->host.correction[MARGIN_IN_CACHE];
	solver->call_options = KNOWN_OPTIONS;
	solver->call_options.wall = options_for_known(solver->options).wall;
	fit_corrections(solver, known, MARGIN_IN_CACHE, tries);
	double vacuum = correction[MARGIN_STAGE_VACUUM];
	solver->call_options = KNOWN_OPTIONS;
	fit_corrections(solver, known, MARGIN_IN_CACHE, tries);
	correction[MARGIN_STAGE_VACUUM] = vacuum;
	if (thorough) {
		solver->call_options.elements = 600;
		solver->call_options.order = 1;
		solver->call_options.harmonics = 80;
		fit_corrections(solver, known, MARGIN_IN_MEMORY, tries / 2);
	}
}

bool margin_solver_calibrate(struct margin_solver *solver, const struct margin_host *tuned,
			     bool thorough, char why[MARGIN_DETAIL_SIZE])
{
	struct known_plasma *known = known_plasma_create();
	snprintf(why, MARGIN_DETAIL_SIZE, "there is no memory to calibrate the solver");
	if (!known || !check_known(solver, known, why)) {
		free(known);
		return false;
	}
	int tries = thorough ? 25 : 2;
	struct margin_host *host = &solver->host;
	if (tuned) {
		struct margin_host own = *host;
		*host = *tuned;
		host->cores = own.cores;
		host->nodes = own.nodes;
		host->gpu = own.gpu;
	} else {
		host_benchmark_run(host, solver->team, tries, solver->work);
	}
	fit_all_corrections(solver, known, tries, thorough);
	solver->schedule.count = 0;
	free(known);
	return true;
}

struct margin_host margin_solver_host(const struct margin_solver *solver)
{
	return solver->host;
}

bool margin_solver_plan(struct margin_solver *solver, const struct margin_snapshot *snapshot,
			const struct margin_host *host, double deadline_ms,
			struct margin_plan *plan, struct margin_verdict *verdict)
{
	struct known_plasma *known = snapshot ? NULL : known_plasma_create();
	if (!snapshot && !known) {
		margin_verdict_clear(verdict);
		return equilibrium_refuse_memory(verdict);
	}
	solver->call_options = known ? options_for_known(solver->options) : solver->options;
	deadline_ms = deadline_ms > 0 ? deadline_ms : INFINITY;
	*plan = (struct margin_plan){0};
	bool made = solver_prepare(solver, known ? &known->snapshot : snapshot, host,
				   (struct deadline){0}, deadline_ms, verdict);
	if (made) {
		struct analysis *analysis = &solver->analysis;
		schedule_describe(&solver->schedule, analysis, plan);
		model_correct(host, MARGIN_IN_CACHE, &analysis->stopwatch.modelled[MARGIN_IN_CACHE],
			      &plan->predicted);
		for (int stage = 0; stage < MARGIN_STAGES; stage++) {
			plan->predicted_ms += plan->predicted.ms[stage];
		}
		plan->coarsened = solver->schedule.coarsened;
		plan->fits = solver->schedule.fits && plan->predicted_ms <= deadline_ms;
	}
	solver->schedule.count = 0;
	free(known);
	return made;
}
