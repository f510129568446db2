/* What is remembered of each connection that sends snapshots. */
#ifndef DAEMON_SOLVING_PRODUCERS_H
#define DAEMON_SOLVING_PRODUCERS_H

#include "daemon/network/channel.h"
#include "protocol/snapshot_message.h"

/* A snapshot overtakes only those of its own sender or of one with no better standing, so that a
 * sender of nonsense cannot crowd out a good one. */
enum standing {
	STANDING_BAD_INPUT,
	STANDING_NO_PLASMA,
	STANDING_NEW,
	STANDING_GOOD,
	STANDING_COUNT
};

enum { PRODUCERS_MAX = 256 };

struct producer {
	struct peer peer;
	enum standing standing;
	struct snapshot_label last; /* of those accepted */
	int64_t heard;
};

/* All zero: none. Past the limit, the one that has been quiet for longest is forgotten. */
struct producers {
	int count;
	int64_t heard;
	struct producer list[PRODUCERS_MAX];
};

struct producer *producers_find(struct producers *producers, const struct peer *peer);

/* False, saying why, for a snapshot that repeats an earlier one or comes out of order. */
bool producer_accept(struct producer *producer, const struct snapshot_label *label,
		     char why[MARGIN_DETAIL_SIZE]);

/* Takes note of what one of its snapshots turned out to be. */
void producer_judge(struct producer *producer, enum margin_reason reason);

#endif
