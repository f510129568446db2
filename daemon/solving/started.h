/* The jobs that the worker has been given, oldest first, and when it may be given another.
 *
 * A small solve runs little faster on two cores than on one. So in a fast stream a snapshot that
 * finds the solver busy takes one of its cores, and is answered after the one before it. */
#ifndef DAEMON_SOLVING_STARTED_H
#define DAEMON_SOLVING_STARTED_H

#include "daemon/solving/job.h"

/* Two are being solved at most. The rest are done, and wait for an older one. */
enum { STARTED_MAX = 4 };

/* All zero: none. */
struct started {
	struct job *jobs[STARTED_MAX];
	int count;
	bool last_was_quick;
};

/* False if the job must wait. */
bool started_add(struct started *started, struct worker *worker, struct job *job);

/* The job must be done. */
void started_remove(struct started *started, int index);

/* Tells each task whether another follows it. */
void started_tell_of_next(struct started *started, bool one_waits);

bool started_owes_answer(const struct started *started);

#endif
