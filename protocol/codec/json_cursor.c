#include "protocol/codec/json_cursor.h"

#include "protocol/codec/text.h"

#include <stdarg.h>
#include <string.h>

struct json_cursor cursor_root(const json_t *value, char why[MARGIN_DETAIL_SIZE])
{
	why[0] = '\0';
	return (struct json_cursor){.value = value, .why = why};
}

static void write_path(const struct json_cursor *cursor, char *path, size_t size)
{
	if (!cursor->parent) {
		return;
	}
	write_path(cursor->parent, path, size);
	size_t used = strlen(path);
	if (cursor->key) {
		snprintf(path + used, size - used, "%s%s", used ? "." : "", cursor->key);
	} else {
		snprintf(path + used, size - used, "[%d]", cursor->index);
	}
}

void cursor_fail(const struct json_cursor *cursor, const char *format, ...)
{
	if (!cursor_ok(cursor)) {
		return;
	}
	char path[MARGIN_DETAIL_SIZE] = "", words[MARGIN_DETAIL_SIZE];
	write_path(cursor, path, sizeof path);
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(words, sizeof words, format, arguments);
	va_end(arguments);
	text_fail(cursor->why, "%s: %s", path[0] ? path : "the top level", words);
}

void cursor_expect(const struct json_cursor *cursor, const char *what)
{
	static const char *const kinds[] = {
		[JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list", [JSON_INTEGER] = "a number",
		[JSON_REAL] = "a number",    [JSON_TRUE] = "true",    [JSON_FALSE] = "false",
		[JSON_NULL] = "null",
	};
	if (!cursor->value) {
		while (cursor->parent && !cursor->parent->value) {
			cursor = cursor->parent;
			what = "an object";
		}
		cursor_fail(cursor, "is missing; it should be %s", what);
	} else if (json_is_string(cursor->value)) {
		cursor_fail(cursor, "should be %s, not the text \"%.40s\"", what,
			    json_string_value(cursor->value));
	} else {
		cursor_fail(cursor, "should be %s, not %s", what,
			    kinds[json_typeof(cursor->value)]);
	}
}

struct json_cursor cursor_member(const struct json_cursor *object, const char *key)
{
	if (cursor_given(object) && !json_is_object(object->value)) {
		cursor_expect(object, "an object");
	}
	return (struct json_cursor){json_object_get(object->value, key), object, key, 0,
				    object->why};
}

struct json_cursor cursor_element(const struct json_cursor *array, int index)
{
	return (struct json_cursor){json_array_get(array->value, index), array, NULL, index,
				    array->why};
}

int cursor_length(const struct json_cursor *array, int least, int most)
{
	size_t size = json_array_size(array->value);
	if (!json_is_array(array->value)) {
		cursor_expect(array, "a list");
	} else if (least == most && size != (size_t)least) {
		cursor_fail(array, "has %zu entries and should have %d", size, least);
	} else if (size < (size_t)least || size > (size_t)most) {
		cursor_fail(array, "has %zu entries and should have %d to %d", size, least, most);
	}
	return cursor_ok(array) ? (int)size : 0;
}

double cursor_number(const struct json_cursor *cursor, double low, double high)
{
	double number = json_number_value(cursor->value);
	if (!json_is_number(cursor->value)) {
		cursor_expect(cursor, "a number");
	} else if (number < low || number > high) {
		cursor_fail(cursor, "is %g and should be at %s %g", number,
			    number < low ? "least" : "most", number < low ? low : high);
	}
	return cursor_ok(cursor) ? number : 0;
}

double cursor_member_number(const struct json_cursor *object, const char *key, double low,
			    double high)
{
	struct json_cursor member = cursor_member(object, key);
	return cursor_number(&member, low, high);
}

bool cursor_member_flag(const struct json_cursor *object, const char *key)
{
	struct json_cursor flag = cursor_member(object, key);
	if (json_is_number(flag.value)) {
		return cursor_number(&flag, 0, 1) > 0;
	}
	if (cursor_given(&flag) && !json_is_boolean(flag.value)) {
		cursor_expect(&flag, "true or false");
	}
	return json_is_true(flag.value);
}
