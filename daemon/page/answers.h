/* What the page's thread answers at once: the page's files, and the live data. */
#ifndef DAEMON_PAGE_ANSWERS_H
#define DAEMON_PAGE_ANSWERS_H

#include "daemon/page/feed.h"
#include "daemon/page/metrics.h"

/* All zero but for feed at the start. */
struct answers {
	struct feed *feed;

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
