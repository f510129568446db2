/* A margind of one's own, in a scratch directory that holds its sockets and its log. */
#ifndef CLIENT_MARGINCTL_STREAMING_LOCAL_DAEMON_H
#define CLIENT_MARGINCTL_STREAMING_LOCAL_DAEMON_H

#include "client/library/margin_client.h"

#include <sys/types.h>

/* Must not move once started: the address points into it. */
struct local_daemon {
	char directory[WIRE_ENDPOINT_SIZE];
	struct margin_address address;
	pid_t pid;
};

/* With no program it is the margind beside this one. options ends in NULL, and machine may be NULL.
 * Returns when the daemon answers; it will not outlive the calling thread. On failure says why, and
 * leaves nothing to stop. */
bool local_daemon_start(struct local_daemon *daemon, const char *program,
			const char *const *options, const struct margin_machine *machine,
			char why[MARGIN_DETAIL_SIZE]);

/* The log stays until the directory is removed. False unless the daemon ended well. */
bool local_daemon_stop(struct local_daemon *daemon);
void local_daemon_remove(const struct local_daemon *daemon);

#endif
