/* Monotonic time, and the deadline that long loops poll. */
#ifndef SOLVER_SUPPORT_CLOCK_H
#define SOLVER_SUPPORT_CLOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

static inline int64_t clock_mono_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* All zero: never. */
struct deadline {
	int64_t mono_ns;
	const atomic_bool *cancel;
};

static inline bool deadline_passed(const struct deadline *deadline)
{
	return (deadline->cancel && atomic_load(deadline->cancel)) ||
	       (deadline->mono_ns && clock_mono_ns() >= deadline->mono_ns);
}

#endif
