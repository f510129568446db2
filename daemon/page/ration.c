#include "daemon/page/ration.h"

#include "daemon/system/times.h"
#include "solver/support/clock.h"

#include <poll.h>

enum { ONE_PART_IN = 10 };

/* A second's share may be used at once, so that a page opens without a pause. */
static const int64_t CREDIT_NS = SECOND;

bool ration_wait(struct ration *ration)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	int64_t cpu_ns = used.tv_sec * SECOND + used.tv_nsec, now_ns = clock_mono_ns();
	if (ration->paid_at_mono_ns < now_ns - CREDIT_NS) {
		ration->paid_at_mono_ns = now_ns - CREDIT_NS;
	}
	ration->paid_at_mono_ns += ONE_PART_IN * (cpu_ns - ration->counted_cpu_ns);
	ration->counted_cpu_ns = cpu_ns;
	int64_t owed_ms = (ration->paid_at_mono_ns - now_ns) / MILLISECOND;
	struct pollfd stop = {.fd = ration->stop_descriptor, .events = POLLIN};
	return owed_ms <= 0 || poll(&stop, 1, (int)owed_ms) <= 0;
}
