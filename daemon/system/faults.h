/* The daemon's own troubles, each with its cause in words. Any thread may raise or clear one. */
#ifndef DAEMON_SYSTEM_FAULTS_H
#define DAEMON_SYSTEM_FAULTS_H

#include "daemon/system/journal.h"
#include "protocol/control.h"

#include <pthread.h>
#include <stdatomic.h>

struct faults {
	atomic_uint mask;
	unsigned announced;
	pthread_mutex_t lock; /* of the details, held only to copy one */
	char details[FAULT_COUNT][MARGIN_DETAIL_SIZE];
};

void faults_init(struct faults *faults);
void faults_raise(struct faults *faults, enum fault fault, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void faults_clear(struct faults *faults, enum fault fault);
bool faults_has(const struct faults *faults, enum fault fault);

/* For the event loop: journals those raised or cleared since the last call, and says if any were.
 */
bool faults_announce(struct faults *faults, struct journal *journal);
void faults_describe(struct faults *faults, struct status *status);

#endif
