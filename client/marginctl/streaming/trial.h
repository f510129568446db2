/* Runs a playlist through a private daemon with other settings, and compares the alarm levels. */
#ifndef CLIENT_MARGINCTL_STREAMING_TRIAL_H
#define CLIENT_MARGINCTL_STREAMING_TRIAL_H

#include "client/marginctl/streaming/stream.h"
#include "client/marginctl/streaming/trial_settings.h"

/* Each snapshot waits for the answer to the one before, so none is skipped. The levels are compared
 * with the recorded ones or, if there are none, with those of the unchanged settings. Returns what
 * docs/replay.md describes, as a new reference, or NULL after saying why. */
json_t *trial_run(const struct stream_plan *plan, const struct trial_changes *changes,
		  const struct margin_address *address, char why[MARGIN_DETAIL_SIZE]);

#endif
