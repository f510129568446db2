/* The screen of `marginctl watch`. */
#ifndef CLIENT_MARGINCTL_OUTPUT_LIVE_VIEW_H
#define CLIENT_MARGINCTL_OUTPUT_LIVE_VIEW_H

#include "protocol/verdict_message.h"

enum { LIVE_VIEW_COLUMNS = 40 };

struct live_view {
	/* For each n, the least margin in each of the last spans of time, oldest first; else NaN.
	 */
	float least[MARGIN_N_MAX + 1][LIVE_VIEW_COLUMNS];
	bool seen[MARGIN_N_MAX + 1];
	int64_t span; /* of the last column, counted on the monotonic clock */
	int64_t drawn_mono_ns;
	enum margin_outcome drawn_verdict;
};

/* Takes over the terminal until live_view_close(). */
void live_view_open(struct live_view *view);
void live_view_close(void);

void live_view_add(struct live_view *view, const struct verdict_message *message);

/* Draws at once when the verdict has changed, and otherwise a few times a second. */
void live_view_draw(struct live_view *view, const struct verdict_message *current);

#endif
