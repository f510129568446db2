/* A place in a JSON document that knows its own path, so that a mistake can be named by it. After
 * the first mistake every call does nothing: read on, and check once. */
#ifndef PROTOCOL_JSON_CURSOR_H
#define PROTOCOL_JSON_CURSOR_H

#include "solver/verdict.h"

#include <jansson.h>

/* A cursor borrows its parent and its key. The root has neither. */
struct cursor {
	const json_t *value; /* NULL when absent */
	const struct cursor *parent;
	const char *key; /* NULL: an element of an array */
	int index;
	char *why; /* MARGIN_DETAIL_SIZE bytes; empty until there is a mistake */
};

struct cursor cursor_root(const json_t *value, char why[MARGIN_DETAIL_SIZE]);

static inline bool cursor_ok(const struct cursor *cursor)
{
	return cursor->why[0] == '\0';
}

/* Neither absent nor null. */
static inline bool cursor_given(const struct cursor *cursor)
{
	return cursor->value && !json_is_null(cursor->value);
}

/* Records "PATH: words", unless there is a mistake already. */
void cursor_fail(const struct cursor *cursor, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Records that the value is missing, or is not what is described, such as "a number". */
void cursor_expect(const struct cursor *cursor, const char *what);

/* The member may be absent, and so may the object. */
struct cursor cursor_member(const struct cursor *object, const char *key);
struct cursor cursor_element(const struct cursor *array, int index);

/* Each gives 0 or false after a mistake. */
int cursor_length(const struct cursor *array, int least, int most);
double cursor_number(const struct cursor *cursor, double low, double high);
double cursor_member_number(const struct cursor *object, const char *key, double low, double high);

/* true, false, 1 or 0; false when it is not given. */
bool cursor_member_flag(const struct cursor *object, const char *key);

#endif
