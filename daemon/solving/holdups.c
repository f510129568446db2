#include "daemon/solving/holdups.h"

#include "daemon/system/times.h"

/* ZeroMQ's threads, here and in the producer, wake within this and pass on what they hold. */
static const int64_t RESUME_NS = 100 * MILLISECOND;

/* A producer that lost its connection tries again every 100 to 200 ms, by ZeroMQ's default. */
static const int64_t RECONNECT_NS = 300 * MILLISECOND;

/* A backlog comes back to back and fresh snapshots do not, so each one read buys the backlog this
 * much more time. It drains many times faster than it grew, which limits the total. */
static const int64_t BACK_TO_BACK_NS = 2 * MILLISECOND, DRAIN_MAX_NS = 2 * SECOND;
enum { DRAIN_SPEED_MIN = 4 };

static void expect_backlog(struct holdups *holdups, int64_t now_mono_ns, int64_t first_within_ns)
{
	int64_t drain_ns = (now_mono_ns - holdups->began_mono_ns) / DRAIN_SPEED_MIN;
	holdups->backlog_until_mono_ns = now_mono_ns + first_within_ns;
	holdups->backlog_limit_mono_ns =
		holdups->backlog_until_mono_ns + lesser_ns(drain_ns, DRAIN_MAX_NS);
}

struct holdups holdups_start(int64_t now_mono_ns, int64_t absent_ns)
{
	struct holdups holdups = {.running_mono_ns = now_mono_ns,
				  .began_mono_ns = now_mono_ns - absent_ns};
	if (absent_ns) {
		expect_backlog(&holdups, now_mono_ns, RECONNECT_NS);
	}
	return holdups;
}

void holdups_note_running(struct holdups *holdups, int64_t now_mono_ns, int64_t period_ns)
{
	int64_t last_mono_ns = holdups->running_mono_ns;
	holdups->running_mono_ns = now_mono_ns;
	if (now_mono_ns - last_mono_ns <= 2 * period_ns) {
		return;
	}
	/* One hold-up that interrupts the backlog of another prolongs it. */
	if (last_mono_ns > holdups->backlog_until_mono_ns) {
		holdups->began_mono_ns = last_mono_ns;
	}
	expect_backlog(holdups, now_mono_ns,
		       greater_ns(RESUME_NS, holdups->backlog_until_mono_ns - last_mono_ns));
}

int64_t holdups_wait_ns(struct holdups *holdups, int64_t now_mono_ns)
{
	if (now_mono_ns > holdups->backlog_until_mono_ns) {
		return 0;
	}
	holdups->backlog_until_mono_ns = lesser_ns(holdups->backlog_until_mono_ns + BACK_TO_BACK_NS,
						   holdups->backlog_limit_mono_ns);
	return now_mono_ns - holdups->began_mono_ns;
}
