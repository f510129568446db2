/* Times are nanoseconds. Timers use the monotonic clock; the wall clock labels and ages. */
#ifndef DAEMON_SYSTEM_TIMES_H
#define DAEMON_SYSTEM_TIMES_H

#include "solver/support/clock.h"

#include <errno.h>
#include <stdbool.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define DAY (86400 * SECOND)

static inline int64_t clock_unix_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static inline int64_t ns_of_ms(double ms)
{
	return (int64_t)(ms * 1e6);
}

static inline double ms_of_ns(int64_t ns)
{
	return (double)ns / 1e6;
}

static inline int64_t lesser_ns(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t greater_ns(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

/* For what could flood the journal: true at most once in ten seconds. *told starts as 0. */
static inline bool is_time_to_tell(int64_t *told_mono_ns)
{
	int64_t now = clock_mono_ns();
	if (*told_mono_ns && now < *told_mono_ns + 10 * SECOND) {
		return false;
	}
	*told_mono_ns = now;
	return true;
}

static inline struct timespec timespec_of(int64_t ns)
{
	return (struct timespec){ns / SECOND, ns % SECOND};
}

static inline void sleep_for(int64_t ns)
{
	struct timespec left = timespec_of(ns);
	while (ns > 0 && nanosleep(&left, &left) != 0 && errno == EINTR) {
	}
}

#endif
