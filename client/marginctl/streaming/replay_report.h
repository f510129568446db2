/* What `marginctl replay` prints at the end. */
#ifndef CLIENT_MARGINCTL_STREAMING_REPLAY_REPORT_H
#define CLIENT_MARGINCTL_STREAMING_REPLAY_REPORT_H

#include "client/marginctl/streaming/stream.h"

#include <jansson.h>

void replay_report_print(const struct stream_report *report);

/* A new reference. */
json_t *replay_report_to_json(const struct stream_report *report);

#endif
