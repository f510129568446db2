#include "protocol/messages/slice_value.h"

#include "protocol/codec/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { QUOTED_BYTES_MAX = 40 };

static void read_value(struct slice_value *value, struct cursor cursor)
{
	value->start = cursor.at;
	value->token = packed_next(&cursor);
	value->inside = cursor;
	if (value->token.type == TOKEN_INTEGER) {
		value->token.real = (double)value->token.integer;
	} else if (value->token.type == TOKEN_REAL && !isfinite(value->token.real)) {
		value->token.type = TOKEN_NIL;
	}
}

struct slice_value slice_root(struct wire_span packed, char why[MARGIN_DETAIL_SIZE])
{
	why[0] = '\0';
	struct slice_value root = {.why = why};
	read_value(&root, packed_cursor(packed));
	return root;
}

void slice_open(struct slice_object *object, struct slice_value value)
{
	bool is_map = value.token.type == TOKEN_MAP;
	object->value = value;
	if (slice_is_given(&value) && !is_map) {
		slice_expect(&value, "an object");
	}
	if (!packed_map_index(&object->members, value.inside, is_map ? value.token.integer : 0)) {
		slice_fail(&value, "has more than %d keys", PACKED_MAP_PAIRS_MAX);
	}
}

struct slice_value slice_member(const struct slice_object *object, const char *key)
{
	struct slice_value member = {
		.parent = &object->value, .key = key, .why = object->value.why};
	struct cursor cursor;
	if (packed_map_find(&object->members, key, &cursor)) {
		read_value(&member, cursor);
	}
	return member;
}

struct slice_value slice_element(struct slice_value *list, int index)
{
	struct slice_value element = {.parent = list, .index = index, .why = list->why};
	read_value(&element, list->inside);
	list->inside = element.inside;
	packed_skip_inside(&list->inside, element.token);
	return element;
}

/* Puts the path in front of the words, from the inside out. */
void slice_fail(const struct slice_value *value, const char *format, ...)
{
	char *why = value->why, words[MARGIN_DETAIL_SIZE];
	if (*why) {
		return;
	}
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(words, sizeof words, format, arguments);
	va_end(arguments);
	text_fail(why, "%s: %s", value->parent ? "" : "the top level", words);
	for (; value->parent; value = value->parent) {
		if (value->key) {
			text_fail(why, "%s%s%s", value->parent->parent ? "." : "", value->key, why);
		} else {
			text_fail(why, "[%d]%s", value->index, why);
		}
	}
}

void slice_expect(const struct slice_value *value, const char *what)
{
	static const char *const kinds[] = {
		[TOKEN_NIL] = "null",	      [TOKEN_BOOL] = "true or false",
		[TOKEN_INTEGER] = "a number", [TOKEN_REAL] = "a number",
		[TOKEN_BINARY] = "binary",    [TOKEN_EXTENSION] = "binary",
		[TOKEN_ARRAY] = "a list",     [TOKEN_MAP] = "an object",
	};
	struct wire_span text = value->token.span;
	if (!value->start) {
		slice_fail(value, "is missing; it should be %s", what);
	} else if (value->token.type == TOKEN_TEXT) {
		int length = text.size < QUOTED_BYTES_MAX ? (int)text.size : QUOTED_BYTES_MAX;
		slice_fail(value, "should be %s, not the text \"%.*s\"", what, length,
			   (const char *)text.bytes);
	} else {
		slice_fail(value, "should be %s, not %s", what, kinds[value->token.type]);
	}
}

bool slice_is_given(const struct slice_value *value)
{
	return value->token.type != TOKEN_NIL;
}

bool slice_is_number(const struct slice_value *value)
{
	return value->token.type == TOKEN_INTEGER || value->token.type == TOKEN_REAL;
}

int slice_length(const struct slice_value *list, int least, int most)
{
	long long length = list->token.integer;
	if (list->token.type != TOKEN_ARRAY) {
		slice_expect(list, "a list");
	} else if (least == most && length != least) {
		slice_fail(list, "has %lld entries and should have %d", length, least);
	} else if (length < least || length > most) {
		slice_fail(list, "has %lld entries and should have %d to %d", length, least, most);
	}
	return *list->why ? 0 : (int)length;
}

double slice_number(const struct slice_value *value, double low, double high)
{
	double number = value->token.real;
	if (!slice_is_number(value)) {
		slice_expect(value, "a number");
	} else if (number < low) {
		slice_fail(value, "is %g and should be at least %g", number, low);
	} else if (number > high) {
		slice_fail(value, "is %g and should be at most %g", number, high);
	}
	return *value->why ? 0 : number;
}

bool slice_flag(const struct slice_value *value)
{
	if (value->token.type == TOKEN_BOOL) {
		return value->token.integer;
	}
	if (slice_is_given(value) && !slice_is_number(value)) {
		slice_expect(value, "true or false");
	}
	return slice_is_number(value) && slice_number(value, 0, 1) > 0;
}
