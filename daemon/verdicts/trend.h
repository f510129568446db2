/* How fast the margins, and Delta', change over the recent verdicts of one shot. Reads no clock. */
#ifndef DAEMON_VERDICTS_TREND_H
#define DAEMON_VERDICTS_TREND_H

#include "daemon/verdicts/trend_series.h"
#include "protocol/verdict_message.h"

/* The 2/1 and the 3/2 are the tearing modes that end discharges. Surface k has n = k + 1 and
 * m = k + 2. */
enum { WATCHED_SURFACES = 2 };

/* All zero: nothing seen yet. */
struct trend {
	int64_t shot;
	double last_time_s, last_arrival_s, clock_s;
	bool started, by_arrival;
	struct trend_series by_n[MARGIN_N_MAX + 1];
	struct trend_series tearing[WATCHED_SURFACES]; /* of -Delta', which falls towards danger */
};

/* The largest Delta' on the surfaces with that q, or NaN. */
double watched_delta_prime(const struct margin_verdict *result, int surface);

/* Adds the message's figures, fits the last `window` of each, and sets its margin_rate_per_s (of
 * the n with the least margin), time_to_zero_s (the soonest of any n but an edge mode) and
 * tearing_rise_per_s. Time is the snapshots' own where it advances, and otherwise that of their
 * arrival. */
void trend_update(struct trend *trend, int window, double arrival_s,
		  struct verdict_message *message);

#endif
