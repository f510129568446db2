#include "daemon/page/answers.h"

#include "protocol/codec/json.h"
#include "protocol/web/embedded.h"
#include "protocol/web/picture_json.h"

#include <stdlib.h>
#include <string.h>

enum { SHOTS_LISTED = 30, SHOT_ROWS_READ = 20000 };

#define JSON_FLAGS (JSON_LINE_FLAGS | JSON_COMPACT)

EMBED(page_html, EMBED_FILE("daemon/page/web/index.html"));
EMBED(page_script, EMBED_FILE("daemon/page/web/history.js") EMBED_FILE("daemon/page/web/live.js"));
EMBED(page_style, EMBED_FILE("daemon/page/web/live.css"));

static const struct file {
	const char *path, *type, *text;
} files[] = {
	{"/", "text/html; charset=utf-8", page_html},
	{"/drawing.js", "text/javascript; charset=utf-8", drawing_script},
	{"/drawing.css", "text/css; charset=utf-8", drawing_style},
	{"/live.js", "text/javascript; charset=utf-8", page_script},
	{"/live.css", "text/css; charset=utf-8", page_style},
};

void answers_refresh(struct answers *answers)
{
	/* Before the reading, which gives old samples back to the writer. */
	struct feed *feed = answers->feed;
	for (; answers->samples_counted < feed->written; answers->samples_counted++) {
		const struct sample *sample = &feed->ring[answers->samples_counted % FEED_RING];
		if (sample->reason != MARGIN_REASON_STALE) {
			latency_histogram_add(&answers->histogram, sample->latency_ms);
		}
	}
	answers->reading = feed_read(feed);
}

/* Any local user can open the page, so it gets only the setting that it shows. */
static json_t *public_status(const struct status *status)
{
	json_t *object = status_to_json(status);
	json_t *level = json_object_get(json_object_get(object, "settings"), "warning-margin");
	json_object_set_new(object, "settings", json_pack("{sO?}", "warning-margin", level));
	return object;
}

static json_t *state(const struct feed_view *reading)
{
	const struct posted_verdict *verdict = reading->verdict;
	return json_pack(
		"{so? sb sf so? sf sf sI sI}", "verdict",
		verdict->mono_ns ? verdict_message_to_json(&verdict->message) : NULL, "current",
		posted_verdict_is_current(verdict), "verdict_age_ms", age_ms(verdict->mono_ns),
		"status", public_status(&reading->status->status), "status_age_ms",
		age_ms(reading->status->mono_ns), "picture_age_ms",
		age_ms(reading->picture->mono_ns), "samples", (json_int_t)reading->sample_end,
		"picture", (json_int_t)reading->picture->serial);
}

static json_t *samples_from(const struct answers *answers, int64_t from)
{
	const struct feed_view *reading = &answers->reading;
	int64_t next = from > reading->first_sample ? from : reading->first_sample;
	json_t *rows = json_array();
	while (next < reading->sample_end && json_array_size(rows) < SAMPLES_PER_REPLY) {
		json_array_append_new(rows,
				      sample_to_json(&answers->feed->ring[next++ % FEED_RING]));
	}
	return json_pack("{so sI}", "rows", rows, "next", (json_int_t)next);
}

static const char *picture_text(struct answers *answers)
{
	const struct posted_picture *posted = answers->reading.picture;
	if (answers->picture_text_serial != posted->serial) {
		json_t *object = json_pack("{so sI so}", "shape",
					   picture_to_json(&posted->picture, PICTURE_FOR_DRAWING),
					   "shot", (json_int_t)posted->label.shot, "time_s",
					   json_real_or_null(posted->label.time_s));
		free(answers->picture_text);
		answers->picture_text = json_dumps(object, JSON_FLAGS);
		answers->picture_text_serial = posted->serial;
		json_decref(object);
	}
	return answers->picture_text ? answers->picture_text : "null";
}

static bool add_shot(const struct log_shot *shot, void *rows)
{
	return json_array_append_new(rows, log_shot_to_json(shot)) == 0;
}

struct trace {
	int count;
	struct sample samples[SHOT_ROWS_READ];
};

static bool add_sample(const struct verdict_message *row, void *context)
{
	struct trace *trace = context;
	trace->samples[trace->count++] = sample_of(row);
	return trace->count < SHOT_ROWS_READ;
}

static bool trace_shot(struct log_reader *log, int64_t shot, json_t *rows,
		       char why[MARGIN_DETAIL_SIZE])
{
	const struct log_query query = {
		.shot = shot,
		.verdicts = 1U << MARGIN_STABLE | 1U << MARGIN_UNSTABLE | 1U << MARGIN_UNKNOWN,
		.limit = SHOT_ROWS_READ,
	};
	struct trace *trace = calloc(1, sizeof *trace);
	bool read = trace && log_read_verdicts(log, &query, add_sample, trace, why);
	int count = read ? samples_thin(trace->samples, trace->count, SAMPLES_PER_REPLY) : 0;
	for (int i = 0; i < count; i++) {
		json_array_append_new(rows, sample_to_json(&trace->samples[i]));
	}
	free(trace);
	return read;
}

/* One shot's samples or, for shot 0, the list of shots. */
static json_t *from_log(const struct answers *answers, int64_t shot)
{
	char why[MARGIN_DETAIL_SIZE] = "out of memory";
	json_t *rows = json_array();
	struct log_reader *log = log_reader_open(answers->state_dir, why);
	bool read = log && (shot ? trace_shot(log, shot, rows, why)
				 : log_read_shots(log, SHOTS_LISTED, add_shot, rows, why));
	log_reader_close(log);
	return json_pack("{so ss?}", "rows", rows, "error", read ? NULL : why);
}

/* Whether the path is the prefix and a whole number. */
static bool is_numbered(const char *path, const char *prefix, int64_t *number)
{
	size_t length = strlen(prefix);
	if (strncmp(path, prefix, length) != 0) {
		return false;
	}
	char *end;
	*number = strtoll(path + length, &end, 10);
	return end > path + length && !*end;
}

static json_t *data_at(struct answers *answers, const char *path)
{
	int64_t number = 0;
	if (strcmp(path, "/state") == 0) {
		return state(&answers->reading);
	}
	if (is_numbered(path, "/samples/", &number)) {
		return samples_from(answers, number);
	}
	if (strcmp(path, "/shots") == 0 || is_numbered(path, "/shots/", &number)) {
		return from_log(answers, number);
	}
	return NULL;
}

static int append(const char *bytes, size_t size, void *body)
{
	return evbuffer_add(body, bytes, size);
}

const char *answers_write(struct answers *answers, const char *path, struct evbuffer *body)
{
	for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
		if (strcmp(path, files[i].path) == 0) {
			evbuffer_add_reference(body, files[i].text, strlen(files[i].text), NULL,
					       NULL);
			return files[i].type;
		}
	}
	answers_refresh(answers);
	if (strcmp(path, "/metrics") == 0) {
		metrics_write(body, answers->reading, &answers->histogram);
		return "text/plain; version=0.0.4; charset=utf-8";
	}
	if (strcmp(path, "/picture") == 0) {
		const char *text = picture_text(answers);
		evbuffer_add(body, text, strlen(text));
		return "application/json";
	}
	json_t *data = data_at(answers, path);
	if (!data) {
		return NULL;
	}
	json_dump_callback(data, append, body, JSON_FLAGS);
	json_decref(data);
	return "application/json";
}

void answers_release(struct answers *answers)
{
	free(answers->picture_text);
}
