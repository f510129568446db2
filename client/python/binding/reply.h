/* Results as MessagePack, written from the same tables as the wire and --json. */
#ifndef CLIENT_PYTHON_BINDING_REPLY_H
#define CLIENT_PYTHON_BINDING_REPLY_H

#include "client/python/binding/binding.h"
#include "protocol/verdict_message.h"

#include <jansson.h>

_Static_assert((int)BINDING_WHY_SIZE == (int)MARGIN_DETAIL_SIZE, "the package makes each `why`");

struct binding_reply reply_verdict(const struct verdict_message *message);
struct binding_reply reply_snapshot(const struct snapshot_message *message);

/* Releases the value. */
struct binding_reply reply_json(json_t *value);

#endif
