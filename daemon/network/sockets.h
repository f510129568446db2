/* The three sockets: where they listen, their limits, and who is let in. */
#ifndef DAEMON_NETWORK_SOCKETS_H
#define DAEMON_NETWORK_SOCKETS_H

#include "daemon/configuration.h"
#include "daemon/network/channel.h"
#include "daemon/system/journal.h"

struct sockets {
	struct channel channels[WIRE_SOCKET_COUNT];
	int64_t peers_refused;

	void *zmq;
	struct channel gate; /* answers ZeroMQ's questions about client keys (ZAP) */
	const struct configuration *configuration;
	struct journal *journal;
	int64_t refusal_told_mono_ns;
	char endpoints[WIRE_SOCKET_COUNT][WIRE_ENDPOINT_SIZE];
};

/* The runtime directory must have been claimed. The configuration is borrowed, and its lists of
 * keys are consulted for each new connection. Close the sockets even after a failure. */
bool sockets_open(struct sockets *sockets, struct event_base *loop,
		  const struct configuration *configuration, struct journal *journal,
		  char why[MARGIN_DETAIL_SIZE]);

/* Gives what has been sent a moment to leave. */
void sockets_close(struct sockets *sockets);

#endif
