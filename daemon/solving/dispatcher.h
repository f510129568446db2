/* Takes snapshots in, decides which to solve, and sees that each gets exactly one answer by its
 * deadline, whatever the solver does. Runs on the event loop. */
#ifndef DAEMON_SOLVING_DISPATCHER_H
#define DAEMON_SOLVING_DISPATCHER_H

#include "daemon/solving/worker.h"
#include "daemon/storage/recorder.h"
#include "daemon/verdicts/publisher.h"

/* All borrowed. */
struct dispatcher_parts {
	struct event_base *loop;
	const struct settings *settings;
	struct channel *submit;
	struct worker *worker;
	struct publisher *publisher;
	struct recorder *recorder;
	struct faults *faults;
	struct status_counters *counters;
	int64_t absent_ns; /* for which producers may have been sending to no daemon */
};

struct dispatcher;

struct dispatcher *dispatcher_create(struct dispatcher_parts parts);

/* Only once the worker has gone. */
void dispatcher_destroy(struct dispatcher *dispatcher);

/* When the worker's bell has rung. */
void dispatcher_collect(struct dispatcher *dispatcher);

/* Until then, a snapshot with no stamp is taken to have waited through the last hold-up. */
int64_t dispatcher_backlog_until_mono_ns(const struct dispatcher *dispatcher);

/* Answers the snapshots already sent, within two seconds, skips any more, and ends the loop. */
void dispatcher_stop(struct dispatcher *dispatcher);

#endif
