/* The margin's rate of change over the recent verdicts of one shot. Reads no clock. */
#ifndef DAEMON_VERDICTS_TREND_H
#define DAEMON_VERDICTS_TREND_H

#include "protocol/settings/settings.h"
#include "protocol/verdict_message.h"

/* All zero: nothing seen yet. */
struct trend {
	int64_t shot;
	double last_time_s, last_arrival_s, clock_s;
	bool started, by_arrival;
	struct series {
		int count, cuts;
		struct trend_point {
			double time_s, margin, edge_psi_n, edge_nq;
			int cut; /* the same for points whose margins can be compared */
			bool pinned;
		} points[SETTINGS_TREND_MAX]; /* oldest first */
	} by_n[MARGIN_N_MAX + 1];
};

/* Adds the message's margins, keeping `window` of each n, and sets its margin_rate_per_s (of the n
 * with the least margin) and time_to_zero_s (the soonest of any n). Time is the snapshots' own
 * where it advances, and otherwise that of their arrival. */
void trend_update(struct trend *trend, int window, double arrival_s,
		  struct verdict_message *message);

#endif
