#include "client/marginctl/output/report/outputs.h"

#include "client/marginctl/command.h"
#include "client/marginctl/output/print.h"
#include "client/marginctl/output/report/html.h"
#include "protocol/codec/json.h"
#include "protocol/web/picture_json.h"

#include <stdlib.h>
#include <string.h>

enum { OPTION_REPORT = 0x7000, OPTION_MODE_OUT };
enum { REPORT_PICTURES_MAX = 300 }; /* about 70 kB each */

/* Past the count that was expected, there are taken to be this many times as many as so far. */
enum { UNCOUNTED_GUESS = 4 };

/* By these a later run knows the files for its own. */
static const char MODES_HEADING[] = "input,n,m,psi_n,q,y_real,y_imaginary",
		  MODES_MARK[] = "margind modes";

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct outputs *outputs = state->input;
	if (key != OPTION_REPORT && key != OPTION_MODE_OUT) {
		return ARGP_ERR_UNKNOWN;
	}
	(key == OPTION_REPORT ? &outputs->report : &outputs->modes)->path = value;
	return 0;
}

const struct argp outputs_argp = {
	.options =
		(const struct argp_option[]){
			{"report", OPTION_REPORT, "FILE.html", 0,
			 "write the margins and pictures of the modes as one self-contained page",
			 0},
			{"mode-out", OPTION_MODE_OUT, "FILE", 0,
			 "write the eigenfunctions: a line of JSON for each input, or CSV if FILE "
			 "ends in .csv",
			 0},
			{0},
		},
	.parser = parse_option,
};

static bool is_csv(const struct output *output)
{
	const char *ending = output->path ? strrchr(output->path, '.') : NULL;
	return ending && strcasecmp(ending, ".csv") == 0;
}

bool outputs_open(struct outputs *outputs, const struct invocation *invocation,
		  const struct settings *settings, long input_count)
{
	struct output *report = &outputs->report, *modes = &outputs->modes;
	outputs->input_count = input_count;
	if (report->path && modes->path && strcmp(report->path, modes->path) == 0) {
		command_fail("--report and --mode-out need a file each");
		return false;
	}
	if (report->path &&
	    !command_output_open(invocation, &report->file, report->path, HTML_MARK)) {
		return false;
	}
	if (modes->path && !command_output_open(invocation, &modes->file, modes->path,
						is_csv(modes) ? MODES_HEADING : MODES_MARK)) {
		command_output_discard(&report->file);
		return false;
	}
	if (outputs->report.file.stream) {
		html_begin(outputs->report.file.stream,
			   json_pack("{so}", "settings", html_describe_settings(settings)));
	}
	if (outputs->modes.file.stream && is_csv(&outputs->modes)) {
		fprintf(outputs->modes.file.stream, "%s\n", MODES_HEADING);
	}
	return true;
}

/* A long scan keeps only each file's deciding mode, and a longer one only every few files. */
static bool is_in_report(const struct outputs *outputs, long index,
			 const struct margin_verdict *verdict, int mode)
{
	long count =
		index < outputs->input_count ? outputs->input_count : UNCOUNTED_GUESS * (index + 1);
	long stride = (count + REPORT_PICTURES_MAX - 1) / REPORT_PICTURES_MAX;
	bool all_fit = count * verdict->mode_count <= REPORT_PICTURES_MAX;
	return outputs->report.file.stream &&
	       (all_fit || (index % stride == 0 && mode == picture_choose_mode(verdict)));
}

static void print_csv(FILE *stream, long index, const struct margin_picture *picture)
{
	for (int h = 0; h < picture->harmonic_count; h++) {
		for (int i = 0; i < MARGIN_PICTURE_RADII; i++) {
			fprintf(stream, "%ld,%d,%d,%.7g,%.7g,%.7g,%.7g\n", index + 1, picture->n,
				picture->m_low + h, picture->psi_n[i], picture->q[i],
				picture->y_real[h][i], picture->y_imaginary[h][i]);
		}
	}
}

static void add_shape(json_t *result, int mode, const struct margin_picture *picture,
		      enum picture_detail detail)
{
	json_object_set_new(json_array_get(json_object_get(result, "modes"), mode), "shape",
			    picture_to_json(picture, detail));
}

struct output_texts outputs_prepare(const struct outputs *outputs, long index, const char *path,
				    struct margin_solver *solver,
				    const struct verdict_message *message)
{
	struct output_texts texts = {0};
	if (!outputs->report.file.stream && !outputs->modes.file.stream) {
		return texts;
	}
	size_t size;
	FILE *modes = command_need(open_memstream(&texts.modes, &size));
	bool as_csv = outputs->modes.file.stream && is_csv(&outputs->modes);
	bool as_json = outputs->modes.file.stream && !as_csv;
	json_t *shown = file_result_to_json(path, message);
	json_t *full = json_pack("{ss}", "content", MODES_MARK);
	json_object_update_new(full, json_deep_copy(shown));
	json_object_del(shown, "rationals");
	struct margin_picture *picture = command_need(malloc(sizeof *picture));
	for (int mode = 0; mode < message->result.mode_count; mode++) {
		bool in_report = is_in_report(outputs, index, &message->result, mode);
		if (!in_report) {
			json_object_set_new(
				shown, "absent",
				json_string("Left out to keep this long report small."));
		}
		if ((!in_report && !outputs->modes.file.stream) ||
		    !margin_solver_picture(solver, mode, NULL, picture)) {
			continue;
		}
		if (in_report) {
			add_shape(shown, mode, picture, PICTURE_FOR_DRAWING);
		}
		if (as_json) {
			add_shape(full, mode, picture, PICTURE_IN_FULL);
		} else if (as_csv) {
			print_csv(modes, index, picture);
		}
	}
	if (as_json) {
		json_print_line(modes, json_incref(full));
	}
	fclose(modes);
	texts.report = command_need(json_dumps(shown, JSON_LINE_FLAGS | JSON_COMPACT));
	json_decref(shown);
	json_decref(full);
	free(picture);
	return texts;
}

void outputs_append(struct outputs *outputs, struct output_texts texts)
{
	if (outputs->report.file.stream) {
		html_add_result(outputs->report.file.stream, texts.report);
	}
	if (outputs->modes.file.stream) {
		fputs(texts.modes, outputs->modes.file.stream);
	}
	free(texts.report);
	free(texts.modes);
}

static bool close_output(struct output *output)
{
	return !output->file.stream || command_output_commit(&output->file);
}

bool outputs_close(struct outputs *outputs)
{
	if (outputs->report.file.stream) {
		html_end(outputs->report.file.stream);
	}
	bool report_written = close_output(&outputs->report);
	return close_output(&outputs->modes) && report_written;
}
