#include "daemon/solving/holdups.h"
#include "daemon/system/times.h"
#include "solver/support/random.h"
#include "tests/support/check.h"

static const int64_t PERIOD_NS = 50 * MILLISECOND, START_NS = 1000 * SECOND;

static int64_t read_at(struct holdups *holdups, int64_t now_ns)
{
	holdups_note_running(holdups, now_ns, PERIOD_NS);
	return holdups_wait_ns(holdups, now_ns);
}

/* A producer of up to 200 Hz, a hold-up of up to 10 s, and a backlog that takes up to 1 ms a
 * snapshot to read. */
static void no_wait_is_understated_and_fresh_snapshots_are_soon_believed(void)
{
	uint64_t seed = 13;
	for (int round = 0; round < 300; round++) {
		check_case("round %d", round);
		int64_t gap_ns = ns_of_ms(random_between(&seed, 5, 40));
		int64_t reading_ns = ns_of_ms(random_between(&seed, 0.01, 1));
		int64_t resumed_ns = START_NS + ns_of_ms(random_between(&seed, 150, 10000));
		struct holdups holdups = holdups_start(START_NS - gap_ns, 0);
		CHECK(read_at(&holdups, START_NS) == 0);

		int64_t sent_ns = START_NS + gap_ns;
		int64_t now_ns = resumed_ns + ns_of_ms(random_between(&seed, 0, 90));
		for (; sent_ns < resumed_ns; sent_ns += gap_ns, now_ns += reading_ns) {
			CHECK(read_at(&holdups, now_ns) >= now_ns - sent_ns);
		}
		while (read_at(&holdups, now_ns) > 0) {
			now_ns += gap_ns;
		}
		CHECK(now_ns < resumed_ns + 300 * MILLISECOND + (resumed_ns - START_NS) / 4);
	}
}

static void a_second_hold_up_does_not_hide_the_first(void)
{
	struct holdups holdups = holdups_start(START_NS, 60 * SECOND);
	CHECK(read_at(&holdups, START_NS + 10 * MILLISECOND) > 60 * SECOND);
	CHECK(read_at(&holdups, START_NS + SECOND) > 60 * SECOND);
}

int main(void)
{
	RUN(no_wait_is_understated_and_fresh_snapshots_are_soon_believed);
	RUN(a_second_hold_up_does_not_hide_the_first);
	return check_finish();
}
