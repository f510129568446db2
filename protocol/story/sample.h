/* One verdict, cut down to what is plotted against time. */
#ifndef PROTOCOL_STORY_SAMPLE_H
#define PROTOCOL_STORY_SAMPLE_H

#include "protocol/story/story.h"

#include <jansson.h>

struct sample {
	int64_t unix_ns, shot, sequence;
	double time_s;
	float latency_ms, margin, beta_n, beta_n_limit, beta_n_limit_error, ip_a, q95;
	bool replayed;
	unsigned char verdict, reason, alarm, mode_count, n[MARGIN_MODES_MAX];
	float margins[MARGIN_MODES_MAX], margin_errors[MARGIN_MODES_MAX];
};

struct sample sample_of(const struct verdict_message *message);

/* With the keys of a verdict, so that the same code plots either, and with unix_ms. */
json_t *sample_to_json(const struct sample *sample);

/* {timed, thinned, points}: the samples of the story's marks, each with its row_id and an x,
 * which is its time or, if the story is not timed, its ordinal. NULL, saying why, when the log
 * cannot be read. */
json_t *samples_of_story(const struct story *story, struct log_reader *log,
			 char why[MARGIN_DETAIL_SIZE]);

#endif
