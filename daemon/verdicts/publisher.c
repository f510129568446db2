#include "daemon/verdicts/publisher.h"

#include "daemon/system/times.h"
#include "daemon/verdicts/latencies.h"
#include "daemon/verdicts/tracks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A message that a new subscriber may have to be given. */
struct standing_message {
	bool stands;
	int64_t published_mono_ns, expires_mono_ns;
	struct verdict_message message;
};

struct publisher {
	struct publisher_parts parts;
	struct event *stale_timer, *beat_timer;
	int64_t sequence;
	struct standing_message last, early, skipped;
	int64_t early_arrival_mono_ns, received_at_last;
	unsigned joined; /* 1 << topic, for the subscriptions of this batch */
	struct tracks tracks;
	struct latencies latencies;
	char frame[WIRE_MESSAGE_BYTES_MAX];
};

static struct wire_span send_message(struct publisher *publisher, struct standing_message *standing)
{
	struct wire_buffer frame = {.bytes = publisher->frame, .capacity = sizeof publisher->frame};
	standing->message.valid_for_ms =
		fmax(0, ms_of_ns(standing->expires_mono_ns - clock_mono_ns()));
	if (!verdict_message_encode(&standing->message, &frame)) {
		abort(); /* a test shows that the largest verdict fits */
	}
	channel_send(publisher->parts.publish, frame.bytes, frame.size, false);
	return (struct wire_span){frame.bytes, frame.size};
}

static struct verdict_message *begin(struct publisher *publisher, struct standing_message *standing,
				     const struct margin_verdict *result)
{
	struct verdict_message *message = &standing->message;
	int64_t previous = publisher->last.message.sequence;
	verdict_message_clear(message);
	verdict_message_set_result(message, result);
	message->result.rational_count = 0;
	message->previous = previous;
	settings_name_in_verdict(publisher->parts.settings, message);
	snprintf(message->run, sizeof message->run, "%s", publisher->parts.run);
	return message;
}

static void describe_snapshot(struct verdict_message *message, const struct arrival *arrival)
{
	message->label = arrival->label;
	if (arrival->solved_with) {
		memcpy(message->wall, arrival->solved_with->wall, sizeof message->wall);
		memcpy(message->sawtooth, arrival->solved_with->sawtooth, sizeof message->sawtooth);
	}
	if (*arrival->unused_settings) {
		struct margin_equilibrium *equilibrium = &message->result.equilibrium;
		if (equilibrium->assumed_count == MARGIN_ASSUMED_MAX) {
			equilibrium->assumed_count--; /* this one matters more than the last */
		}
		margin_verdict_assume(&message->result, "%s", arrival->unused_settings);
	}
}

/* A verdict ages with its snapshot, not from its own publication. */
static void stamp(struct publisher *publisher, struct standing_message *standing,
		  const struct arrival *arrival)
{
	struct verdict_message *message = &standing->message;
	int64_t now = clock_mono_ns();
	standing->stands = true;
	standing->published_mono_ns = now;
	int64_t born_mono_ns = arrival ? arrival->mono_ns - arrival->age_ns : now;
	standing->expires_mono_ns = born_mono_ns + ns_of_ms(publisher->parts.settings->stale_ms);
	message->faults = atomic_load(&publisher->parts.faults->mask);
	message->published_unix_ns = clock_unix_ns();
	message->valid_until_unix_ns = message->published_unix_ns + standing->expires_mono_ns - now;
	if (arrival) {
		message->received_unix_ns = arrival->unix_ns;
		message->latency_ms = ms_of_ns(now - arrival->mono_ns);
	}
}

static struct track *track_of(struct publisher *publisher, const struct verdict_message *message)
{
	const struct track *other;
	struct track *track = tracks_find(&publisher->tracks, message, clock_mono_ns(),
					  ns_of_ms(publisher->parts.settings->stale_ms), &other);
	if (other) {
		faults_raise(publisher->parts.faults, FAULT_SHOTS_INTERLEAVED,
			     "snapshots of shots %" PRId64 " and %" PRId64
			     " come in turn, so each one's verdict hides the other's; run one "
			     "daemon for each plasma",
			     track->shot, other->shot);
	}
	return track;
}

static void judge(struct publisher *publisher, struct verdict_message *message, int64_t mono_ns)
{
	const struct alarm_settings *settings = &publisher->parts.settings->alarm;
	struct track *track = track_of(publisher, message);
	trend_update(&track->trend, settings->trend_snapshots, (double)mono_ns / 1e9, message);
	if (publisher->parts.limit_search && message->result.mode_count) {
		limit_search_annotate(publisher->parts.limit_search, message);
	}
	track->alarm = alarm_next(track->alarm, settings, track->trend.clock_s, message);
}

static void count(struct publisher *publisher, const struct arrival *arrival)
{
	struct status_counters *counters = publisher->parts.counters;
	const struct verdict_message *message = &publisher->last.message;
	counters->stable += message->result.verdict == MARGIN_STABLE;
	counters->unstable += message->result.verdict == MARGIN_UNSTABLE;
	if (message->result.verdict == MARGIN_UNKNOWN) {
		counters->unknown++;
		counters->late += message->result.reason == MARGIN_REASON_LATE;
		counters->bad_input += message->result.reason == MARGIN_REASON_BAD_INPUT;
	}
	counters->overdue += publisher->last.published_mono_ns > arrival->deadline_mono_ns;
	latencies_add(&publisher->latencies, message->latency_ms);
}

struct wire_span publisher_answer(struct publisher *publisher, const struct arrival *arrival,
				  const struct margin_verdict *result)
{
	bool skipped = result->verdict == MARGIN_SKIPPED;
	struct standing_message *standing = skipped ? &publisher->skipped : &publisher->last;
	struct verdict_message *message = begin(publisher, standing, result);
	message->sequence = ++publisher->sequence;
	describe_snapshot(message, arrival);
	if (arrival->mono_ns == publisher->early_arrival_mono_ns) {
		publisher->early.stands = false;
	}
	if (!skipped) {
		judge(publisher, message, arrival->mono_ns);
	}
	stamp(publisher, standing, arrival);
	struct wire_span frame = send_message(publisher, standing);
	channel_answer(publisher->parts.submit, &arrival->peer, frame);

	/* The rest can wait until the verdict is on its way. */
	logger_add_row(publisher->parts.logger, frame);
	page_post_verdict(publisher->parts.page, message);
	if (skipped) {
		publisher->parts.counters->skipped++;
		return frame;
	}
	count(publisher, arrival);
	publisher->received_at_last = publisher->parts.counters->received;
	timer_set(publisher->stale_timer, standing->expires_mono_ns);
	return frame;
}

const struct verdict_message *publisher_last(const struct publisher *publisher)
{
	return &publisher->last.message;
}

void publisher_tell_early(struct publisher *publisher, const struct arrival *arrival,
			  const struct margin_verdict *so_far)
{
	struct verdict_message *message = begin(publisher, &publisher->early, so_far);
	message->early = true;
	describe_snapshot(message, arrival);
	struct track *track = track_of(publisher, message);
	track->alarm = alarm_next(track->alarm, &publisher->parts.settings->alarm,
				  track->trend.clock_s, message);
	stamp(publisher, &publisher->early, arrival);
	send_message(publisher, &publisher->early);
	page_post_verdict(publisher->parts.page, message);
	publisher->early_arrival_mono_ns = arrival->mono_ns;
	publisher->parts.counters->early++;
}

void publisher_tell_stale(struct publisher *publisher, const char *detail)
{
	if (!publisher->last.stands ||
	    publisher->last.message.result.reason == MARGIN_REASON_STALE) {
		return;
	}
	struct margin_verdict result;
	margin_verdict_clear(&result);
	margin_verdict_refuse(&result, MARGIN_REASON_STALE, "%s", detail);
	result.elapsed_ms = NAN;
	struct snapshot_label withdrawn = publisher->last.message.label;
	struct verdict_message *message = begin(publisher, &publisher->last, &result);
	message->sequence = ++publisher->sequence;
	message->label.shot = withdrawn.shot;
	message->label.replayed = withdrawn.replayed;
	judge(publisher, message, clock_mono_ns());
	stamp(publisher, &publisher->last, NULL);
	send_message(publisher, &publisher->last);
	page_post_verdict(publisher->parts.page, message);
	publisher->parts.counters->stale++;
	logger_add_event(publisher->parts.logger, "stale", detail);
}

static void on_stale(evutil_socket_t descriptor, short what, void *context)
{
	(void)descriptor, (void)what;
	struct publisher *publisher = context;
	bool quiet = publisher->parts.counters->received == publisher->received_at_last;
	char detail[MARGIN_DETAIL_SIZE];
	snprintf(detail, sizeof detail, "no %s for %g ms",
		 quiet ? "snapshot has come" : "new snapshot has been solved",
		 publisher->parts.settings->stale_ms);
	publisher_tell_stale(publisher, detail);
}

void publisher_beat(struct publisher *publisher)
{
	struct heartbeat heartbeat = {.previous = publisher->last.message.sequence,
				      .published_unix_ns = clock_unix_ns(),
				      .interval_ms = publisher->parts.settings->heartbeat_ms,
				      .faults = atomic_load(&publisher->parts.faults->mask)};
	snprintf(heartbeat.run, sizeof heartbeat.run, "%s", publisher->parts.run);
	struct wire_buffer frame = {.bytes = publisher->frame, .capacity = sizeof publisher->frame};
	heartbeat_encode(&heartbeat, &frame);
	channel_send(publisher->parts.publish, frame.bytes, frame.size, false);
	timer_set(publisher->beat_timer, clock_mono_ns() + ns_of_ms(heartbeat.interval_ms));
}

static void on_beat(evutil_socket_t descriptor, short what, void *publisher)
{
	(void)descriptor, (void)what;
	publisher_beat(publisher);
}

/* A subscription is the byte 1 and a prefix. */
static bool read_subscription(void *context)
{
	struct publisher *publisher = context;
	zmq_msg_t frame;
	zmq_msg_init(&frame);
	bool received = channel_receive(publisher->parts.publish, &frame);
	const char *bytes = zmq_msg_data(&frame);
	size_t size = zmq_msg_size(&frame);
	for (int topic = WIRE_TOPIC_VERDICT; size && bytes[0] == 1 && topic <= WIRE_TOPIC_HEARTBEAT;
	     topic++) {
		if (strncmp(wire_topic_prefix(topic), bytes + 1, size - 1) == 0) {
			publisher->joined |= 1U << topic;
		}
	}
	zmq_msg_close(&frame);
	return received;
}

/* Repeats reach everyone, so an older verdict is not repeated once `unstable` has been told. */
static void greet(void *context)
{
	struct publisher *publisher = context;
	if (publisher->early.stands) {
		if (publisher->joined & 1U << WIRE_TOPIC_EARLY) {
			send_message(publisher, &publisher->early);
		}
	} else if (publisher->last.stands && publisher->joined & 1U << WIRE_TOPIC_VERDICT) {
		send_message(publisher, &publisher->last);
	}
	if (publisher->joined) {
		publisher_beat(publisher);
	}
	publisher->joined = 0;
}

struct publisher *publisher_create(struct publisher_parts parts)
{
	struct publisher *publisher = calloc(1, sizeof *publisher);
	if (!publisher) {
		return NULL;
	}
	publisher->parts = parts;
	verdict_message_clear(&publisher->last.message);
	publisher->stale_timer = evtimer_new(parts.loop, on_stale, publisher);
	publisher->beat_timer = evtimer_new(parts.loop, on_beat, publisher);
	if (!publisher->stale_timer || !publisher->beat_timer) {
		publisher_destroy(publisher);
		return NULL;
	}
	timer_set(publisher->beat_timer, 0);
	channel_listen(parts.publish, (struct channel_reader){read_subscription, greet, publisher});
	return publisher;
}

void publisher_destroy(struct publisher *publisher)
{
	if (publisher) {
		event_release(publisher->stale_timer);
		event_release(publisher->beat_timer);
		free(publisher);
	}
}

void publisher_describe(const struct publisher *publisher, struct status *status)
{
	const struct standing_message *last = &publisher->last;
	const struct verdict_message *message = &last->message;
	status->last = (struct status_last){
		.verdict = message->result.verdict,
		.reason = message->result.reason,
		.alarm = message->alarm,
		.sequence = message->sequence,
		.shot = message->label.shot,
		.time_s = message->label.time_s,
		.margin = message->margin,
		.age_ms = last->stands ? ms_of_ns(clock_mono_ns() - last->published_mono_ns) : NAN,
	};
	status->latency_ms = latencies_summary(&publisher->latencies);
}
