#include "client/python/binding/reply.h"

#include "protocol/codec/fields.h"
#include "protocol/codec/json.h"

#include <stdlib.h>

void binding_release(char *bytes)
{
	free(bytes);
}

/* A buffer of no capacity only counts, so each reply is written twice: to size it, and to keep. */
static bool make_room(struct wire_buffer *counted)
{
	*counted = (struct wire_buffer){.bytes = malloc(counted->size), .capacity = counted->size};
	return counted->bytes != NULL;
}

struct binding_reply reply_verdict(const struct verdict_message *message)
{
	struct wire_buffer packed = {0};
	fields_put(&packed, &verdict_fields, message, 0);
	if (make_room(&packed)) {
		fields_put(&packed, &verdict_fields, message, 0);
	}
	return (struct binding_reply){packed.bytes, packed.size};
}

struct binding_reply reply_snapshot(const struct snapshot_message *message)
{
	struct wire_buffer packed = {0};
	snapshot_message_encode(message, &packed);
	if (make_room(&packed)) {
		snapshot_message_encode(message, &packed);
	}
	return (struct binding_reply){packed.bytes, packed.size};
}

struct binding_reply reply_json(json_t *value)
{
	struct wire_buffer packed = {0};
	if (value) {
		json_to_packed(value, &packed);
	}
	if (value && make_room(&packed)) {
		json_to_packed(value, &packed);
	}
	json_decref(value);
	return (struct binding_reply){packed.bytes, packed.size};
}
