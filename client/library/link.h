/* One ZeroMQ connection to the daemon, behind a descriptor that behaves like any other. */
#ifndef CLIENT_LIBRARY_LINK_H
#define CLIENT_LIBRARY_LINK_H

#include "client/library/margin_client.h"

#define LINK_NEVER INT64_MAX

struct link {
	void *context, *socket;
	int fd, timer_fd;
	char endpoint[WIRE_ENDPOINT_SIZE];
	size_t size; /* of the frame last received */
	char frame[WIRE_MESSAGE_BYTES_MAX];
};

/* On failure says why, and leaves nothing to close. */
bool link_open(struct link *link, const struct margin_address *address, enum wire_socket which,
	       char why[MARGIN_DETAIL_SIZE]);
void link_close(struct link *link);

/* Drops the connection, with whatever waits in it, and makes another. */
void link_reconnect(struct link *link);

/* The monotonic time at which a timeout, as the public calls take it, runs out. */
int64_t link_until(int timeout_ms);

bool link_send(struct link *link, const struct wire_buffer *frame, int64_t until_mono_ns,
	       char why[MARGIN_DETAIL_SIZE]);

/* Into link->frame. False when the time is up. */
bool link_receive(struct link *link, int64_t until_mono_ns);

/* Ends every public call. ZeroMQ's own descriptor shows only edges, so this makes link->fd readable
 * now if a frame is waiting, and otherwise at the time given. */
void link_arm(struct link *link, int64_t wake_mono_ns);

#endif
