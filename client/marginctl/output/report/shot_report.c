#include "client/marginctl/output/report/shot_report.h"

#include "client/marginctl/output/report/html.h"
#include "protocol/codec/json.h"
#include "protocol/story/redraw.h"
#include "protocol/story/telling.h"
#include "protocol/web/picture_json.h"

#include <stdlib.h>

enum { CHANGES_TOLD = 200, MOMENTS_DRAWN = 20 };

struct moment {
	int64_t row_id;
	bool drawn;
};

struct report {
	struct settings settings;
	struct redraw redraw;
	size_t moment_count;
	struct moment *moments;
};

/* Those that the sentences name, and the first few of them are drawn. */
static void add_named(struct report *report, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		int64_t row_id =
			json_integer_value(json_object_get(json_array_get(list, i), "row_id"));
		if (row_id) {
			bool drawn = report->moment_count < MOMENTS_DRAWN;
			report->moments[report->moment_count++] = (struct moment){row_id, drawn};
		}
	}
}

/* Of two for the same row, the one that is drawn comes first. */
static int compare_moments(const void *first, const void *second)
{
	const struct moment *a = first, *b = second;
	if (a->row_id != b->row_id) {
		return a->row_id < b->row_id ? -1 : 1;
	}
	return b->drawn - a->drawn;
}

static void gather_moments(struct report *report, const struct story *story, const json_t *told)
{
	const json_t *remarks = json_object_get(told, "remarks");
	size_t most = 1 + json_array_size(remarks) + CHANGES_TOLD + story->mark_count;
	report->moments = command_need(calloc(most, sizeof *report->moments));
	report->moments[report->moment_count++] =
		(struct moment){story_key_moment(story)->row.row_id, true};
	add_named(report, remarks);
	add_named(report, json_object_get(told, "changes"));
	for (int i = 0; i < story->mark_count; i++) {
		report->moments[report->moment_count++] =
			(struct moment){story->marks[i].row.row_id, false};
	}
	qsort(report->moments, report->moment_count, sizeof *report->moments, compare_moments);
}

static void add_mode(struct report *report, const struct verdict_message *row, json_t *result)
{
	json_t *drawn = redraw_mode(&report->redraw, &report->settings, row, NULL);
	json_t *shape = json_object_get(drawn, "shape");
	if (shape) {
		json_t *modes = json_object_get(result, "modes");
		json_object_set(json_array_get(modes, picture_choose_mode(&row->result)), "shape",
				shape);
	} else {
		json_object_update(result, drawn);
	}
	json_decref(drawn);
}

static bool add_moments(struct report *report, FILE *stream, struct log_reader *log,
			char why[MARGIN_DETAIL_SIZE])
{
	for (size_t i = 0; i < report->moment_count; i++) {
		const struct moment *moment = &report->moments[i];
		if (i > 0 && moment->row_id == moment[-1].row_id) {
			continue;
		}
		const struct verdict_message *row = log_read_row(log, moment->row_id, why);
		if (!row) {
			return false;
		}
		json_t *result = telling_moment(row, moment->row_id);
		if (moment->drawn) {
			add_mode(report, row, result);
		}
		char *text = command_need(json_dumps(result, JSON_LINE_FLAGS | JSON_COMPACT));
		html_add_result(stream, text);
		free(text);
		json_decref(result);
	}
	return true;
}

/* Consumes `told`. */
static json_t *describe(const struct story *story, json_t *told, const struct verdict_message *key)
{
	json_t *settings = json_object();
	if (key->wall[0]) {
		json_object_set_new(settings, "wall", json_string(key->wall));
		json_object_set_new(settings, "sawtooth", json_string(key->sawtooth));
	}
	return json_pack("{so so sb sb ss}", "story", told, "settings", settings, "timed",
			 story_is_timed(story), "thinned", story->stride > 1, "absent",
			 "This report draws only the deciding mode, at the moments that it names.");
}

static bool write_page(struct report *report, FILE *stream, struct log_reader *log,
		       const struct story *story, char why[MARGIN_DETAIL_SIZE])
{
	json_t *told = telling_story(story, log, CHANGES_TOLD, why);
	const struct verdict_message *key =
		told ? log_read_row(log, story_key_moment(story)->row.row_id, why) : NULL;
	if (!key) {
		json_decref(told);
		return false;
	}
	gather_moments(report, story, told);
	html_begin(stream, describe(story, told, key));
	bool whole = add_moments(report, stream, log, why);
	html_end(stream);
	return whole;
}

bool shot_report_write(const struct invocation *invocation, const char *path,
		       const char *machine_path, struct log_reader *log, const struct story *story)
{
	struct output_file file;
	if (!command_output_open(invocation, &file, path, HTML_MARK)) {
		return false;
	}
	char why[MARGIN_DETAIL_SIZE];
	struct report report = {0};
	struct settings *settings = &report.settings;
	settings_default(settings);
	command_state_dir(invocation, settings->state_dir, sizeof settings->state_dir);
	snprintf(settings->machine, sizeof settings->machine, "%s",
		 machine_path ? machine_path : "");
	bool whole = write_page(&report, file.stream, log, story, why);
	redraw_release(&report.redraw);
	free(report.moments);
	if (!whole) {
		command_output_discard(&file);
		command_fail("%s", why);
	}
	return whole && command_output_commit(&file);
}
