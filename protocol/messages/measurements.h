/* One time slice of measurements as a JSON object. The same object is a line of a JSON Lines file
 * and the body of a magnetics message, so a client needs no machine description to send it. */
#ifndef PROTOCOL_MESSAGES_MEASUREMENTS_H
#define PROTOCOL_MESSAGES_MEASUREMENTS_H

#include "protocol/wire.h"
#include "solver/magnetics.h"
#include "solver/verdict.h"

#include <jansson.h>

/* The object that holds readings by channel name, in place of the lists. */
#define MEASUREMENTS_NAMED_KEY "channels"

/* Beside it, the SI unit that a table gave for any of them, which must then fit the channel. */
#define MEASUREMENTS_UNITS_KEY "channel_units"

/* Matches a slice to the machine, by position or by channel name. On failure names the key; shot
 * and time_s are filled even then, where the slice has them ("pulse" and "time"). The bytes must
 * be sound MessagePack. It does not allocate. */
bool measurements_unpack(struct wire_span packed, const struct margin_machine *machine,
			 struct margin_magnetics *magnetics, char why[MARGIN_DETAIL_SIZE]);

/* The same from JSON. */
bool measurements_decode(const json_t *slice, const struct margin_machine *machine,
			 struct margin_magnetics *magnetics, char why[MARGIN_DETAIL_SIZE]);

/* As MessagePack, without allocating. WIRE_MESSAGE_BYTES_MAX is room for any slice. */
bool measurements_pack(const struct margin_magnetics *magnetics, struct wire_buffer *packed);

/* A new reference; NULL when memory runs out. */
json_t *measurements_encode(const struct margin_magnetics *magnetics);

#endif
