#include "client/marginctl/output/report/outputs.h"

#include "client/marginctl/command.h"
#include "client/marginctl/output/print.h"
#include "client/marginctl/output/report/html.h"
#include "protocol/codec/json.h"
#include "protocol/geqdsk.h"
#include "protocol/web/picture_json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { OPTION_REPORT = 0x7000, OPTION_MODE_OUT };
enum { REPORT_PICTURES_MAX = 300 }; /* about 70 kB each */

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
	const char *ending = strrchr(output->path, '.');
	return ending && strcasecmp(ending, ".csv") == 0;
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;
	return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* `--report scan/g*`, with the report's name forgotten, would destroy the first of the scan. */
static bool is_equilibrium(const char *path)
{
	char why[MARGIN_DETAIL_SIZE];
	struct geqdsk file;
	struct stat facts;
	if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || !geqdsk_read(path, &file, why)) {
		return false;
	}
	geqdsk_free(&file);
	return true;
}

static bool is_safe_to_write(const struct outputs *outputs, const struct settings *settings,
			     const char *path)
{
	if (!path) {
		return true;
	}
	bool precious = is_same_file(path, settings->wall_file) || is_equilibrium(path);
	for (int i = 0; i < outputs->input_count && !precious; i++) {
		precious = is_same_file(path, outputs->inputs[i]);
	}
	if (precious) {
		command_fail("will not write over %s, which is an input or an equilibrium", path);
	}
	return !precious;
}

static bool fail_to_write(const struct output *output)
{
	command_fail("cannot write %s: %s", output->path, strerror(errno));
	return false;
}

static bool open_output(struct output *output)
{
	output->stream = output->path ? fopen(output->path, "we") : NULL;
	return !output->path || output->stream || fail_to_write(output);
}

static bool is_thinned(const struct outputs *outputs, int mode_count)
{
	return (int64_t)outputs->input_count * mode_count > REPORT_PICTURES_MAX;
}

bool outputs_open(struct outputs *outputs, const struct settings *settings, char *const *inputs,
		  int input_count)
{
	outputs->inputs = inputs;
	outputs->input_count = input_count;
	if (!is_safe_to_write(outputs, settings, outputs->report.path) ||
	    !is_safe_to_write(outputs, settings, outputs->modes.path) ||
	    !open_output(&outputs->report)) {
		return false;
	}
	if (is_same_file(outputs->report.path, outputs->modes.path)) {
		command_fail("--report and --mode-out need a file each");
		return false;
	}
	if (!open_output(&outputs->modes)) {
		return false;
	}
	if (outputs->report.stream) {
		html_begin(outputs->report.stream, settings,
			   is_thinned(outputs, settings->solver.n_count));
	}
	if (outputs->modes.stream && is_csv(&outputs->modes)) {
		fputs("input,n,m,psi_n,q,y_real,y_imaginary\n", outputs->modes.stream);
	}
	return true;
}

/* A long scan keeps only each file's least stable mode, and a longer one only every few files. */
static bool is_in_report(const struct outputs *outputs, int index,
			 const struct margin_verdict *verdict, int mode)
{
	int stride = (outputs->input_count + REPORT_PICTURES_MAX - 1) / REPORT_PICTURES_MAX;
	return outputs->report.stream &&
	       (!is_thinned(outputs, verdict->mode_count) ||
		(index % stride == 0 && mode == picture_choose_mode(verdict)));
}

static void print_csv(FILE *stream, int index, const struct margin_picture *picture)
{
	for (int h = 0; h < picture->harmonic_count; h++) {
		for (int i = 0; i < MARGIN_PICTURE_RADII; i++) {
			fprintf(stream, "%d,%d,%d,%.7g,%.7g,%.7g,%.7g\n", index + 1, picture->n,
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

struct output_texts outputs_prepare(const struct outputs *outputs, int index,
				    struct margin_solver *solver,
				    const struct verdict_message *message)
{
	struct output_texts texts = {0};
	if (!outputs->report.stream && !outputs->modes.stream) {
		return texts;
	}
	size_t size;
	FILE *modes = command_need(open_memstream(&texts.modes, &size));
	bool as_csv = outputs->modes.stream && is_csv(&outputs->modes);
	bool as_json = outputs->modes.stream && !as_csv;
	json_t *shown = file_result_to_json(outputs->inputs[index], message);
	json_t *full = json_deep_copy(shown);
	json_object_del(shown, "rationals");
	struct margin_picture *picture = command_need(malloc(sizeof *picture));
	for (int mode = 0; mode < message->result.mode_count; mode++) {
		bool in_report = is_in_report(outputs, index, &message->result, mode);
		if ((!in_report && !outputs->modes.stream) ||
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
	if (outputs->report.stream) {
		html_add_result(outputs->report.stream, texts.report);
	}
	if (outputs->modes.stream) {
		fputs(texts.modes, outputs->modes.stream);
	}
	free(texts.report);
	free(texts.modes);
}

static bool close_output(struct output *output)
{
	if (!output->stream) {
		return true;
	}
	bool failed = ferror(output->stream);
	return (fclose(output->stream) == 0 && !failed) || fail_to_write(output);
}

bool outputs_close(struct outputs *outputs)
{
	if (outputs->report.stream) {
		html_end(outputs->report.stream);
	}
	bool report_written = close_output(&outputs->report);
	return close_output(&outputs->modes) && report_written;
}
