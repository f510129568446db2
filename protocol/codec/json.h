/* Messages as JSON, with the keys that they have on the wire. */
#ifndef PROTOCOL_CODEC_JSON_H
#define PROTOCOL_CODEC_JSON_H

#include "protocol/control.h"
#include "protocol/verdict_message.h"

#include <jansson.h>
#include <stdio.h>

/* For json_dumps(): one line, without the noise of a double's last digits. */
#define JSON_LINE_FLAGS JSON_REAL_PRECISION(15)

struct fields;

/* Each returns a new reference. */
json_t *verdict_message_to_json(const struct verdict_message *message);
json_t *status_to_json(const struct status *status);
json_t *fields_to_json(const struct fields *fields, const void *record);

/* Any JSON value to MessagePack, and back. NULL for bytes that are not one value within the wire's
 * limits. A value that does not fit leaves the size that it needs in packed->size. */
bool json_to_packed(const json_t *value, struct wire_buffer *packed);
json_t *json_from_packed(struct wire_span packed);

/* Null for NaN and infinity. */
json_t *json_real_or_null(double value);

/* Prints one line and releases the object. False on a write error. */
bool json_print_line(FILE *stream, json_t *object);

#endif
