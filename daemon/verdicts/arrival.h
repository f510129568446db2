/* All that must be known of a snapshot to answer it. */
#ifndef DAEMON_VERDICTS_ARRIVAL_H
#define DAEMON_VERDICTS_ARRIVAL_H

#include "daemon/network/channel.h"
#include "protocol/snapshot_message.h"

/* The settings that a verdict names. Those in force can change while a snapshot is solved. */
struct solved_with {
	char wall[MARGIN_DETAIL_SIZE], sawtooth[16];
};

struct arrival {
	struct peer peer;
	struct snapshot_label label;
	int64_t mono_ns, unix_ns, deadline_mono_ns;
	int64_t sent_unix_ns; /* 0 unless it came with a stamp that can be believed */
	int64_t age_ns;	      /* the longest that it can have spent on the way */
	char unused_settings[MARGIN_ASSUMED_SIZE]; /* a sentence, if it carried any */
	const struct solved_with *solved_with;	   /* NULL unless the solver answers */
};

#endif
