/* The daemon's threads, and how the system is asked to schedule them. */
#ifndef DAEMON_SYSTEM_THREADS_H
#define DAEMON_SYSTEM_THREADS_H

#include "protocol/settings/settings.h"

#include <pthread.h>

enum thread_role {
	ROLE_LOOP, /* must be able to interrupt the solver, to keep the deadline */
	ROLE_SOLVER,
	ROLE_HELPER, /* gets its share of time, but its waking interrupts nobody */
	ROLE_SPARE,  /* runs only on a processor that would be idle */
};

/* For the calling thread, and those that it starts afterwards. priority is the setting. */
enum grant thread_take_role(enum thread_role role, int priority);

/* For every thread of the process, and those that they start. */
enum grant threads_pin(const char *cpus);

/* For the whole process, once everything has been reserved. */
enum grant memory_lock(bool asked);

/* The thread starts with every signal blocked. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* False when the thread is still running: whatever it uses must then be left alone. */
bool thread_join_within(pthread_t thread, int64_t ns);

/* Likewise, but gives up only when the thread has not raised its count for that long. */
bool thread_join_while_counting(pthread_t thread, const _Atomic int64_t *count,
				int64_t patience_ns);

#endif
