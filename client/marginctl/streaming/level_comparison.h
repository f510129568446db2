/* How two runs of the same snapshots differ in their alarm levels. */
#ifndef CLIENT_MARGINCTL_STREAMING_LEVEL_COMPARISON_H
#define CLIENT_MARGINCTL_STREAMING_LEVEL_COMPARISON_H

#include "protocol/verdict_message.h"

#include <jansson.h>

/* One snapshot in one run. */
struct judged {
	enum alarm_level level;
	enum alarm_cause cause;

	/* Needed only of the second run. */
	int64_t shot;
	double time_s;
	bool refused;
	char detail[MARGIN_DETAIL_SIZE]; /* of the level, or of the refusal */
};

void judged_from_verdict(struct judged *judged, const struct verdict_message *verdict);

/* A new object with `sent`, `differing`, `bad_input`, `first_refusal` and `shots`. */
json_t *level_comparison(const struct judged *before, const struct judged *after, int64_t count);

/* For people. The object must also have the keys that trial_run() adds. */
void level_comparison_print(json_t *comparison);

#endif
