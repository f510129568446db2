/* Answers ZeroMQ's questions about client keys (ZAP). A socket's domain is its role. */
#ifndef DAEMON_NETWORK_GATE_H
#define DAEMON_NETWORK_GATE_H

#include "daemon/network/channel.h"
#include "daemon/system/configuration.h"
#include "daemon/system/journal.h"

/* A domain cannot be unset, so a local socket that is bound after a TCP one takes this open one. */
#define GATE_LOCAL_DOMAIN "local"

struct gate {
	struct channel channel;
	const struct configuration *configuration;
	struct journal *journal;
	int64_t peers_refused, refusal_told_mono_ns;
};

/* The lists of keys are consulted for each new connection. Close the channel even after a failure.
 */
bool gate_open(struct gate *gate, struct event_base *loop, void *zmq,
	       const struct configuration *configuration, struct journal *journal);

bool key_is_in(const struct key_list *list, const char *key);

#endif
