/* The content behind each of the page's addresses. Everything here runs on the page's thread. */
#ifndef DAEMON_PAGE_ANSWERS_H
#define DAEMON_PAGE_ANSWERS_H

#include "daemon/page/feed.h"
#include "daemon/page/metrics.h"

#include <limits.h>

/* All zero but for feed and state_dir at the start. */
struct answers {
	struct feed *feed;
	char state_dir[PATH_MAX];

	struct feed_view reading;
	struct latency_histogram histogram;
	int64_t samples_counted;
	char *picture_text; /* kept, as every browser asks for the same */
	int64_t picture_text_serial;
};

/* Catches up with the feed. Call it often enough that the ring of samples cannot fill. */
void answers_refresh(struct answers *answers);

/* Writes the body and returns its media type, or NULL for a path that does not exist. */
const char *answers_write(struct answers *answers, const char *path, struct evbuffer *body);

void answers_release(struct answers *answers);

#endif
