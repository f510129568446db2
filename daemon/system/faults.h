/* The daemon's own troubles, each with its cause in words. Any thread may raise or clear one. */
#ifndef DAEMON_SYSTEM_FAULTS_H
#define DAEMON_SYSTEM_FAULTS_H

#include "protocol/control.h"

#include <pthread.h>
#include <stdatomic.h>

struct faults {
	atomic_uint mask;
	unsigned announced;
	pthread_mutex_t lock; /* of the rest, held only to copy one */
	char details[FAULT_COUNT][MARGIN_DETAIL_SIZE];
	int64_t raised_mono_ns[FAULT_COUNT];
};

void faults_init(struct faults *faults);
void faults_raise(struct faults *faults, enum fault fault, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void faults_clear(struct faults *faults, enum fault fault);
bool faults_has(const struct faults *faults, enum fault fault);

/* For the event loop. Lets the producers' faults lapse, and returns the mask of those that have
 * been raised or cleared since the last call. */
unsigned faults_take_changes(struct faults *faults);

void faults_copy_detail(struct faults *faults, enum fault fault, char detail[MARGIN_DETAIL_SIZE]);
void faults_describe(struct faults *faults, struct status *status);

#endif
