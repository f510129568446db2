#include "daemon/solving/engine.h"

#include "protocol/json.h"
#include "protocol/machine_file.h"
#include "protocol/measurements.h"
#include "protocol/text.h"

#include <stdlib.h>

static bool load_machine(struct engine *engine, const char *path, char why[MARGIN_DETAIL_SIZE])
{
	engine->machine = machine_file_read(path, why);
	if (engine->machine) {
		engine->reconstructor = margin_reconstructor_create(engine->machine, why);
	}
	return engine->reconstructor || text_fail(why, "machine %s: %s", path, why);
}

struct engine *engine_create(const struct settings *settings, char why[MARGIN_DETAIL_SIZE])
{
	struct engine *engine = calloc(1, sizeof *engine);
	struct margin_options options;
	if (!engine) {
		text_fail(why, "out of memory");
		return NULL;
	}
	if (settings_load_solver(settings, &options, why)) {
		engine->solver = margin_solver_create(&options, why);
		settings_release_solver(&options);
	}
	if (!engine->solver ||
	    (*settings->machine && !load_machine(engine, settings->machine, why))) {
		engine_destroy(engine);
		return NULL;
	}
	engine->facts = margin_solver_facts(engine->solver);
	return engine;
}

void engine_destroy(struct engine *engine)
{
	if (!engine) {
		return;
	}
	if (engine->reconstructor) {
		margin_reconstructor_destroy(engine->reconstructor);
	}
	if (engine->machine) {
		machine_file_free(engine->machine);
	}
	if (engine->solver) {
		margin_solver_destroy(engine->solver);
	}
	free(engine);
}

static bool read_magnetics(struct engine *engine, struct wire_span measurements,
			   char why[MARGIN_DETAIL_SIZE])
{
	if (!engine->machine) {
		return text_fail(why,
				 "raw magnetics need a machine: start margind with --machine FILE");
	}
	json_t *slice = json_from_packed(measurements);
	bool good =
		slice ? measurements_decode(slice, engine->machine, &engine->magnetics, why)
		      : text_fail(why, "\"measurements\" may hold only what JSON can: no binary, "
				       "and only texts as keys");
	json_decref(slice);
	return good;
}

const struct margin_snapshot *engine_solve(struct engine *engine,
					   const struct snapshot_message *snapshot,
					   const struct margin_call *call,
					   struct margin_verdict *verdict)
{
	if (snapshot->kind == SNAPSHOT_EQUILIBRIUM) {
		margin_solve(engine->solver, &snapshot->equilibrium, call, verdict);
		return &snapshot->equilibrium;
	}
	char why[MARGIN_DETAIL_SIZE];
	if (!read_magnetics(engine, snapshot->measurements, why)) {
		margin_verdict_clear(verdict);
		margin_verdict_refuse(verdict, MARGIN_REASON_BAD_INPUT, "%s", why);
		return NULL;
	}
	margin_solve_magnetics(engine->reconstructor, engine->solver, &engine->magnetics, call,
			       verdict);
	return margin_reconstructor_fit(engine->reconstructor)->snapshot;
}
