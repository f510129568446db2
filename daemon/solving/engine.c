#include "daemon/solving/engine.h"

#include "protocol/codec/text.h"
#include "protocol/files/host_file.h"
#include "protocol/files/machine_file.h"
#include "protocol/messages/measurements.h"
#include "solver/mesh/resolution.h"
#include "solver/support/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool load_machine(struct engine *engine, const char *path, char why[MARGIN_DETAIL_SIZE])
{
	engine->machine = machine_file_read(path, why);
	if (engine->machine) {
		engine->reconstructor = margin_reconstructor_create(engine->machine, why);
	}
	return engine->reconstructor || text_fail(why, "machine %s: %s", path, why);
}

static bool add_checks(struct engine *engine, struct spare_process *spare,
		       char why[MARGIN_DETAIL_SIZE])
{
	struct margin_checker *checker =
		margin_checker_create(engine->solvers[SEAT_MAIN], engine->machine, why);
	if (!checker) {
		return false;
	}
	engine->checkers[SEAT_MAIN] = checker;
	engine->checking = checking_create(checker, spare, &engine->spare_options);
	return engine->checking || text_fail(why, "out of memory");
}

/* Several n have a core each already. With many cores, waiting for all of them beats having one.
 * The daemon does without where there is no memory for it. */
static void add_second_seat(struct engine *engine, struct margin_options options)
{
	enum { THREADS_MOST = 4 };
	struct margin_host host = margin_solver_host(engine->solvers[SEAT_MAIN]);
	if (options.n_count > 1 || options.backend != MARGIN_BACKEND_CPU ||
	    resolution_is_given(&options) || host.cores < 2 || host.cores > THREADS_MOST) {
		return;
	}
	char why[MARGIN_DETAIL_SIZE];
	options.threads = 1;
	struct margin_solver *solver = margin_solver_create(&options, why);
	if (solver && margin_solver_calibrate(solver, &host, false, why)) {
		engine->checkers[SEAT_SECOND] = margin_checker_create(solver, engine->machine, why);
	}
	if (engine->checkers[SEAT_SECOND]) {
		engine->solvers[SEAT_SECOND] = solver;
	} else {
		margin_solver_destroy(solver);
	}
}

static void check_deadline(struct engine *engine, double deadline_ms)
{
	struct margin_host host = margin_solver_host(engine->solvers[SEAT_MAIN]);
	struct margin_plan plan;
	struct margin_verdict refusal;
	if (margin_solver_plan(engine->solvers[SEAT_MAIN], NULL, &host, deadline_ms, &plan,
			       &refusal) &&
	    (!plan.fits || plan.coarsened)) {
		text_fail(engine->warning,
			  "the deadline of %g ms %s: a typical plasma needs %.1f ms%s; see "
			  "'marginctl plan'",
			  deadline_ms, plan.fits ? "is tight" : "cannot be met", plan.predicted_ms,
			  plan.coarsened ? " at less than the usual resolution" : "");
	}
}

static void name_settings(struct engine *engine, const struct settings *settings)
{
	struct verdict_message named;
	settings_name_in_verdict(settings, &named);
	memcpy(engine->solved_with.wall, named.wall, sizeof named.wall);
	memcpy(engine->solved_with.sawtooth, named.sawtooth, sizeof named.sawtooth);
}

struct engine *engine_create(const struct settings *settings, int priority,
			     enum thread_role own_role, struct spare_process *checks,
			     char why[MARGIN_DETAIL_SIZE])
{
	struct engine *engine = calloc(1, sizeof *engine);
	if (!engine || !(engine->history = margin_history_create())) {
		free(engine);
		text_fail(why, "out of memory");
		return NULL;
	}
	struct margin_options options;
	if (!settings_load_solver(settings, &options, why)) {
		engine_destroy(engine);
		return NULL;
	}
	engine->spare_options =
		(struct spare_options){clock_mono_ns(), margin_options_plain(options)};
	engine->spare_options.solver.threads = 1;
	thread_take_role(ROLE_SOLVER, priority);
	struct margin_solver *solver = margin_solver_create(&options, why);
	thread_take_role(own_role, priority);
	engine->solvers[SEAT_MAIN] = solver;
	if (!solver || !host_file_calibrate(settings->state_dir, solver, why) ||
	    (*settings->machine && !load_machine(engine, settings->machine, why)) ||
	    !add_checks(engine, checks, why)) {
		engine_destroy(engine);
		return NULL;
	}
	add_second_seat(engine, options);
	engine->facts = margin_solver_facts(solver);
	name_settings(engine, settings);
	check_deadline(engine, settings->deadline_ms);
	return engine;
}

static uint64_t stamp_of(const char *path)
{
	struct stat facts;
	if (stat(path, &facts) != 0) {
		return 0;
	}
	uint64_t changed_ns = facts.st_ctim.tv_sec * UINT64_C(1000000000) + facts.st_ctim.tv_nsec;
	return (facts.st_ino << 32) + facts.st_size + changed_ns;
}

uint64_t engine_files_stamp(const struct settings *settings)
{
	return 3 * stamp_of(settings->wall_file) + stamp_of(settings->machine);
}

void engine_destroy(struct engine *engine)
{
	if (!engine) {
		return;
	}
	free(engine->checking);
	for (enum seat seat = 0; seat < SEATS; seat++) {
		margin_checker_destroy(engine->checkers[seat]);
		margin_solver_destroy(engine->solvers[seat]);
	}
	if (engine->reconstructor) {
		margin_reconstructor_destroy(engine->reconstructor);
	}
	if (engine->machine) {
		machine_file_free(engine->machine);
	}
	settings_release_solver(&engine->spare_options.solver);
	margin_history_destroy(engine->history);
	free(engine);
}

static bool read_magnetics(struct engine *engine, struct wire_span measurements,
			   char why[MARGIN_DETAIL_SIZE])
{
	if (!engine->machine) {
		return text_fail(why,
				 "raw magnetics need a machine: start margind with --machine FILE");
	}
	return measurements_unpack(measurements, engine->machine, &engine->magnetics, why);
}

const struct margin_snapshot *engine_solve(struct engine *engine, enum seat seat,
					   const struct snapshot_message *snapshot,
					   const struct margin_call *call,
					   struct margin_verdict *verdict)
{
	struct margin_call in_stream = *call;
	in_stream.history = engine->history;
	call = &in_stream;
	if (snapshot->kind == SNAPSHOT_EQUILIBRIUM) {
		margin_solve(engine->solvers[seat], &snapshot->equilibrium, call, verdict);
		return &snapshot->equilibrium;
	}
	char why[MARGIN_DETAIL_SIZE];
	if (!read_magnetics(engine, snapshot->measurements, why)) {
		margin_verdict_clear(verdict);
		margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT, "%s", why);
		return NULL;
	}
	margin_solve_magnetics(engine->reconstructor, engine->solvers[seat], &engine->magnetics,
			       call, verdict);
	return margin_reconstructor_fit(engine->reconstructor)->snapshot;
}
