/* How long a snapshot with no stamp can have waited in the sockets. The event loop empties them at
 * once, so only the time for which it did not run counts. Reads no clock. */
#ifndef DAEMON_SOLVING_HOLDUPS_H
#define DAEMON_SOLVING_HOLDUPS_H

#include <stdint.h>

struct holdups {
	int64_t running_mono_ns; /* the loop's last sign of life */

	/* The last hold-up: when it began, and until when its backlog may still be coming in. */
	int64_t began_mono_ns, backlog_until_mono_ns, backlog_limit_mono_ns;
};

/* At start-up, after no daemon has run for absent_ns: 0 if none ever has. */
struct holdups holdups_start(int64_t now_mono_ns, int64_t absent_ns);

/* To be called once a period, and before each holdups_wait_ns(). */
void holdups_note_running(struct holdups *holdups, int64_t now_mono_ns, int64_t period_ns);

/* For a snapshot that has just been read. */
int64_t holdups_wait_ns(struct holdups *holdups, int64_t now_mono_ns);

#endif
