/* MessagePack, a token at a time. Reading is done here because the library's reader allocates, and
 * reserves whatever a header claims before it has seen the bytes. */
#ifndef PROTOCOL_CODEC_PACKED_H
#define PROTOCOL_CODEC_PACKED_H

#include "protocol/wire.h"

#include <stdint.h>

enum token_type {
	TOKEN_NIL,
	TOKEN_BOOL,
	TOKEN_INTEGER,
	TOKEN_REAL,
	TOKEN_TEXT,
	TOKEN_BINARY,
	TOKEN_EXTENSION,
	TOKEN_ARRAY,
	TOKEN_MAP,
};

struct token {
	enum token_type type;
	int64_t integer; /* also a bool, an array's elements or a map's pairs */
	double real;
	struct wire_span span; /* text and binary */
};

struct cursor {
	const unsigned char *at, *end;
};

/* Walks the bytes: they must be exactly one value, within the wire's limits of depth and items. */
bool packed_check(struct wire_span bytes, char why[MARGIN_DETAIL_SIZE]);

/* For bytes that have passed the check. */
struct cursor packed_cursor(struct wire_span bytes);
struct token packed_next(struct cursor *cursor);
void packed_skip_inside(struct cursor *cursor, struct token container);

/* These append. Past the buffer's capacity they only count, so size says what was needed. */
void packed_put(struct wire_buffer *buffer, struct token token);
void packed_put_raw(struct wire_buffer *buffer, const void *bytes, size_t size);

struct token token_text(const char *text);
struct token token_integer(int64_t value);
struct token token_container(enum token_type type, size_t count);
bool token_is(struct token token, const char *text);

#endif
