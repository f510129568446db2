#include "client/library/trust.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { HEARTBEATS_MISSED = 3 };

/* Until a heartbeat has given the daemon's own interval. */
static const int64_t first_patience_ns = 2000000000;

/* Absent or absurd spans from the wire become 0 or a day. */
static int64_t span_ns(double ms)
{
	return (int64_t)(1e6 * fmin(fmax(ms, 0), 86400e3));
}

/* The stricter of two bounds: the clock's covers time spent in queues, and the span holds when the
 * clock is stepped back. */
static int64_t life_left_ns(const struct verdict_message *message, struct instant now)
{
	if (message->valid_until_unix_ns <= now.unix_ns) {
		return 0;
	}
	int64_t by_clock_ns = message->valid_until_unix_ns - now.unix_ns;
	int64_t by_span_ns = span_ns(message->valid_for_ms);
	return by_clock_ns < by_span_ns ? by_clock_ns : by_span_ns;
}

void trust_unknown(struct verdict_message *message, enum margin_reason reason, const char *detail)
{
	verdict_message_clear(message);
	margin_verdict_refuse(&message->result, reason, "%s", detail);
	message->alarm = ALARM_ALARM;
	message->alarm_cause = ALARM_CAUSE_NO_VERDICT;
	snprintf(message->alarm_detail, sizeof message->alarm_detail, "%s", detail);
}

/* These two say nothing of the plasma, so they cannot go out of date. */
static bool can_expire(const struct verdict_message *message)
{
	return message->result.verdict != MARGIN_SKIPPED &&
	       message->result.reason != MARGIN_REASON_STALE;
}

void trust_check_age(struct verdict_message *message, struct instant now)
{
	if (can_expire(message) && life_left_ns(message, now) == 0) {
		struct snapshot_label label = message->label;
		trust_unknown(message, MARGIN_REASON_STALE,
			      "the verdict had expired when it was read, or the clocks differ");
		message->label = label;
	}
}

static void withdraw(struct trust *trust, const char *detail)
{
	trust_unknown(&trust->current, MARGIN_REASON_STALE, detail);
	trust->expiry_mono_ns = INT64_MAX;
}

static enum trust_news lose_step(struct trust *trust, const char *detail)
{
	withdraw(trust, detail);
	trust->in_step = false;
	return TRUST_BROKEN;
}

void trust_start(struct trust *trust, struct instant now)
{
	*trust = (struct trust){.patience_ns = first_patience_ns,
				.silent_mono_ns = now.mono_ns + first_patience_ns};
	withdraw(trust, "no verdict has arrived yet");
}

/* Checks what every message carries: its run, and the verdict that came before it. */
static enum trust_news hear(struct trust *trust, const char run[WIRE_RUN_SIZE], int64_t previous,
			    struct instant now)
{
	trust->silent_mono_ns = now.mono_ns + trust->patience_ns;
	if (strcmp(run, trust->run) != 0) {
		bool restarted = trust->run[0];
		memcpy(trust->run, run, WIRE_RUN_SIZE);
		trust->sequence = 0;
		return restarted ? lose_step(trust, "the daemon has restarted") : TRUST_NO_NEWS;
	}
	if (trust->in_step && previous > trust->sequence) {
		return lose_step(trust, "verdicts were missed");
	}
	return TRUST_NO_NEWS;
}

enum trust_news trust_hear_verdict(struct trust *trust, const struct verdict_message *message,
				   struct instant now)
{
	if (hear(trust, message->run, message->previous, now) == TRUST_BROKEN) {
		return TRUST_BROKEN;
	}
	if (!message->early && message->sequence <= trust->sequence) {
		return TRUST_NO_NEWS; /* repeated for another subscriber */
	}
	/* After early word, a repeat of the verdict before it must not bring `stable` back. */
	int64_t newest = message->early ? message->previous : message->sequence;
	trust->sequence = newest > trust->sequence ? newest : trust->sequence;
	trust->in_step = true;
	trust->current = *message;
	trust_check_age(&trust->current, now);
	trust->expiry_mono_ns =
		can_expire(&trust->current) ? now.mono_ns + life_left_ns(message, now) : INT64_MAX;
	return TRUST_NEWS;
}

enum trust_news trust_hear_heartbeat(struct trust *trust, const struct heartbeat *heartbeat,
				     struct instant now)
{
	trust->patience_ns = HEARTBEATS_MISSED * span_ns(heartbeat->interval_ms);
	enum trust_news news = hear(trust, heartbeat->run, heartbeat->previous, now);
	trust->current.faults = heartbeat->faults;
	return news;
}

enum trust_news trust_hear_nonsense(struct trust *trust, const char *why)
{
	return lose_step(trust, why);
}

enum trust_news trust_tick(struct trust *trust, struct instant now)
{
	if (now.mono_ns >= trust->silent_mono_ns) {
		trust->silent_mono_ns = INT64_MAX;
		withdraw(trust, "nothing is heard from the daemon");
		return TRUST_NEWS;
	}
	if (now.mono_ns >= trust->expiry_mono_ns) {
		withdraw(trust, "the last verdict has expired");
		return TRUST_NEWS;
	}
	return TRUST_NO_NEWS;
}

int64_t trust_wake_mono_ns(const struct trust *trust)
{
	return trust->silent_mono_ns < trust->expiry_mono_ns ? trust->silent_mono_ns
							     : trust->expiry_mono_ns;
}
