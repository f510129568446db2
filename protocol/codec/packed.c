#include "protocol/codec/packed.h"

#include "protocol/codec/text.h"

#include <msgpack/pack.h>
#include <string.h>

/* The formats from 0xc0 to 0xdf: the bytes of the number that follows, and those of a payload whose
 * size that number does not give. */
static const struct format {
	unsigned char type, number_bytes, fixed_bytes;
} formats[32] = {
	{TOKEN_NIL, 0, 0},	  {TOKEN_NIL, 0, 0},	   {TOKEN_BOOL, 0, 0},
	{TOKEN_BOOL, 0, 0},	  {TOKEN_BINARY, 1, 0},	   {TOKEN_BINARY, 2, 0},
	{TOKEN_BINARY, 4, 0},	  {TOKEN_EXTENSION, 1, 1}, {TOKEN_EXTENSION, 2, 1},
	{TOKEN_EXTENSION, 4, 1},  {TOKEN_REAL, 4, 0},	   {TOKEN_REAL, 8, 0},
	{TOKEN_INTEGER, 1, 0},	  {TOKEN_INTEGER, 2, 0},   {TOKEN_INTEGER, 4, 0},
	{TOKEN_INTEGER, 8, 0},	  {TOKEN_INTEGER, 1, 0},   {TOKEN_INTEGER, 2, 0},
	{TOKEN_INTEGER, 4, 0},	  {TOKEN_INTEGER, 8, 0},   {TOKEN_EXTENSION, 0, 2},
	{TOKEN_EXTENSION, 0, 3},  {TOKEN_EXTENSION, 0, 5}, {TOKEN_EXTENSION, 0, 9},
	{TOKEN_EXTENSION, 0, 17}, {TOKEN_TEXT, 1, 0},	   {TOKEN_TEXT, 2, 0},
	{TOKEN_TEXT, 4, 0},	  {TOKEN_ARRAY, 2, 0},	   {TOKEN_ARRAY, 4, 0},
	{TOKEN_MAP, 2, 0},	  {TOKEN_MAP, 4, 0},
};

enum { NEVER_USED = 0xc1, TRUE = 0xc3, UINT_64 = 0xcf, INT_8 = 0xd0, INT_64 = 0xd3 };

static bool take(struct cursor *cursor, uint64_t size, struct wire_span *span)
{
	if (size > (uint64_t)(cursor->end - cursor->at)) {
		return false;
	}
	*span = (struct wire_span){cursor->at, size};
	cursor->at += size;
	return true;
}

static double real_of(uint64_t bits, size_t size)
{
	union {
		uint32_t bits;
		float value;
	} narrow = {(uint32_t)bits};
	union {
		uint64_t bits;
		double value;
	} wide = {bits};
	return size == sizeof narrow ? narrow.value : wide.value;
}

static bool read_formatted(struct cursor *cursor, unsigned first, struct token *token)
{
	struct format format = formats[first - 0xc0];
	struct wire_span span;
	if (first == NEVER_USED || !take(cursor, format.number_bytes, &span)) {
		return false;
	}
	const unsigned char *digits = span.bytes;
	uint64_t number = first >= INT_8 && first <= INT_64 && digits[0] >= 0x80 ? UINT64_MAX : 0;
	for (size_t i = 0; i < span.size; i++) {
		number = number << 8 | digits[i];
	}
	*token =
		(struct token){.type = format.type, .integer = first == TRUE ? 1 : (int64_t)number};
	if (format.type == TOKEN_REAL) {
		token->real = real_of(number, span.size);
	} else if (first == UINT_64 && number > INT64_MAX) {
		*token = (struct token){.type = TOKEN_REAL, .real = (double)number};
	} else if (format.type >= TOKEN_TEXT && format.type <= TOKEN_EXTENSION) {
		return take(cursor, number + format.fixed_bytes, &token->span);
	}
	return true;
}

static bool read_token(struct cursor *cursor, struct token *token)
{
	*token = (struct token){0};
	if (cursor->at == cursor->end) {
		return false;
	}
	unsigned first = *cursor->at++;
	if (first < 0x80 || first >= 0xe0) {
		*token = token_integer((int8_t)first);
	} else if (first < 0xa0) {
		*token = token_container(first < 0x90 ? TOKEN_MAP : TOKEN_ARRAY, first & 0x0f);
	} else if (first < 0xc0) {
		token->type = TOKEN_TEXT;
		return take(cursor, first & 0x1f, &token->span);
	} else {
		return read_formatted(cursor, first, token);
	}
	return true;
}

static int64_t items_inside(struct token token)
{
	if (token.type == TOKEN_MAP) {
		return 2 * token.integer;
	}
	return token.type == TOKEN_ARRAY ? token.integer : 0;
}

bool packed_check(struct wire_span bytes, char why[MARGIN_DETAIL_SIZE])
{
	if (!bytes.size) {
		return text_fail(why, "the message is empty");
	}
	struct cursor cursor = packed_cursor(bytes);
	int64_t left[WIRE_DEPTH_MAX + 1] = {1}, items = 1;
	for (int depth = 0; depth >= 0;) {
		struct token token;
		if (!left[depth]--) {
			depth--;
		} else if (!read_token(&cursor, &token)) {
			return text_fail(why, "the message is cut short, or is not MessagePack");
		} else if (token.type >= TOKEN_ARRAY) {
			if (depth == WIRE_DEPTH_MAX) {
				return text_fail(why, "the message is nested more than %d deep",
						 WIRE_DEPTH_MAX);
			}
			left[++depth] = items_inside(token);
			items += left[depth];
			if (items > WIRE_ITEMS_MAX) {
				return text_fail(why,
						 "the message has more than %d items; arrays of "
						 "numbers go as binary",
						 WIRE_ITEMS_MAX);
			}
		}
	}
	return cursor.at == cursor.end ||
	       text_fail(why,
			 "the message is not one MessagePack value: %td bytes follow the first",
			 cursor.end - cursor.at);
}

struct cursor packed_cursor(struct wire_span bytes)
{
	const unsigned char *start = bytes.bytes;
	return (struct cursor){start, start + bytes.size};
}

struct token packed_next(struct cursor *cursor)
{
	struct token token;
	read_token(cursor, &token);
	return token;
}

void packed_skip_inside(struct cursor *cursor, struct token container)
{
	for (int64_t left = items_inside(container); left; left--) {
		left += items_inside(packed_next(cursor));
	}
}

void packed_put_raw(struct wire_buffer *buffer, const void *bytes, size_t size)
{
	if (size && buffer->size + size <= buffer->capacity) {
		memcpy(buffer->bytes + buffer->size, bytes, size);
	}
	buffer->size += size;
}

static int append(void *buffer, const char *bytes, size_t size)
{
	packed_put_raw(buffer, bytes, size);
	return 0;
}

void packed_put(struct wire_buffer *buffer, struct token token)
{
	msgpack_packer packer = {buffer, append};
	switch (token.type) {
	case TOKEN_BOOL:
		token.integer ? msgpack_pack_true(&packer) : msgpack_pack_false(&packer);
		break;
	case TOKEN_INTEGER:
		msgpack_pack_int64(&packer, token.integer);
		break;
	case TOKEN_REAL:
		msgpack_pack_double(&packer, token.real);
		break;
	case TOKEN_TEXT:
		msgpack_pack_str_with_body(&packer, token.span.bytes, token.span.size);
		break;
	case TOKEN_BINARY:
		msgpack_pack_bin_with_body(&packer, token.span.bytes, token.span.size);
		break;
	case TOKEN_ARRAY:
		msgpack_pack_array(&packer, token.integer);
		break;
	case TOKEN_MAP:
		msgpack_pack_map(&packer, token.integer);
		break;
	default:
		msgpack_pack_nil(&packer);
	}
}

struct token token_text(const char *text)
{
	return text ? (struct token){.type = TOKEN_TEXT, .span = {text, strlen(text)}}
		    : (struct token){.type = TOKEN_NIL};
}

struct token token_integer(int64_t value)
{
	return (struct token){.type = TOKEN_INTEGER, .integer = value};
}

struct token token_container(enum token_type type, size_t count)
{
	return (struct token){.type = type, .integer = (int64_t)count};
}

bool token_is(struct token token, const char *text)
{
	return token.type == TOKEN_TEXT && token.span.size == strlen(text) &&
	       memcmp(token.span.bytes, text, token.span.size) == 0;
}
