/* A place in a JSON document that knows its own path, so that a mistake can be named by it. After
 * the first mistake every call does nothing: read on, and check once. */
#ifndef PROTOCOL_CODEC_JSON_CURSOR_H
#define PROTOCOL_CODEC_JSON_CURSOR_H

#include "solver/verdict.h"

#include <jansson.h>

/* A cursor borrows its parent and its key. The root has neither. */
struct json_cursor {
	const json_t *value; /* NULL when absent */
	const struct json_cursor *parent;
	const char *key; /* NULL: an element of an array */
	int index;
	char *why; /* MARGIN_DETAIL_SIZE bytes; empty until there is a mistake */
};

struct json_cursor cursor_root(const json_t *value, char why[MARGIN_DETAIL_SIZE]);

static inline bool cursor_ok(const struct json_cursor *cursor)
{
	return cursor->why[0] == '\0';
}

/* Neither absent nor null. */
static inline bool cursor_given(const struct json_cursor *cursor)
{
	return cursor->value && !json_is_null(cursor->value);
}

/* Records "PATH: words", unless there is a mistake already. */
void cursor_fail(const struct json_cursor *cursor, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Records that the value is missing, or is not what is described, such as "a number". */
void cursor_expect(const struct json_cursor *cursor, const char *what);

/* The member may be absent, and so may the object. */
struct json_cursor cursor_member(const struct json_cursor *object, const char *key);
struct json_cursor cursor_element(const struct json_cursor *array, int index);

/* Each gives 0 or false after a mistake. */
int cursor_length(const struct json_cursor *array, int least, int most);
double cursor_number(const struct json_cursor *cursor, double low, double high);
double cursor_member_number(const struct json_cursor *object, const char *key, double low,
			    double high);

/* true, false, 1 or 0; false when it is not given. */
bool cursor_member_flag(const struct json_cursor *object, const char *key);

#endif
