/* A value in a packed slice of measurements that knows its own path, so that a mistake can be named
 * by it. Only the first mistake is kept: read on, and check once. Nothing here allocates. */
#ifndef PROTOCOL_MESSAGES_SLICE_VALUE_H
#define PROTOCOL_MESSAGES_SLICE_VALUE_H

#include "protocol/codec/packed_map.h"

/* It borrows its parent and its key. The slice itself has neither. */
struct slice_value {
	const unsigned char *start; /* NULL when absent */
	struct token token;	    /* a number that is not finite is nil, as in JSON */
	struct cursor inside;	    /* of a list: at the next element */
	const struct slice_value *parent;
	const char *key; /* NULL: an element of a list */
	int index;
	char *why; /* MARGIN_DETAIL_SIZE bytes; empty until there is a mistake */
};

/* One that is absent or null has no members. */
struct slice_object {
	struct slice_value value;
	struct packed_map members;
};

struct slice_value slice_root(struct wire_span packed, char why[MARGIN_DETAIL_SIZE]);
void slice_open(struct slice_object *object, struct slice_value value);
struct slice_value slice_member(const struct slice_object *object, const char *key);

/* Elements must be taken in order. */
struct slice_value slice_element(struct slice_value *list, int index);

/* Records "PATH: words". */
void slice_fail(const struct slice_value *value, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Records that the value is missing, or is not what is described, such as "a number". */
void slice_expect(const struct slice_value *value, const char *what);

bool slice_is_given(const struct slice_value *value); /* neither absent nor null */
bool slice_is_number(const struct slice_value *value);

/* Each gives 0 or false after a mistake. A flag is true, false, 1 or 0, and false if not given. */
int slice_length(const struct slice_value *list, int least, int most);
double slice_number(const struct slice_value *value, double low, double high);
bool slice_flag(const struct slice_value *value);

#endif
