#include "daemon/page/sample.h"

#include "protocol/codec/json.h"

#include <math.h>

struct sample sample_of(const struct verdict_message *message)
{
	const struct margin_verdict *result = &message->result;
	struct sample sample = {
		.unix_ns = message->published_unix_ns,
		.shot = message->label.shot,
		.time_s = message->label.time_s,
		.latency_ms = message->latency_ms,
		.margin = message->margin,
		.verdict = result->verdict,
		.reason = result->reason,
		.mode_count = result->mode_count,
	};
	for (int i = 0; i < result->mode_count; i++) {
		sample.n[i] = result->modes[i].n;
		sample.margins[i] = result->modes[i].margin;
	}
	return sample;
}

static json_t *rounded(double value)
{
	return json_real_or_null(round(value * 1e4) / 1e4);
}

json_t *sample_to_json(const struct sample *sample)
{
	json_t *margins = json_object();
	for (int i = 0; i < sample->mode_count; i++) {
		char n[4];
		snprintf(n, sizeof n, "%d", sample->n[i]);
		json_object_set_new(margins, n, rounded(sample->margins[i]));
	}
	return json_pack("[I I o s? s? o o]", (json_int_t)(sample->unix_ns / 1000000),
			 (json_int_t)sample->shot, json_real_or_null(sample->time_s),
			 names_word(&outcome_names, sample->verdict),
			 names_word(&reason_names, sample->reason), rounded(sample->latency_ms),
			 margins);
}

static bool is_worse(const struct sample *a, const struct sample *b)
{
	if (a->verdict != b->verdict) {
		return a->verdict == MARGIN_UNSTABLE || b->verdict == MARGIN_STABLE;
	}
	return a->margin < b->margin;
}

int samples_thin(struct sample *samples, int count, int most)
{
	int stride = (count + most - 1) / most, kept = 0;
	for (int i = 0; i < count; i++) {
		if (i % stride == 0) {
			samples[kept++] = samples[i];
		} else if (is_worse(&samples[i], &samples[kept - 1])) {
			samples[kept - 1] = samples[i];
		}
	}
	return kept;
}
