/* A thread that runs one job at a time, and only on a processor that would be idle. */
#ifndef DAEMON_SYSTEM_SPARE_THREAD_H
#define DAEMON_SYSTEM_SPARE_THREAD_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

/* While it is not busy, the job's input belongs to the one thread that wakes it. */
struct spare_thread {
	void (*job)(void *context);
	void *context;
	atomic_bool busy;
	atomic_bool cancel; /* for the job to poll */

	pthread_t thread;
	sem_t woken;
	atomic_bool stopping;
};

bool spare_thread_start(struct spare_thread *spare, const char *name, void (*job)(void *context),
			void *context);

/* False when it is still running: whatever it uses must then be left alone. */
bool spare_thread_stop(struct spare_thread *spare);

void spare_thread_wake(struct spare_thread *spare);

/* Cancels the job in hand, and any other until the thread is resumed. */
void spare_thread_interrupt(struct spare_thread *spare);
void spare_thread_resume(struct spare_thread *spare);

#endif
