/* A trend and an alarm level for each shot, so that neither another shot nor a replay of the same
 * one disturbs them. Reads no clock. */
#ifndef DAEMON_VERDICTS_TRACKS_H
#define DAEMON_VERDICTS_TRACKS_H

#include "daemon/verdicts/alarm.h"
#include "daemon/verdicts/trend.h"

enum { TRACKS_MAX = 4 };

struct track {
	int64_t shot;
	bool replayed;
	int64_t used_mono_ns; /* 0: never */
	struct trend trend;
	struct alarm_state alarm;
};

/* All zero: nothing seen yet. It must not move. */
struct tracks {
	struct track list[TRACKS_MAX];
	struct track *latest[2]; /* live, and replayed */
};

/* The message's track. A shot that has been left for longer than memory_ns starts afresh. If a live
 * one comes back sooner, *interleaved_with is the shot that came between, and otherwise NULL. */
struct track *tracks_find(struct tracks *tracks, const struct verdict_message *message,
			  int64_t now_mono_ns, int64_t memory_ns,
			  const struct track **interleaved_with);

#endif
