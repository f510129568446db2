/* A snapshot on the wire. */
#ifndef PROTOCOL_SNAPSHOT_MESSAGE_H
#define PROTOCOL_SNAPSHOT_MESSAGE_H

#include "protocol/wire.h"
#include "solver/snapshot.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum snapshot_kind { SNAPSHOT_EQUILIBRIUM, SNAPSHOT_MAGNETICS };

/* What the producer says of a snapshot; its verdict repeats it. */
struct snapshot_label {
	/* From 1, and rising on each connection: one that does not rise is skipped. With 0, for
	 * none, time_s must rise within a shot instead. */
	int64_t id;
	int64_t shot;		       /* 0: none */
	double time_s;		       /* NaN: none */
	char source[WIRE_SOURCE_SIZE]; /* the producer's name; may be empty */
	bool replayed; /* from a recording or a file, not from the machine as it is now */
};

struct snapshot_message {
	struct snapshot_label label;
	enum snapshot_kind kind;
	struct margin_snapshot equilibrium;
	struct wire_span measurements; /* magnetics: a MessagePack map; see json_to_packed() */
	int64_t sent_unix_ns;	       /* 0: not known. margin_submit() fills it in. */
	bool force; /* a replayed snapshot that may replace a live producer's verdict */
};

/* A capacity that is enough to encode it. */
size_t snapshot_message_size(const struct snapshot_message *message);
bool snapshot_message_encode(const struct snapshot_message *message, struct wire_buffer *frame);

/* The arrays are copied to storage, which must hold `size` bytes or the limit on a snapshot,
 * whichever is less; measurements stay in the frame. On failure says why, and the label holds as
 * much as could be read. */
bool snapshot_message_decode(const void *frame, size_t size, double *storage,
			     struct snapshot_message *message, char why[MARGIN_DETAIL_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
