#include "protocol/story/redraw.h"

#include "protocol/codec/json.h"
#include "protocol/codec/text.h"
#include "protocol/files/machine_file.h"
#include "protocol/messages/measurements.h"
#include "protocol/story/recorded.h"
#include "protocol/web/picture_json.h"

#include <stdlib.h>
#include <string.h>

/* Too large for a stack. Only the pages that are used take memory. */
struct workspace {
	struct snapshot_message snapshot;
	struct margin_magnetics magnetics;
	struct margin_verdict verdict;
	struct margin_picture picture;
	double storage[WIRE_SNAPSHOT_BYTES_MAX / sizeof(double)];
};

static bool prepare_solver(struct redraw *redraw, struct settings settings,
			   const struct verdict_message *row, char why[MARGIN_DETAIL_SIZE])
{
	settings.solver.threads = 1;
	settings.solver.backend = MARGIN_BACKEND_CPU;
	settings.solver.n_count = row->result.mode_count;
	for (int i = 0; i < row->result.mode_count; i++) {
		settings.solver.n[i] = row->result.modes[i].n;
	}
	if ((row->wall[0] && !settings_set(&settings, "wall", row->wall, why)) ||
	    (row->sawtooth[0] && !settings_set(&settings, "sawtooth", row->sawtooth, why))) {
		return false;
	}
	if (!redraw->solver || settings_solver_differs(&redraw->solver_settings, &settings)) {
		margin_solver_destroy(redraw->solver);
		redraw->solver = settings_create_solver(&settings, why);
		redraw->solver_settings = settings;
	}
	return redraw->solver;
}

static void release_machine(struct redraw *redraw)
{
	margin_reconstructor_destroy(redraw->reconstructor);
	machine_file_free(redraw->machine);
	redraw->reconstructor = NULL;
	redraw->machine = NULL;
}

static bool prepare_machine(struct redraw *redraw, const char *path, char why[MARGIN_DETAIL_SIZE])
{
	if (!*path) {
		return text_fail(why, "it is of raw magnetics, which need --machine");
	}
	if (!redraw->reconstructor || strcmp(redraw->machine_path, path) != 0) {
		release_machine(redraw);
		snprintf(redraw->machine_path, sizeof redraw->machine_path, "%s", path);
		redraw->machine = machine_file_read(path, why);
		if (redraw->machine) {
			redraw->reconstructor = margin_reconstructor_create(redraw->machine, why);
		}
	}
	return redraw->reconstructor;
}

static const struct margin_snapshot *fit_again(struct redraw *redraw, struct workspace *work,
					       const struct margin_call *call,
					       char why[MARGIN_DETAIL_SIZE])
{
	if (!measurements_unpack(work->snapshot.measurements, redraw->machine, &work->magnetics,
				 why)) {
		return NULL;
	}
	if (!margin_reconstruct(redraw->reconstructor, &work->magnetics, call, &work->verdict)) {
		text_fail(why, "%s", work->verdict.detail);
		return NULL;
	}
	return margin_reconstructor_fit(redraw->reconstructor)->snapshot;
}

static bool solve_again(struct redraw *redraw, const char *machine_path, struct workspace *work,
			const struct margin_call *call, char why[MARGIN_DETAIL_SIZE])
{
	const struct margin_snapshot *snapshot = &work->snapshot.equilibrium;
	if (work->snapshot.kind != SNAPSHOT_EQUILIBRIUM) {
		bool ready = prepare_machine(redraw, machine_path, why);
		snapshot = ready ? fit_again(redraw, work, call, why) : NULL;
	}
	if (!snapshot) {
		return false;
	}
	margin_solve(redraw->solver, snapshot, call, &work->verdict);
	return margin_solver_picture(redraw->solver, 0, call->cancel, &work->picture) ||
	       text_fail(why, "%s",
			 work->verdict.detail[0] ? work->verdict.detail : "no mode found");
}

json_t *redraw_mode(struct redraw *redraw, const struct settings *settings,
		    const struct verdict_message *row, const atomic_bool *cancel)
{
	int deciding = picture_choose_mode(&row->result);
	if (deciding < 0) {
		return json_pack("{ss}", "absent", "This verdict has no mode.");
	}
	struct recording_entry entry;
	struct recording_reader *recording = recorded_find(settings->state_dir, row, &entry);
	if (!recording) {
		return json_pack(
			"{ss}", "absent",
			"There is no recording of this moment. With --record all, the daemon "
			"keeps every one.");
	}
	char why[MARGIN_DETAIL_SIZE] = "out of memory";
	const struct margin_call call = {.only_n = row->result.modes[deciding].n, .cancel = cancel};
	struct workspace *work = calloc(1, sizeof *work);
	bool drawn = work &&
		     snapshot_message_decode(entry.snapshot, entry.snapshot_size, work->storage,
					     &work->snapshot, why) &&
		     prepare_solver(redraw, *settings, row, why) &&
		     solve_again(redraw, settings->machine, work, &call, why);
	json_t *answer;
	if (drawn) {
		answer = json_pack("{so so}", "shape",
				   picture_to_json(&work->picture, PICTURE_FOR_DRAWING), "margin",
				   json_real_or_null(work->verdict.margin));
	} else {
		answer =
			json_pack("{ss+}", "absent", "The recording cannot be solved again: ", why);
	}
	free(work);
	recording_close(recording);
	return answer;
}

void redraw_release(struct redraw *redraw)
{
	release_machine(redraw);
	margin_solver_destroy(redraw->solver);
	redraw->solver = NULL;
}
