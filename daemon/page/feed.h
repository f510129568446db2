/* What the daemon has posted. Posting writes to it without locks, and the page's thread reads it.
 */
#ifndef DAEMON_PAGE_FEED_H
#define DAEMON_PAGE_FEED_H

#include "daemon/page/latest.h"
#include "protocol/control.h"
#include "protocol/story/sample.h"
#include "solver/picture.h"

/* The reader keeps the newest samples where they are, and leaves the rest of the ring to the
 * writer, who drops a sample when that part is full. */
enum { FEED_RING = 16384, FEED_KEPT = 12000 };

struct posted_verdict {
	int64_t mono_ns; /* 0: none yet */
	struct verdict_message message;
};

struct posted_status {
	int64_t mono_ns;
	struct status status;
};

struct posted_picture {
	int64_t serial; /* from 1 */
	int64_t mono_ns;
	struct snapshot_label label;
	struct margin_picture picture;
};

struct feed {
	struct latest verdict, status, picture;
	struct posted_verdict verdicts[LATEST_SLOTS];
	struct posted_status statuses[LATEST_SLOTS];
	struct posted_picture pictures[LATEST_SLOTS];
	int64_t pictures_drawn; /* the solver thread's */

	_Atomic int64_t first_kept, written; /* samples since the start */
	struct sample ring[FEED_RING];
};

/* The newest of each, valid until the next call of feed_read(). */
struct feed_view {
	const struct posted_verdict *verdict;
	const struct posted_status *status;
	const struct posted_picture *picture;
	int64_t first_sample, sample_end;
};

/* For a feed that is all zero. */
void feed_start(struct feed *feed);
void feed_post_verdict(struct feed *feed, const struct verdict_message *message);
void feed_post_status(struct feed *feed, const struct status *status);
struct feed_view feed_read(struct feed *feed);

/* False when there is none, or it is past its time or says that the snapshots have stopped. */
bool posted_verdict_is_current(const struct posted_verdict *verdict);

double age_ms(int64_t mono_ns);

#endif
