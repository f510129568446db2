/* One ZeroMQ socket on the event loop. */
#ifndef DAEMON_NETWORK_CHANNEL_H
#define DAEMON_NETWORK_CHANNEL_H

#include "daemon/system/loop.h"
#include "protocol/wire.h"

#include <sys/types.h>
#include <zmq.h>

/* Who sent a message to a ROUTER, and so where its answer goes. */
struct peer {
	unsigned char size;
	bool delimited; /* a REQ socket, which wants an empty frame before the answer */
	char identity[255];

	/* Its connection, as ZeroMQ holds it: never to be read, written or closed. */
	int descriptor;
	ino_t inode; /* 0 if it had already ended */
};

struct channel_reader {
	/* Takes one message from the socket; false when there was none. */
	bool (*read_one)(void *context);
	void (*after_batch)(void *context); /* may be NULL */
	void *context;
};

struct channel {
	void *socket;
	struct event *readable, *again;
	struct channel_reader reader;
};

bool channel_open(struct channel *channel, struct event_base *loop, void *zmq, int type);
void channel_close(struct channel *channel);
void channel_listen(struct channel *channel, struct channel_reader reader);

/* Reads a batch now, without waiting for the loop. */
void channel_read(struct channel *channel);

/* None of these waits. A peer that is gone, or has stopped reading, loses the message. */
bool channel_receive(struct channel *channel, zmq_msg_t *frame);
void channel_send(struct channel *channel, const void *bytes, size_t size, bool more);
void channel_answer(struct channel *channel, const struct peer *peer, struct wire_span frame);

/* From a ROUTER. Returns the number of frames that the sender sent, of which the first is kept, or
 * 0 when there is no message. */
int channel_receive_from(struct channel *channel, struct peer *peer, zmq_msg_t *frame);

bool peer_equals(const struct peer *a, const struct peer *b);

/* False unless its connection is known to have ended. */
bool peer_has_left(const struct peer *peer);

#endif
