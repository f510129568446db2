/* The sensors that the fits of one shot left out, gathered from what each verdict assumed. */
#ifndef PROTOCOL_STORY_LEFT_OUT_H
#define PROTOCOL_STORY_LEFT_OUT_H

#include "protocol/store/log.h"

enum { LEFT_OUT_MAX = 32 };

struct left_out_sensor {
	char name[MARGIN_ASSUMED_SIZE]; /* with its fault: "probe_7 (dead)" */
	struct log_brief first;
	double last_time_s;
	int64_t count;
};

/* Starts as all zero. */
struct left_out {
	int count;
	bool has_more;
	struct left_out_sensor sensors[LEFT_OUT_MAX];

	/* The last verdict's lines and the sensors in them, as a mask. The next usually has the
	 * same. */
	char lines[MARGIN_ASSUMED_MAX * MARGIN_ASSUMED_SIZE];
	uint32_t named;
};

/* `assumed` is a JSON array of texts, or NULL. */
void left_out_add(struct left_out *left_out, const char *assumed, const struct log_brief *row);

#endif
