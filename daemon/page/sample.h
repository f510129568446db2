/* One verdict, cut down to what the page plots. */
#ifndef DAEMON_PAGE_SAMPLE_H
#define DAEMON_PAGE_SAMPLE_H

#include "protocol/verdict_message.h"

#include <jansson.h>

/* The most in one reply. It bounds what a browser that stops reading can leave queued. */
enum { SAMPLES_PER_REPLY = 2000 };

struct sample {
	int64_t unix_ns, shot;
	double time_s;
	float latency_ms, margin;
	unsigned char verdict, reason, mode_count, n[MARGIN_MODES_MAX];
	float margins[MARGIN_MODES_MAX];
};

struct sample sample_of(const struct verdict_message *message);

/* [unix_ms, shot, time_s, verdict, reason, latency_ms, {n: margin}] */
json_t *sample_to_json(const struct sample *sample);

/* Keeps the worst of each few neighbours so that at most `most` remain, and returns how many. */
int samples_thin(struct sample *samples, int count, int most);

#endif
