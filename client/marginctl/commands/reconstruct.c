/* marginctl reconstruct: from measurements to verdicts in this process. */
#include "client/marginctl/command.h"
#include "client/marginctl/output/csv.h"
#include "client/marginctl/output/fit_report.h"
#include "client/marginctl/output/print.h"
#include "client/marginctl/output/report/outputs.h"
#include "protocol/codec/json.h"
#include "protocol/codec/text.h"
#include "protocol/files/efit_name.h"
#include "protocol/files/machine_file.h"
#include "protocol/files/measurement_file.h"
#include "protocol/geqdsk.h"
#include "protocol/messages/fit_json.h"
#include "protocol/messages/measurements.h"
#include "protocol/settings/settings.h"
#include "protocol/store/recording.h"
#include "solver/checks/checker.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MACHINE = 0x400, OUT_DIR, CSV, CHANNELS, DIAMAGNETIC, NEGATIVE_PRESSURE };

struct run {
	const struct invocation *invocation;
	struct settings settings;
	struct outputs outputs;
	const char *machine_path, *out_dir, *path;
	bool json, csv, show_channels, fit_diamagnetic_flux, allow_negative_pressure;

	struct margin_machine *machine;
	struct margin_reconstructor *reconstructor;
	struct margin_solver *solver;
	struct margin_history *history;
	struct margin_checker *checker;
	struct margin_magnetics magnetics;
	json_t *names_written;		    /* as a set */
	struct margin_equilibrium gathered; /* what any slice assumed */
	long slices;
	int status;
	bool write_failed;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct run *run = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &run->settings;
		state->child_inputs[1] = &run->outputs;
		return 0;
	case MACHINE:
		run->machine_path = value;
		return 0;
	case OUT_DIR:
		run->out_dir = value;
		return 0;
	case CSV:
		run->csv = true;
		return 0;
	case CHANNELS:
		run->show_channels = true;
		return 0;
	case DIAMAGNETIC:
		run->fit_diamagnetic_flux = true;
		return 0;
	case NEGATIVE_PRESSURE:
		run->allow_negative_pressure = true;
		return 0;
	case ARGP_KEY_ARG:
		run->path = value;
		return state->arg_num == 0 ? 0 : ARGP_ERR_UNKNOWN;
	case ARGP_KEY_END:
		if (!run->path || !run->machine_path) {
			argp_error(state,
				   "name the machine with --machine, and one file of measurements");
		}
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static void parse(struct invocation *invocation, struct run *run)
{
	static const struct argp_option options[] = {
		{"machine", MACHINE, "FILE", 0, "The machine description (required)", 0},
		{"out-dir", OUT_DIR, "DIR", 0, "Write each equilibrium here as G-EQDSK", 0},
		{"csv", CSV, NULL, 0, "Print a table for a spreadsheet", 0},
		{"channels", CHANNELS, NULL, 0,
		 "List every channel's reading, fit and chi-squared (--json always does)", 0},
		{"diamagnetic", DIAMAGNETIC, NULL, 0, "Fit the diamagnetic flux too", 0},
		{"allow-negative-pressure", NEGATIVE_PRESSURE, NULL, 0,
		 "Let the fitted pressure go below zero", 0},
		{0},
	};
	const struct argp_child children[] = {
		{settings_solver_argp(), 0, NULL, 0}, {&outputs_argp, 0, NULL, 0}, {0}};
	const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "--machine FILE MEASUREMENTS",
		.doc = "Fit an equilibrium to each time slice of magnetic measurements, and solve "
		       "it here, with no daemon and no deadline.\v"
		       "MEASUREMENTS is JSON Lines, CSV with a column for each channel, a "
		       "recording, "
		       "or - for standard input. Prints one result a slice. The exit status is "
		       "that "
		       "of analyze: the highest over the slices.\n\n"
		       "Examples:\n"
		       "  marginctl simulate --out-dir shot\n"
		       "  marginctl reconstruct --machine shot/machine.json "
		       "shot/measurements.jsonl",
		.children = children,
	};
	settings_default(&run->settings);
	command_parse(invocation, &argp, run);
	if (invocation->json && run->csv) {
		exit(command_fail("choose one of --csv and --json"));
	}
	run->json = invocation->json;
	run->invocation = invocation;
}

/* Leaves the path empty if nothing was written. */
static void write_equilibrium(struct run *run, char path[PATH_MAX])
{
	const struct margin_snapshot *snapshot = margin_reconstructor_export(run->reconstructor);
	if (!snapshot) {
		return;
	}
	char name[EFIT_NAME_SIZE];
	efit_name_write(name, run->magnetics.shot, run->magnetics.time_s);
	if (json_object_get(run->names_written, name)) {
		snprintf(path, PATH_MAX, "%s/%s-%ld", run->out_dir, name, run->slices);
	} else {
		snprintf(path, PATH_MAX, "%s/%s", run->out_dir, name);
		json_object_set_new(run->names_written, name, json_true());
	}
	struct output_file file;
	bool written = command_output_open(run->invocation, &file, path, GEQDSK_OWN_TITLE);
	if (written) {
		geqdsk_write(file.stream, snapshot, run->magnetics.shot, run->magnetics.time_s);
		written = command_output_commit(&file);
	}
	if (!written) {
		run->write_failed = true;
		path[0] = '\0';
	}
}

static void print_slice(const struct run *run, long line, const struct verdict_message *message,
			const struct margin_fit *fit, const char *geqdsk_path)
{
	if (run->csv) {
		if (run->slices == 1) {
			csv_print_file_heading(&run->settings.solver);
		}
		csv_print_file_row(run->path, message, &run->settings.solver);
		return;
	}
	if (!run->json) {
		fit_report_print(message, fit, run->slices == 1);
		if (run->show_channels && fit) {
			fit_report_print_channels(run->machine, fit);
		}
		return;
	}
	json_t *object = file_result_to_json(run->path, message);
	json_object_set_new(object, "line", json_integer(line));
	json_object_set_new(object, "geqdsk",
			    geqdsk_path[0] ? json_string(geqdsk_path) : json_null());
	json_object_set_new(object, "fit", fit ? fit_to_json(run->machine, fit) : json_null());
	json_print_line(stdout, object);
}

/* For run->magnetics or, unless `refusal` is NULL, for a slice that could not be read. */
static void handle_slice(struct run *run, long line, const char *refusal)
{
	struct verdict_message message;
	struct margin_verdict verdict;
	const struct margin_fit *fit = NULL;
	char geqdsk_path[PATH_MAX] = "";
	run->slices++;
	verdict_message_clear(&message);
	margin_verdict_clear(&verdict);
	if (refusal) {
		margin_verdict_refuse(&verdict, MARGIN_REASON_BAD_INPUT, "%s", refusal);
	} else {
		run->magnetics.fit_diamagnetic_flux |= run->fit_diamagnetic_flux;
		run->magnetics.allow_negative_pressure |= run->allow_negative_pressure;
		struct margin_call in_stream = {.history = run->history};
		margin_solve_magnetics(run->reconstructor, run->solver, &run->magnetics, &in_stream,
				       &verdict);
		fit = margin_reconstructor_fit(run->reconstructor);
		struct margin_check_call call = {.time_s = run->magnetics.time_s};
		margin_check(run->checker, fit->snapshot, &call, &verdict);
		if (run->out_dir) {
			write_equilibrium(run, geqdsk_path);
		}
	}
	verdict_message_set_result(&message, &verdict);
	settings_name_in_verdict(&run->settings, &message);
	message.label.shot = run->magnetics.shot;
	message.label.time_s = run->magnetics.time_s;
	print_slice(run, line, &message, fit && fit->channels[0] ? fit : NULL, geqdsk_path);
	fflush(stdout);
	fit_report_gather(&run->gathered, &verdict.equilibrium);
	outputs_append(&run->outputs, outputs_prepare(&run->outputs, run->slices - 1, run->path,
						      run->solver, &message));
	run->status = command_exit_for(run->status, &verdict);
	margin_magnetics_clear(&run->magnetics);
}

/* So that a report can spread its pictures over the shot. 0 for a pipe, which can be read once. */
static long count_slices(const char *path)
{
	struct stat facts;
	if (strcmp(path, "-") == 0 || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode)) {
		return 0;
	}
	struct loader *loader = command_need(loader_open(&path, 1));
	long count = loader_expected(loader);
	loader_close(loader);
	return count;
}

/* Not through the loader, which would wait for the end of a pipe. */
static void handle_measurements(struct run *run)
{
	char why[MARGIN_DETAIL_SIZE];
	struct measurement_file *file = measurement_file_open(run->path, why);
	if (!file && !run->json) {
		command_fail("%s: %s", run->path, why);
		return;
	}
	json_t *slice;
	enum measurement_status status;
	while (file && (status = measurement_file_next(file, &slice, why)) != MEASUREMENT_END) {
		long line = measurement_file_line(file);
		bool read = status == MEASUREMENT_SLICE;
		if (read) {
			read = measurements_decode(slice, run->machine, &run->magnetics, why) ||
			       text_fail(why, "line %ld: %s", line, why);
			json_decref(slice);
		}
		handle_slice(run, line, read ? NULL : why);
	}
	if (run->slices == 0) {
		handle_slice(run, 0, file ? "the file has a header and no measurements" : why);
	}
	measurement_file_close(file);
}

static void handle_recording(struct run *run)
{
	char why[MARGIN_DETAIL_SIZE];
	struct loader *loader = command_need(loader_open(&run->path, 1));
	struct loaded loaded;
	enum loader_step step;
	while ((step = loader_next(loader, &loaded, why)) != LOADER_END) {
		const struct snapshot_message *message = &loaded.message;
		bool read = step == LOADER_SNAPSHOT;
		if (read && message->kind != SNAPSHOT_MAGNETICS) {
			read = text_fail(
				why, "it holds an equilibrium, which needs 'marginctl analyze'");
		}
		read = read && measurements_unpack(message->measurements, run->machine,
						   &run->magnetics, why);
		run->magnetics.shot = message->label.shot;
		run->magnetics.time_s = message->label.time_s;
		handle_slice(run, loaded.index + 1, read ? NULL : why);
		free(loaded.storage);
	}
	loader_close(loader);
}

static int handle_file(struct run *run)
{
	long expected = run->outputs.report.path ? count_slices(run->path) : 0;
	if (!outputs_open(&run->outputs, run->invocation, &run->settings, expected)) {
		return EXIT_REFUSED;
	}
	margin_magnetics_clear(&run->magnetics);
	if (recording_is_one(run->path)) {
		handle_recording(run);
	} else {
		handle_measurements(run);
	}
	if (!run->json && !run->csv) {
		print_assumed(&run->gathered);
	}
	if (run->slices == 0) {
		command_output_discard(&run->outputs.report.file);
		command_output_discard(&run->outputs.modes.file);
		return EXIT_REFUSED;
	}
	return outputs_close(&run->outputs) && !run->write_failed ? run->status : EXIT_REFUSED;
}

static int prepare(struct run *run)
{
	char why[MARGIN_DETAIL_SIZE];
	run->machine = machine_file_read(run->machine_path, why);
	if (!run->machine ||
	    !(run->reconstructor = margin_reconstructor_create(run->machine, why))) {
		return command_fail("%s: %s", run->machine_path, why);
	}

	command_join_ranks(&run->settings.solver);
	run->solver = settings_create_solver(&run->settings, why);
	if (!run->solver ||
	    !(run->checker = margin_checker_create(run->solver, run->machine, why))) {
		return command_fail("%s", why);
	}
	return run->out_dir && !command_make_folder(run->out_dir) ? EXIT_REFUSED : 0;
}

int command_reconstruct(struct invocation *invocation)
{
	struct run *run = command_need(calloc(1, sizeof *run));
	parse(invocation, run);
	run->names_written = command_need(json_object());
	run->history = command_need(margin_history_create());
	int status = prepare(run);
	status = status ? status : handle_file(run);
	json_decref(run->names_written);
	margin_checker_destroy(run->checker);
	margin_history_destroy(run->history);
	margin_solver_destroy(run->solver);
	margin_reconstructor_destroy(run->reconstructor);
	machine_file_free(run->machine);
	free(run);
	return status;
}
