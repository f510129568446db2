#include "daemon/page/answers.h"

#include "protocol/codec/json.h"
#include "protocol/web/embedded.h"
#include "protocol/web/picture_json.h"

#include <stdlib.h>
#include <string.h>

/* It bounds what a browser that stops reading can leave queued. */
enum { SAMPLES_PER_REPLY = 1000 };

#define JSON_FLAGS (JSON_LINE_FLAGS | JSON_COMPACT)

EMBED(page_html, EMBED_FILE("daemon/page/web/index.html") EMBED_FILE("protocol/web/panels.html"));
EMBED(page_script, EMBED_FILE("daemon/page/web/live.js") EMBED_FILE("daemon/page/web/review.js")
			   EMBED_FILE("daemon/page/web/page.js"));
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
