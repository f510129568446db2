/* Deletes old rows of the log. The wall clock may be wrong by any amount, so a row ages only by
 * time that a daemon saw pass. For the logger's thread. */
#ifndef DAEMON_STORAGE_RETENTION_H
#define DAEMON_STORAGE_RETENTION_H

#include "daemon/storage/log_writer.h"

/* Plain data, so that a transaction that fails can be forgotten with its copy. */
struct retention {
	int64_t seen_unix_ns, seen_mono_ns; /* one moment on both clocks */
	int64_t age_ns;			    /* as it was last applied */
	int64_t due_mono_ns, tell_from_mono_ns;
};

/* last_unix_ns is when the log was last written to, or 0 if it is new. */
struct retention retention_start(int64_t last_unix_ns);

/* An age of 0 keeps everything. */
bool retention_is_due(const struct retention *retention, int64_t age_ns);

/* For every transaction, due or not: an entry made after a step of the clock would hide the step
 * from the next run. */
bool retention_apply(struct retention *retention, int64_t age_ns, struct log_writer *writer,
		     const char *run);

#endif
