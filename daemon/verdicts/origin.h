/* Where a figure comes from that is worked out on spare time and repeated in later verdicts. */
#ifndef DAEMON_VERDICTS_ORIGIN_H
#define DAEMON_VERDICTS_ORIGIN_H

#include "protocol/snapshot_message.h"

struct origin {
	struct snapshot_label label;
	int64_t mono_ns;

	/* These tell unrelated plasmas apart when their snapshots carry no shot number. */
	double ip_a, q95, li, axis_r_m;
};

struct origin origin_now(const struct snapshot_label *label, const struct margin_verdict *verdict);

bool origin_is_same_plasma(const struct origin *a, const struct origin *b);

#endif
