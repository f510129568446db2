#include "daemon/solving/producers.h"

#include "daemon/system/times.h"
#include "protocol/codec/text.h"

#include <inttypes.h>
#include <math.h>

/* A producer that numbers neither shots nor snapshots has begun another discharge when its time
 * goes back after a silence, or to within this share of the last one's start. */
static const double RESTART_SHARE = 0.1;
enum { DISCHARGE_SNAPSHOTS_MIN = 3 };

static struct producer *make_room(struct producers *producers)
{
	if (producers->count < PRODUCERS_MAX) {
		return &producers->list[producers->count++];
	}
	struct producer *quietest = &producers->list[0];
	for (int i = 1; i < PRODUCERS_MAX; i++) {
		if (producers->list[i].heard < quietest->heard) {
			quietest = &producers->list[i];
		}
	}
	return quietest;
}

struct producer *producers_find(struct producers *producers, const struct peer *peer)
{
	struct producer *found = NULL;
	for (int i = 0; i < producers->count && !found; i++) {
		if (peer_equals(&producers->list[i].peer, peer)) {
			found = &producers->list[i];
		}
	}
	if (!found) {
		found = make_room(producers);
		*found = (struct producer){
			.peer = *peer, .standing = STANDING_NEW, .last.time_s = NAN};
	}
	found->heard = ++producers->heard;
	return found;
}

static bool begins_discharge(const struct producer *producer, const struct arrival *arrival)
{
	double time_s = arrival->label.time_s, last_s = producer->last.time_s;
	bool straggles =
		arrival->sent_unix_ns && arrival->sent_unix_ns < producer->last_sent_unix_ns;
	if (arrival->label.shot || time_s == last_s || straggles) {
		return false;
	}
	double near_start_s =
		producer->first_time_s + RESTART_SHARE * (last_s - producer->first_time_s);
	return arrival->mono_ns > producer->last_expires_mono_ns ||
	       (producer->accepted >= DISCHARGE_SNAPSHOTS_MIN && time_s <= near_start_s);
}

/* A producer with a routing id of its own keeps its identity through a restart. */
static bool counts_anew(const struct producer *producer, const struct arrival *arrival)
{
	const struct snapshot_label *label = &arrival->label, *last = &producer->last;
	bool later_shot = last->shot && label->shot > last->shot;
	bool restarted =
		label->id == 1 && last->id > 1 && arrival->mono_ns > producer->last_expires_mono_ns;
	return later_shot || restarted;
}

static bool follows_own(const struct producer *producer, const struct arrival *arrival,
			char why[MARGIN_DETAIL_SIZE])
{
	const struct snapshot_label *label = &arrival->label, *last = &producer->last;
	if (label->id && last->id && label->id <= last->id && !counts_anew(producer, arrival)) {
		return text_fail(why, "%s: id %" PRId64 " came after id %" PRId64,
				 label->id == last->id ? "a duplicate" : "out of order", label->id,
				 last->id);
	}
	if (!label->id && label->shot == last->shot && label->time_s <= last->time_s &&
	    !begins_discharge(producer, arrival)) {
		return text_fail(why, "%s: time %.9g s came after %.9g s of the same shot",
				 label->time_s == last->time_s ? "a duplicate" : "out of order",
				 label->time_s, last->time_s);
	}
	return true;
}

static bool is_live(const struct producer *producer, int64_t now_mono_ns)
{
	return !producer->last.replayed && now_mono_ns < producer->last_expires_mono_ns;
}

/* Time within a shot says most: a stamp tells only when its producer had finished with it. But what
 * is sent after the other has left is the shot being run again, not a slower view of it. */
static bool follows_other(const struct producer *other, const struct arrival *arrival,
			  char why[MARGIN_DETAIL_SIZE])
{
	const struct snapshot_label *label = &arrival->label, *last = &other->last;
	if (label->shot && label->shot == last->shot) {
		if (label->time_s > last->time_s) {
			return true;
		}
		bool sent_later = arrival->sent_unix_ns > other->last_received_unix_ns;
		if (label->time_s < last->time_s && !(sent_later && peer_has_left(&other->peer))) {
			return text_fail(why,
					 "out of order: time %.9g s came after another producer's "
					 "%.9g s of the same shot",
					 label->time_s, last->time_s);
		}
	}
	if (arrival->sent_unix_ns && arrival->sent_unix_ns < other->last_sent_unix_ns) {
		return text_fail(why,
				 "out of order: sent %.3g ms before another producer's snapshot",
				 ms_of_ns(other->last_sent_unix_ns - arrival->sent_unix_ns));
	}
	return true;
}

static bool follows_others(const struct producers *producers, const struct producer *producer,
			   const struct arrival *arrival, char why[MARGIN_DETAIL_SIZE])
{
	for (int i = 0; i < producers->count; i++) {
		const struct producer *other = &producers->list[i];
		bool counts = other != producer && is_live(other, arrival->mono_ns) &&
			      other->standing != STANDING_BAD_INPUT;
		if (counts && !follows_other(other, arrival, why)) {
			return false;
		}
	}
	return true;
}

bool producers_accept(struct producers *producers, struct producer *producer,
		      const struct arrival *arrival, int64_t life_ns, char why[MARGIN_DETAIL_SIZE])
{
	const struct snapshot_label *label = &arrival->label;
	if (!follows_own(producer, arrival, why) ||
	    (!label->replayed && !follows_others(producers, producer, arrival, why))) {
		producer->refused_in_a_row++;
		return false;
	}
	if (!(label->time_s > producer->last.time_s)) {
		producer->first_time_s = label->time_s;
		producer->accepted = 0;
	}
	producer->peer = arrival->peer;
	producer->accepted++;
	producer->refused_in_a_row = 0;
	producer->last = *label;
	producer->last_sent_unix_ns = arrival->sent_unix_ns;
	producer->last_received_unix_ns = arrival->unix_ns;
	producer->last_expires_mono_ns = arrival->mono_ns + life_ns;
	return true;
}

bool producers_any_live(const struct producers *producers, int64_t now_mono_ns)
{
	for (int i = 0; i < producers->count; i++) {
		if (is_live(&producers->list[i], now_mono_ns)) {
			return true;
		}
	}
	return false;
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
