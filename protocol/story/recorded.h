/* Finds the snapshot behind a logged verdict among the daemon's recordings. */
#ifndef PROTOCOL_STORY_RECORDED_H
#define PROTOCOL_STORY_RECORDED_H

#include "protocol/store/recording.h"
#include "protocol/verdict_message.h"

/* Returns the recording that holds the entry, to be closed when the entry is no longer needed, or
 * NULL when there is none. */
struct recording_reader *recorded_find(const char *state_dir, const struct verdict_message *row,
				       struct recording_entry *entry);

#endif
