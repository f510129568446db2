#include "daemon/page/cpu_throttle.h"

#include "daemon/system/times.h"
#include "solver/support/clock.h"

#include <poll.h>

enum { ONE_PART_IN = 10 };

bool cpu_throttle_wait(struct cpu_throttle *throttle)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	int64_t cpu_ns = used.tv_sec * SECOND + used.tv_nsec, now_ns = clock_mono_ns();
	if (throttle->paid_at_mono_ns < now_ns - throttle->credit_ns) {
		throttle->paid_at_mono_ns = now_ns - throttle->credit_ns;
	}
	throttle->paid_at_mono_ns += ONE_PART_IN * (cpu_ns - throttle->counted_cpu_ns);
	throttle->counted_cpu_ns = cpu_ns;
	int64_t owed_ms = (throttle->paid_at_mono_ns - now_ns) / MILLISECOND;
	struct pollfd stop = {.fd = throttle->stop_descriptor, .events = POLLIN};
	return owed_ms <= 0 || poll(&stop, 1, (int)owed_ms) <= 0;
}
