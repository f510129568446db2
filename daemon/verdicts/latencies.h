/* The latencies of the most recent verdicts. */
#ifndef DAEMON_VERDICTS_LATENCIES_H
#define DAEMON_VERDICTS_LATENCIES_H

#include "protocol/control.h"

enum { LATENCIES_KEPT = 1000 };

/* All zero: none yet. */
struct latencies {
	int64_t count;
	double max_ms, recent_ms[LATENCIES_KEPT];
};

void latencies_add(struct latencies *latencies, double ms);
struct status_latency latencies_summary(const struct latencies *latencies);

#endif
