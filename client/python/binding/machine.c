/* A machine that the package holds, and the fits to its measurements. */
#include "client/python/binding/snapshot.h"
#include "client/python/binding/solver.h"
#include "protocol/codec/json.h"
#include "protocol/files/machine_file.h"
#include "protocol/messages/fit_json.h"
#include "protocol/messages/measurements.h"

#include <stdlib.h>
#include <string.h>

struct binding_machine *binding_machine_create(const char *path, const char *text, char *why)
{
	struct binding_machine *made = calloc(1, sizeof *made);
	if (!made) {
		return NULL;
	}
	made->machine =
		path ? machine_file_read(path, why) : machine_file_parse(text, strlen(text), why);
	if (!made->machine) {
		free(made);
		return NULL;
	}
	return made;
}

void binding_machine_destroy(struct binding_machine *machine)
{
	margin_reconstructor_destroy(machine->reconstructor);
	machine_file_free(machine->machine);
	free(machine);
}

struct margin_history *binding_history_create(void)
{
	return margin_history_create();
}

void binding_history_destroy(struct margin_history *history)
{
	margin_history_destroy(history);
}

static bool read_slice(struct binding_machine *machine, struct wire_span measurements, char *why)
{
	if (!machine->reconstructor) {
		machine->reconstructor = margin_reconstructor_create(machine->machine, why);
	}
	json_t *slice = json_from_packed(measurements);
	bool read = machine->reconstructor &&
		    measurements_decode(slice, machine->machine, &machine->magnetics, why);
	json_decref(slice);
	return read;
}

struct binding_reply binding_reconstruct(struct binding_solver *solver,
					 struct binding_machine *machine,
					 struct margin_history *history,
					 const struct binding_snapshot *slice, bool diamagnetic,
					 bool allow_negative_pressure)
{
	const struct snapshot_message *message = &slice->loaded.message;
	const char *objection = snapshot_objection(slice, SNAPSHOT_MAGNETICS);
	char why[MARGIN_DETAIL_SIZE];
	if (!objection && !read_slice(machine, message->measurements, why)) {
		objection = why;
	}
	machine->label = message->label;
	machine->fitted = solver_accept(solver, objection);
	if (machine->fitted) {
		machine->magnetics.fit_diamagnetic_flux |= diamagnetic;
		machine->magnetics.allow_negative_pressure |= allow_negative_pressure;
		struct margin_call in_stream = {.history = history};
		margin_solve_magnetics(machine->reconstructor, solver->solver, &machine->magnetics,
				       &in_stream, &solver->verdict);
		solver_check(solver, margin_reconstructor_fit(machine->reconstructor)->snapshot,
			     message->label.time_s);
	}
	return solver_reply(solver, &message->label);
}

struct binding_reply binding_fit(const struct binding_machine *machine)
{
	const struct margin_fit *fit =
		machine->fitted ? margin_reconstructor_fit(machine->reconstructor) : NULL;
	bool converged = fit && fit->channels[0];
	return reply_json(converged ? fit_to_json(machine->machine, fit) : json_null());
}

struct binding_reply binding_fitted_equilibrium(struct binding_machine *machine)
{
	const struct margin_snapshot *fitted =
		machine->fitted ? margin_reconstructor_export(machine->reconstructor) : NULL;
	if (!fitted) {
		return reply_json(json_null());
	}
	return reply_snapshot(
		&(struct snapshot_message){.label = machine->label, .equilibrium = *fitted});
}
