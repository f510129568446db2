/* One moment on both clocks. */
#ifndef CLIENT_LIBRARY_INSTANT_H
#define CLIENT_LIBRARY_INSTANT_H

#include "solver/support/clock.h"

struct instant {
	int64_t mono_ns, unix_ns;
};

static inline struct instant instant_now(void)
{
	struct timespec wall;
	clock_gettime(CLOCK_REALTIME, &wall);
	return (struct instant){clock_mono_ns(), wall.tv_sec * INT64_C(1000000000) + wall.tv_nsec};
}

#endif
