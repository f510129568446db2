/* Snapshots that lie between two others, by linear interpolation of every number. */
#ifndef CLIENT_MARGINCTL_STREAMING_BLEND_H
#define CLIENT_MARGINCTL_STREAMING_BLEND_H

#include "protocol/snapshot_message.h"

/* All zero before its first use. It keeps its memory from one blend to the next. */
struct snapshot_blend {
	struct snapshot_message message;
	void *storage;
	size_t capacity;
};

/* Whether the two are of one kind, on one grid and in one convention of signs. */
bool blend_possible(const struct snapshot_message *from, const struct snapshot_message *to,
		    char why[MARGIN_DETAIL_SIZE]);

/* share is from 0 to 1. The result is borrowed until the blend is next used. */
const struct snapshot_message *blend_between(struct snapshot_blend *blend,
					     const struct snapshot_message *from,
					     const struct snapshot_message *to, double share);
void blend_free(struct snapshot_blend *blend);

#endif
