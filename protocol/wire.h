/* The daemon's sockets, and the frames that pass through them. docs/protocol.md has the details.
 *
 *   submit    ROUTER; connect a DEALER or REQ. In: a snapshot. Out, to its sender only: exactly one
 *             frame, the same that is published on the topic `verdict` or `skipped`.
 *   publish   XPUB; connect a SUB. Out: a topic, a space and a MessagePack map, in one frame.
 *   control   ROUTER; connect a DEALER or REQ. In: a request. Out: a reply.
 */
#ifndef PROTOCOL_WIRE_H
#define PROTOCOL_WIRE_H

#include "solver/verdict.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MARGIND_VERSION "0.2.0"

/* The detail of a replayed snapshot that was skipped for this reason. */
#define WIRE_REPLAY_GAVE_WAY "replayed, while a live producer's verdict stands"

enum {
	WIRE_VERSION = 1,
	WIRE_SNAPSHOT_BYTES_MAX = 10 << 20,
	WIRE_MESSAGE_BYTES_MAX = 64 << 10, /* every other frame, in either direction */
	WIRE_DEPTH_MAX = 8,
	WIRE_ITEMS_MAX = 16384, /* keys and values in one message */
	WIRE_ENDPOINT_SIZE = 128,
	WIRE_RUN_SIZE = 17,
	WIRE_SOURCE_SIZE = 64,
};

enum wire_socket { WIRE_SUBMIT, WIRE_PUBLISH, WIRE_CONTROL, WIRE_SOCKET_COUNT };

enum wire_topic {
	WIRE_TOPIC_UNKNOWN,
	WIRE_TOPIC_VERDICT, /* the state of the plasma; the last is repeated for a new subscriber */
	WIRE_TOPIC_EARLY,   /* `unstable` ahead of that snapshot's verdict; not counted or logged */
	WIRE_TOPIC_SKIPPED, /* a snapshot that was overtaken, repeated or out of order */
	WIRE_TOPIC_HEARTBEAT, /* also sent at once for each new subscription */
};

/* Memory that the caller owns and an encoder fills from its start. Encoders never allocate, and
 * return false when the message does not fit. */
struct wire_buffer {
	char *bytes;
	size_t capacity, size;
};

/* Borrowed bytes. */
struct wire_span {
	const void *bytes;
	size_t size;
};

/* "ipc://DIR/submit.sock" and so on. Fails, saying why, when the path is too long for a socket. */
bool wire_endpoint(const char *runtime_dir, enum wire_socket socket,
		   char endpoint[WIRE_ENDPOINT_SIZE], char why[MARGIN_DETAIL_SIZE]);

/* What a frame on that topic starts with, and so what to subscribe to: "verdict ". */
const char *wire_topic_prefix(enum wire_topic topic);
enum wire_topic wire_topic_of(const void *frame, size_t size);

#ifdef __cplusplus
}
#endif

#endif
