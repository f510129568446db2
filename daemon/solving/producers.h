/* What is remembered of each connection that sends snapshots, and the order that they must keep.
 * Reads no clock. */
#ifndef DAEMON_SOLVING_PRODUCERS_H
#define DAEMON_SOLVING_PRODUCERS_H

#include "daemon/verdicts/arrival.h"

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
	int64_t heard;
	bool clock_ahead;
	int64_t refused_in_a_row;

	/* The last snapshot that was accepted, and when its verdict expires at the latest. */
	struct snapshot_label last;
	int64_t last_sent_unix_ns, last_received_unix_ns, last_expires_mono_ns;

	/* Since its time last went back. */
	double first_time_s;
	int64_t accepted;
};

/* All zero: none. Past the limit, the one that has been quiet for longest is forgotten. */
struct producers {
	int count;
	int64_t heard;
	struct producer list[PRODUCERS_MAX];
};

struct producer *producers_find(struct producers *producers, const struct peer *peer);

/* False, saying why, for a snapshot that repeats or precedes its producer's last, or is older than
 * another live producer's whose verdict may still stand. A verdict lives for life_ns. */
bool producers_accept(struct producers *producers, struct producer *producer,
		      const struct arrival *arrival, int64_t life_ns, char why[MARGIN_DETAIL_SIZE]);

/* The verdict on a snapshot that was not replayed stands, or soon will. */
bool producers_any_live(const struct producers *producers, int64_t now_mono_ns);

/* Takes note of what one of its snapshots turned out to be. */
void producer_judge(struct producer *producer, enum margin_reason reason);

#endif
