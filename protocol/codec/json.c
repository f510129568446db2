#include "protocol/codec/json.h"

#include "protocol/codec/fields.h"

#include <math.h>

json_t *json_real_or_null(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

static json_t *value_from(struct cursor *cursor);

static json_t *container_from(struct cursor *cursor, struct token container)
{
	bool map = container.type == TOKEN_MAP;
	json_t *made = map ? json_object() : json_array();
	for (int64_t i = 0; i < container.integer; i++) {
		struct token key = map ? packed_next(cursor) : token_text("");
		if (key.type != TOKEN_TEXT ||
		    (map ? json_object_setn_new(made, key.span.bytes, key.span.size,
						value_from(cursor))
			 : json_array_append_new(made, value_from(cursor))) != 0) {
			json_decref(made);
			return NULL;
		}
	}
	return made;
}

static json_t *value_from(struct cursor *cursor)
{
	struct token token = packed_next(cursor);
	switch (token.type) {
	case TOKEN_NIL:
		return json_null();
	case TOKEN_BOOL:
		return json_boolean(token.integer);
	case TOKEN_INTEGER:
		return json_integer(token.integer);
	case TOKEN_REAL:
		return json_real_or_null(token.real);
	case TOKEN_TEXT:
		return json_stringn(token.span.bytes, token.span.size);
	case TOKEN_ARRAY:
	case TOKEN_MAP:
		return container_from(cursor, token);
	default:
		return NULL;
	}
}

json_t *json_from_packed(struct wire_span packed)
{
	char why[MARGIN_DETAIL_SIZE];
	if (!packed_check(packed, why)) {
		return NULL;
	}
	struct cursor cursor = packed_cursor(packed);
	return value_from(&cursor);
}

static struct token token_from(const json_t *value)
{
	switch (json_typeof(value)) {
	case JSON_OBJECT:
		return token_container(TOKEN_MAP, json_object_size(value));
	case JSON_ARRAY:
		return token_container(TOKEN_ARRAY, json_array_size(value));
	case JSON_STRING:
		return token_text(json_string_value(value));
	case JSON_INTEGER:
		return token_integer(json_integer_value(value));
	case JSON_REAL:
		return (struct token){.type = TOKEN_REAL, .real = json_real_value(value)};
	case JSON_NULL:
		return token_text(NULL);
	default:
		return (struct token){.type = TOKEN_BOOL, .integer = json_is_true(value)};
	}
}

static void put_value(struct wire_buffer *packed, json_t *value)
{
	packed_put(packed, token_from(value));
	for (size_t i = 0; i < json_array_size(value); i++) {
		put_value(packed, json_array_get(value, i));
	}
	for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
		packed_put(packed, token_text(json_object_iter_key(at)));
		put_value(packed, json_object_iter_value(at));
	}
}

bool json_to_packed(const json_t *value, struct wire_buffer *packed)
{
	packed->size = 0;
	put_value(packed, (json_t *)value);
	return packed->size <= packed->capacity;
}

json_t *fields_to_json(const struct fields *fields, const void *record)
{
	char bytes[WIRE_MESSAGE_BYTES_MAX];
	struct wire_buffer packed = {.bytes = bytes, .capacity = sizeof bytes};
	fields_put(&packed, fields, record, 0);
	return packed.size <= sizeof bytes
		       ? json_from_packed((struct wire_span){bytes, packed.size})
		       : NULL;
}

json_t *verdict_message_to_json(const struct verdict_message *message)
{
	return fields_to_json(&verdict_fields, message);
}

json_t *status_to_json(const struct status *status)
{
	return fields_to_json(&status_fields, status);
}

bool json_print_line(FILE *stream, json_t *object)
{
	bool written =
		json_dumpf(object, stream, JSON_LINE_FLAGS) == 0 && putc('\n', stream) != EOF;
	json_decref(object);
	return written;
}
