#include "daemon/page/feed.h"

#include "solver/support/clock.h"

void feed_start(struct feed *feed)
{
	feed->verdict = feed->status = feed->picture = LATEST_START;
	verdict_message_clear(&feed->verdicts[feed->verdict.reading].message);
}

void feed_post_verdict(struct feed *feed, const struct verdict_message *message)
{
	enum wire_topic topic = verdict_message_topic(message);
	if (topic == WIRE_TOPIC_SKIPPED) {
		return;
	}
	int64_t written = feed->written;
	if (topic == WIRE_TOPIC_VERDICT && written - feed->first_kept < FEED_RING) {
		feed->ring[written % FEED_RING] = sample_of(message);
		feed->written = written + 1;
	}
	struct posted_verdict *slot = &feed->verdicts[feed->verdict.writing];
	slot->mono_ns = clock_mono_ns();
	slot->message = *message;
	latest_give(&feed->verdict);
}

void feed_post_status(struct feed *feed, const struct status *status)
{
	struct posted_status *slot = &feed->statuses[feed->status.writing];
	slot->mono_ns = clock_mono_ns();
	slot->status = *status;
	latest_give(&feed->status);
}

struct feed_view feed_read(struct feed *feed)
{
	latest_take(&feed->verdict);
	latest_take(&feed->status);
	latest_take(&feed->picture);
	int64_t written = feed->written;
	feed->first_kept = written > FEED_KEPT ? written - FEED_KEPT : 0;
	return (struct feed_view){
		.verdict = &feed->verdicts[feed->verdict.reading],
		.status = &feed->statuses[feed->status.reading],
		.picture = &feed->pictures[feed->picture.reading],
		.first_sample = feed->first_kept,
		.sample_end = written,
	};
}

double age_ms(int64_t mono_ns)
{
	return 1e-6 * (double)(clock_mono_ns() - mono_ns);
}

bool posted_verdict_is_current(const struct posted_verdict *verdict)
{
	return verdict->mono_ns && verdict->message.result.reason != MARGIN_REASON_STALE &&
	       age_ms(verdict->mono_ns) <= verdict->message.valid_for_ms;
}
