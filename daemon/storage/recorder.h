/* Chooses the snapshots to record, and has them compressed and written on a thread of its own.
 * Called from the event loop, which it never makes wait. */
#ifndef DAEMON_STORAGE_RECORDER_H
#define DAEMON_STORAGE_RECORDER_H

#include "daemon/system/faults.h"
#include "protocol/settings/settings.h"
#include "protocol/store/recording.h"
#include "protocol/verdict_message.h"

struct recorder;

/* Both are borrowed. The settings are read at each call, so a reload takes effect by itself. */
struct recorder *recorder_create(const struct settings *settings, struct faults *faults);
void recorder_destroy(struct recorder *recorder);

/* Copies the entry, whose verdict is the message. */
void recorder_add(struct recorder *recorder, const struct recording_entry *entry,
		  const struct verdict_message *message);

int64_t recorder_written(const struct recorder *recorder);

#endif
