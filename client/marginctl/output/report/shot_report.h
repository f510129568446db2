/* The report of a logged shot: its story, its plotted verdicts, and the modes that were recorded.
 */
#ifndef CLIENT_MARGINCTL_OUTPUT_REPORT_SHOT_REPORT_H
#define CLIENT_MARGINCTL_OUTPUT_REPORT_SHOT_REPORT_H

#include "client/marginctl/command.h"
#include "protocol/story/story.h"

/* machine_path may be NULL. False, after saying why, on failure. */
bool shot_report_write(const struct invocation *invocation, const char *path,
		       const char *machine_path, struct log_reader *log, const struct story *story);

#endif
