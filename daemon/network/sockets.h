/* The three sockets: where they listen, their limits, and who is let in. */
#ifndef DAEMON_NETWORK_SOCKETS_H
#define DAEMON_NETWORK_SOCKETS_H

#include "daemon/network/gate.h"
#include "daemon/system/directory_lock.h"

struct sockets {
	struct channel channels[WIRE_SOCKET_COUNT];
	struct directory_lock lock; /* of the runtime directory */

	void *zmq;
	struct gate gate;
	const struct configuration *configuration;
	char endpoints[WIRE_SOCKET_COUNT][WIRE_ENDPOINT_SIZE];
	char tcp_endpoints[WIRE_SOCKET_COUNT][WIRE_ENDPOINT_SIZE]; /* empty unless bound */
	struct stat files[WIRE_SOCKET_COUNT];

	struct channel monitor; /* of the socket for snapshots */
	void (*on_hang_up)(void *context);
	void *context;
	int64_t hang_up_told_mono_ns;
};

/* The sockets must be zero but for the lock, which is taken. The configuration is borrowed, and its
 * lists of keys are consulted for each new connection. Close the sockets even after a failure. */
bool sockets_open(struct sockets *sockets, struct event_base *loop,
		  const struct configuration *configuration, struct journal *journal,
		  char why[MARGIN_DETAIL_SIZE]);

/* ZeroMQ cuts off a TCP peer that sends too large a frame, and tells only that it has gone. Calls
 * the function for such ends, at most once in ten seconds. */
bool sockets_watch_producers(struct sockets *sockets, struct event_base *loop,
			     void (*on_hang_up)(void *), void *context);

/* Whether the files are still there, and making them again. Connections are not disturbed. */
bool sockets_are_in_place(const struct sockets *sockets);
bool sockets_restore(struct sockets *sockets, char why[MARGIN_DETAIL_SIZE]);

/* Before that configuration takes effect: cuts off clients whose keys it no longer lists. */
void sockets_revoke_keys(struct sockets *sockets, const struct configuration *next);

/* Gives what has been sent a moment to leave. */
void sockets_close(struct sockets *sockets);

#endif
