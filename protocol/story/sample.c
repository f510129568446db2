#include "protocol/story/sample.h"

#include "protocol/codec/json.h"

#include <math.h>

struct sample sample_of(const struct verdict_message *message)
{
	const struct margin_verdict *result = &message->result;
	struct sample sample = {
		.unix_ns = message->published_unix_ns,
		.shot = message->label.shot,
		.sequence = message->sequence,
		.time_s = message->label.time_s,
		.latency_ms = message->latency_ms,
		.margin = message->margin,
		.beta_n = result->equilibrium.beta_n,
		.beta_n_limit = message->beta_n_limit,
		.beta_n_limit_error = message->beta_n_limit_error,
		.ip_a = result->equilibrium.ip_a,
		.q95 = result->equilibrium.q95,
		.replayed = message->label.replayed,
		.verdict = result->verdict,
		.reason = result->reason,
		.alarm = message->alarm,
		.mode_count = result->mode_count,
	};
	for (int i = 0; i < result->mode_count; i++) {
		sample.n[i] = result->modes[i].n;
		sample.margins[i] = result->modes[i].margin;
		sample.margin_errors[i] = result->modes[i].margin_error;
	}
	return sample;
}

/* Four decimals are finer than a screen, and keep the text short. */
static json_t *rounded(double value)
{
	return json_real_or_null(round(value * 1e4) / 1e4);
}

json_t *sample_to_json(const struct sample *sample)
{
	json_t *modes = json_array();
	for (int i = 0; i < sample->mode_count; i++) {
		json_array_append_new(modes, json_pack("{si so so}", "n", sample->n[i], "margin",
						       rounded(sample->margins[i]), "margin_error",
						       rounded(sample->margin_errors[i])));
	}
	json_t *equilibrium = json_pack("{so so so}", "beta_n", rounded(sample->beta_n), "ip_a",
					rounded(roundf(sample->ip_a)), "q95", rounded(sample->q95));
	json_t *object = json_pack(
		"{sI sI sI so sb ss? ss? ss?}", "unix_ms", (json_int_t)(sample->unix_ns / 1000000),
		"shot", (json_int_t)sample->shot, "sequence", (json_int_t)sample->sequence,
		"time_s", json_real_or_null(sample->time_s), "replayed", sample->replayed,
		"verdict", names_word(&outcome_names, sample->verdict), "reason",
		names_word(&reason_names, sample->reason), "alarm",
		names_word(&alarm_names, sample->alarm));
	json_object_set_new(object, "margin", rounded(sample->margin));
	json_object_set_new(object, "latency_ms", rounded(sample->latency_ms));
	json_object_set_new(object, "beta_n_limit", rounded(sample->beta_n_limit));
	json_object_set_new(object, "beta_n_limit_error", rounded(sample->beta_n_limit_error));
	json_object_set_new(object, "equilibrium", equilibrium);
	json_object_set_new(object, "modes", modes);
	return object;
}

json_t *samples_of_story(const struct story *story, struct log_reader *log,
			 char why[MARGIN_DETAIL_SIZE])
{
	bool timed = story_is_timed(story);
	json_t *points = json_array();
	for (const struct story_mark *mark = story->marks; mark < story->marks + story->mark_count;
	     mark++) {
		double x = timed ? mark->row.time_s : (double)mark->ordinal;
		if (isnan(x)) {
			continue;
		}
		const struct verdict_message *row = log_read_row(log, mark->row.row_id, why);
		if (!row) {
			json_decref(points);
			return NULL;
		}
		struct sample sample = sample_of(row);
		json_t *point = sample_to_json(&sample);
		json_object_set_new(point, "x", json_real(x));
		json_object_set_new(point, "row_id", json_integer(mark->row.row_id));
		json_array_append_new(points, point);
	}
	return json_pack("{sb sb so}", "timed", timed, "thinned", story->stride > 1, "points",
			 points);
}
