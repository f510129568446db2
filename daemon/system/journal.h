/* What the daemon tells people, on standard error, and systemd. Either can block, so each has a
 * thread, and a line that finds 1 MB waiting is dropped. Used from the event loop only. */
#ifndef DAEMON_SYSTEM_JOURNAL_H
#define DAEMON_SYSTEM_JOURNAL_H

#include <syslog.h>

struct journal;

struct journal *journal_create(void);
void journal_destroy(struct journal *journal);

/* One line, cleaned of control characters. level is LOG_ERR, LOG_WARNING or LOG_INFO. */
void journal_say(struct journal *journal, int level, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* As sd_notify(). */
void journal_notify(struct journal *journal, const char *state);

#endif
