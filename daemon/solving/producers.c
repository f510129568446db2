#include "daemon/solving/producers.h"

#include "protocol/codec/text.h"

#include <inttypes.h>
#include <math.h>

struct producer *producers_find(struct producers *producers, const struct peer *peer)
{
	struct producer *found = NULL, *quietest = &producers->list[0];
	for (int i = 0; i < producers->count && !found; i++) {
		struct producer *producer = &producers->list[i];
		found = peer_equals(&producer->peer, peer) ? producer : NULL;
		quietest = producer->heard < quietest->heard ? producer : quietest;
	}
	if (!found) {
		found = producers->count < PRODUCERS_MAX ? &producers->list[producers->count++]
							 : quietest;
		*found = (struct producer){
			.peer = *peer, .standing = STANDING_NEW, .last.time_s = NAN};
	}
	found->heard = ++producers->heard;
	return found;
}

bool producer_accept(struct producer *producer, const struct snapshot_label *label,
		     char why[MARGIN_DETAIL_SIZE])
{
	const struct snapshot_label *last = &producer->last;
	if (label->id && last->id && label->id <= last->id) {
		return text_fail(why, "%s: id %" PRId64 " came after id %" PRId64,
				 label->id == last->id ? "a duplicate" : "out of order", label->id,
				 last->id);
	}
	if (!label->id && label->shot == last->shot && label->time_s <= last->time_s) {
		return text_fail(why, "%s: time %.9g s came after %.9g s of the same shot",
				 label->time_s == last->time_s ? "a duplicate" : "out of order",
				 label->time_s, last->time_s);
	}
	producer->last = *label;
	return true;
}

void producer_judge(struct producer *producer, enum margin_reason reason)
{
	if (reason == MARGIN_REASON_BAD_INPUT) {
		producer->standing = STANDING_BAD_INPUT;
	} else if (reason == MARGIN_REASON_NO_PLASMA) {
		producer->standing = STANDING_NO_PLASMA;
	} else if (reason != MARGIN_REASON_LATE) {
		producer->standing = STANDING_GOOD;
	}
}
