/* Times as people type them. */
#ifndef CLIENT_MARGINCTL_TIME_ARGUMENT_H
#define CLIENT_MARGINCTL_TIME_ARGUMENT_H

#include <stdbool.h>
#include <stdint.h>

/* The first and last nanosecond of what was typed: "2027-01-02" is that whole day. */
struct moment {
	int64_t first_unix_ns, last_unix_ns;
};

/* An age ("90s", "10m", "2h", "7d", "1w") or an ISO 8601 date with an optional time, which is local
 * unless it ends in Z or an offset. */
bool time_argument_parse(const char *text, int64_t now_unix_ns, struct moment *moment);

#endif
