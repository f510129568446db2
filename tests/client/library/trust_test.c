/* A subscriber must never hold `stable` that the daemon no longer vouches for. */
#include "client/library/trust.h"
#include "solver/support/random.h"
#include "tests/support/check.h"

#include <stdio.h>

enum { VALID_MS = 100, HEARTBEAT_MS = 50 };

static struct instant at_ms(int64_t ms)
{
	return (struct instant){1000000 * (ms + 5), 1000000 * (ms + 1700000000000)};
}

static struct verdict_message stable(const char *run, int64_t sequence, int64_t published_ms)
{
	struct verdict_message message;
	verdict_message_clear(&message);
	message.result.verdict = MARGIN_STABLE;
	message.alarm = ALARM_OK;
	snprintf(message.run, sizeof message.run, "%s", run);
	message.sequence = sequence;
	message.previous = sequence - 1;
	message.valid_for_ms = VALID_MS;
	message.valid_until_unix_ns = at_ms(published_ms + VALID_MS).unix_ns;
	return message;
}

static struct trust trust_after_first_verdict(void)
{
	struct trust trust;
	trust_start(&trust, at_ms(0));
	CHECK(trust.current.result.verdict == MARGIN_UNKNOWN);
	struct verdict_message first = stable("a", 7, 0);
	CHECK(trust_hear_verdict(&trust, &first, at_ms(0)) == TRUST_NEWS);
	CHECK(trust.current.result.verdict == MARGIN_STABLE);
	return trust;
}

static void check_withdrawn(const struct trust *trust, const char *cause)
{
	CHECK(trust->current.result.verdict == MARGIN_UNKNOWN);
	CHECK(trust->current.result.reason == MARGIN_REASON_STALE);
	CHECK(trust->current.alarm != ALARM_OK && isnan(trust->current.margin));
	CHECK_CONTAINS(trust->current.result.detail, cause);
}

static void a_verdict_expires_once_and_on_time(void)
{
	struct trust trust = trust_after_first_verdict();
	CHECK(trust_wake_mono_ns(&trust) == at_ms(VALID_MS).mono_ns);
	CHECK(trust_tick(&trust, at_ms(VALID_MS - 1)) == TRUST_NO_NEWS);
	CHECK(trust_tick(&trust, at_ms(VALID_MS)) == TRUST_NEWS);
	check_withdrawn(&trust, "expired");
	CHECK(trust_tick(&trust, at_ms(VALID_MS + 1)) == TRUST_NO_NEWS);
}

static void time_in_a_queue_counts_and_a_clock_set_back_does_not(void)
{
	struct trust trust = trust_after_first_verdict();
	struct verdict_message queued = stable("a", 8, 0), future = stable("a", 9, 3600000);
	CHECK(trust_hear_verdict(&trust, &queued, at_ms(VALID_MS)) == TRUST_NEWS);
	check_withdrawn(&trust, "expired");
	trust_hear_verdict(&trust, &future, at_ms(200));
	CHECK(trust_wake_mono_ns(&trust) == at_ms(200 + VALID_MS).mono_ns);
}

static void silence_ends_a_verdict_that_has_not_expired(void)
{
	struct trust trust = trust_after_first_verdict();
	struct heartbeat heartbeat = {.run = "a", .previous = 7, .interval_ms = 10};
	CHECK(trust_hear_heartbeat(&trust, &heartbeat, at_ms(1)) == TRUST_NO_NEWS);
	CHECK(trust_tick(&trust, at_ms(30)) == TRUST_NO_NEWS);
	CHECK(trust_tick(&trust, at_ms(31)) == TRUST_NEWS);
	check_withdrawn(&trust, "nothing is heard");
}

static void a_gap_or_a_restart_is_reported_before_the_verdict(void)
{
	const struct verdict_message next[] = {stable("a", 9, 1), stable("b", 1, 1)};
	for (int i = 0; i < 2; i++) {
		struct trust trust = trust_after_first_verdict();
		CHECK(trust_hear_verdict(&trust, &next[i], at_ms(1)) == TRUST_BROKEN);
		check_withdrawn(&trust, i ? "restarted" : "missed");
		CHECK(trust_hear_verdict(&trust, &next[i], at_ms(1)) == TRUST_NEWS);
		CHECK(trust.current.sequence == next[i].sequence);
	}
}

static void a_heartbeat_reveals_that_the_last_verdict_was_missed(void)
{
	struct trust trust = trust_after_first_verdict();
	struct heartbeat heartbeat = {.run = "a", .previous = 8, .interval_ms = HEARTBEAT_MS};
	CHECK(trust_hear_heartbeat(&trust, &heartbeat, at_ms(1)) == TRUST_BROKEN);
	check_withdrawn(&trust, "missed");
	CHECK(trust_hear_heartbeat(&trust, &heartbeat, at_ms(2)) == TRUST_NO_NEWS);
}

static void a_repeat_does_not_undo_early_word(void)
{
	struct trust trust;
	trust_start(&trust, at_ms(0));
	struct verdict_message repeat = stable("a", 7, 0), early = stable("a", 8, 1);
	early.early = true;
	early.sequence = 0;
	early.result.verdict = MARGIN_UNSTABLE;
	CHECK(trust_hear_verdict(&trust, &early, at_ms(1)) == TRUST_NEWS);
	CHECK(trust_hear_verdict(&trust, &repeat, at_ms(2)) == TRUST_NO_NEWS);
	CHECK(trust.current.result.verdict == MARGIN_UNSTABLE);
}

/* Whatever is dropped, delayed or repeated, `stable` is the newest heard and within its life. */
static void stable_is_always_fresh_on_a_bad_link(void)
{
	uint64_t seed = 5;
	struct trust trust;
	trust_start(&trust, at_ms(0));
	int64_t newest = 0, stable_count = 0;
	for (int64_t sequence = 1, now_ms = 0; sequence < 5000; sequence++) {
		now_ms += (int64_t)random_between(&seed, 0, 70);
		int64_t sent = random_between(&seed, 0, 1) < 0.2 ? sequence - 1 : sequence;
		struct verdict_message message =
			stable("a", sent, now_ms - (int64_t)random_between(&seed, 0, 130));
		if (random_between(&seed, 0, 1) < 0.7) {
			newest = sent > newest ? sent : newest;
			while (trust_hear_verdict(&trust, &message, at_ms(now_ms)) ==
			       TRUST_BROKEN) {
			}
		}
		trust_tick(&trust, at_ms(now_ms));
		if (trust.current.result.verdict == MARGIN_STABLE) {
			stable_count++;
			CHECK(trust.current.sequence == newest);
			CHECK(trust.current.valid_until_unix_ns > at_ms(now_ms).unix_ns);
		}
	}
	CHECK(stable_count > 1000);
}

int main(void)
{
	RUN(a_verdict_expires_once_and_on_time);
	RUN(time_in_a_queue_counts_and_a_clock_set_back_does_not);
	RUN(silence_ends_a_verdict_that_has_not_expired);
	RUN(a_gap_or_a_restart_is_reported_before_the_verdict);
	RUN(a_heartbeat_reveals_that_the_last_verdict_was_missed);
	RUN(a_repeat_does_not_undo_early_word);
	RUN(stable_is_always_fresh_on_a_bad_link);
	return check_finish();
}
