/* Carries rows to the log on a thread of its own, and keeps them while the disk will not take them.
 * Called from the event loop, which it never makes wait. */
#ifndef DAEMON_STORAGE_LOGGER_H
#define DAEMON_STORAGE_LOGGER_H

#include "daemon/system/faults.h"
#include "protocol/settings/settings.h"

struct logger;

/* Waits a tenth of a second at most, to learn of an earlier run. If the log does not open, the
 * fault is raised and the logger keeps trying. run and faults are borrowed. */
struct logger *logger_create(const struct settings *settings, const char *run,
			     struct faults *faults);

/* Writes what is waiting, for as long as that makes progress. Returns the rows that were lost over
 * the logger's life. */
int64_t logger_destroy(struct logger *logger);

/* Until the first try at the log has ended, or has taken five seconds. */
bool logger_is_opening(const struct logger *logger);

/* When an earlier run was last known to be alive: 0 if there was none, and LOGGER_LONG_AGO if the
 * log could not be read in time. */
enum { LOGGER_LONG_AGO = 1 };
int64_t logger_earlier_run_unix_ns(const struct logger *logger);

void logger_set_retention(struct logger *logger, double days);

/* A verdict's frame, as it was sent. */
void logger_add_row(struct logger *logger, struct wire_span frame);
void logger_add_event(struct logger *logger, const char *event, const char *detail);

/* Several times a second: notices a stalled disk, and brings the counters up to date. */
void logger_watch(struct logger *logger, struct status_counters *counters);

#endif
