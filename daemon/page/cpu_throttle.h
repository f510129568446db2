/* Holds a thread to a tenth of one core. An idle priority is not enough: the time still counts
 * against a CPU quota that it shares with the solver, and it competes for caches. */
#ifndef DAEMON_PAGE_CPU_THROTTLE_H
#define DAEMON_PAGE_CPU_THROTTLE_H

#include <stdbool.h>
#include <stdint.h>

/* All zero but for the first two at the start. */
struct cpu_throttle {
	int stop_descriptor;
	int64_t credit_ns; /* the share of so long a time may be used at once */
	int64_t counted_cpu_ns;
	int64_t paid_at_mono_ns; /* when the time used so far will have been earned */
};

/* Sleeps while the calling thread has used more than its share. False when the descriptor became
 * readable instead. */
bool cpu_throttle_wait(struct cpu_throttle *throttle);

#endif
