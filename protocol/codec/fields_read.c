#include "protocol/codec/fields.h"

#include "protocol/codec/text.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static void *member(void *record, size_t offset)
{
	return (char *)record + offset;
}

/* Some languages have only floating-point numbers. */
static bool whole_number(struct token token, int64_t *value)
{
	if (token.type == TOKEN_REAL && fabs(token.real) < 0x1p63) {
		*value = (int64_t)token.real;
		return (double)*value == token.real;
	}
	*value = token.integer;
	return token.type == TOKEN_INTEGER;
}

static bool set_integer(void *at, size_t size, struct token token)
{
	int64_t value;
	if (!whole_number(token, &value)) {
		return false;
	}
	if (size == sizeof(short)) {
		*(short *)at = (short)value;
		return value >= SHRT_MIN && value <= SHRT_MAX;
	}
	if (size == sizeof(int)) {
		*(int *)at = (int)value;
		return value >= INT_MIN && value <= INT_MAX;
	}
	*(int64_t *)at = value;
	return true;
}

static bool set_real(void *at, size_t size, struct token token)
{
	if (token.type != TOKEN_REAL && token.type != TOKEN_INTEGER) {
		return false;
	}
	double value = token.type == TOKEN_REAL ? token.real : (double)token.integer;
	if (size == sizeof(float)) {
		*(float *)at = (float)value;
	} else {
		*(double *)at = value;
	}
	return true;
}

static void blank_reals(const struct fields *fields, void *record)
{
	for (int i = 0; i < fields->count; i++) {
		const struct field *field = &fields->list[i];
		void *at = member(record, field->offset);
		if (field->type == FIELD_REAL) {
			set_real(at, field->size, (struct token){.type = TOKEN_REAL, .real = NAN});
		} else if (field->type == FIELD_GROUP) {
			blank_reals(field->inner, at);
		}
	}
}

void fields_clear(const struct fields *fields, void *record, size_t size)
{
	memset(record, 0, size);
	blank_reals(fields, record);
}

static int name_of(const struct names *names, struct token token)
{
	return token.type == TOKEN_TEXT ? names_find(names, token.span.bytes, token.span.size) : -1;
}

/* Where null is a value, it also stands for a word from a later release. */
static bool set_name(const struct field *field, int *at, struct token token,
		     char why[MARGIN_DETAIL_SIZE])
{
	int value = name_of(field->names, token);
	if (value < 0 && field->names->words[0]) {
		char words[128];
		names_list(field->names, words, sizeof words);
		return text_fail(why, "\"%s\" must be %s", field->key, words);
	}
	*at = value < 0 ? 0 : value;
	return true;
}

static bool set_text(char *at, size_t size, struct token token)
{
	if (token.type == TOKEN_TEXT) {
		text_clean(at, size, token.span.bytes, token.span.size);
	}
	return token.type == TOKEN_TEXT;
}

static void set_flags(const struct names *names, unsigned *mask, int64_t count,
		      struct cursor *cursor)
{
	for (*mask = 0; count; count--) {
		struct token token = packed_next(cursor);
		int value = name_of(names, token);
		*mask |= value < 0 ? 0 : 1U << value;
		packed_skip_inside(cursor, token);
	}
}

/* Keys mostly come in the table's order, so the search starts after the last one found. */
static const struct field *find(const struct fields *fields, struct token key, int *next)
{
	for (int tried = 0; tried < fields->count; tried++) {
		const struct field *field = &fields->list[*next];
		*next = (*next + 1) % fields->count;
		if (token_is(key, field->key)) {
			return field;
		}
	}
	return NULL;
}

static bool read_map(const struct fields *fields, void *record, int64_t pairs,
		     struct cursor *cursor, char why[MARGIN_DETAIL_SIZE])
{
	char later_why[MARGIN_DETAIL_SIZE];
	bool good = true;
	for (int next = 0; pairs; pairs--) {
		struct token key = packed_next(cursor);
		packed_skip_inside(cursor, key);
		const struct field *field = find(fields, key, &next);
		const unsigned char *start = cursor->at;
		struct token value = packed_next(cursor);
		struct cursor inside = *cursor;
		packed_skip_inside(cursor, value);
		if (value.type == TOKEN_MAP) {
			value.span = (struct wire_span){start, cursor->at - start};
		}
		if (field && !field_set(field, record, value, &inside, good ? why : later_why)) {
			good = false;
		}
	}
	return good;
}

static bool read_tuple(const struct field *field, void *element, struct token array,
		       struct cursor *cursor, char why[MARGIN_DETAIL_SIZE])
{
	const struct fields *members = field->inner;
	if (array.type != TOKEN_ARRAY || array.integer != members->count) {
		return text_fail(why, "\"%s\" must hold arrays of %d", field->key, members->count);
	}
	for (int i = 0; i < members->count; i++) {
		if (!field_set(&members->list[i], element, packed_next(cursor), cursor, why)) {
			return false;
		}
	}
	return true;
}

static bool set_element(const struct field *field, void *element, struct cursor *cursor,
			char why[MARGIN_DETAIL_SIZE])
{
	struct token token = packed_next(cursor);
	if (field->type == FIELD_TEXTS) {
		return set_text(element, field->element_size, token) ||
		       text_fail(why, "\"%s\" must hold texts", field->key);
	}
	if (field->type == FIELD_PAIRS) {
		return field_set(&field->inner->list[0], element, token, cursor, why) &&
		       field_set(&field->inner->list[1], element, packed_next(cursor), cursor, why);
	}
	fields_clear(field->inner, element, field->element_size);
	if (field->type == FIELD_TUPLES) {
		return read_tuple(field, element, token, cursor, why);
	}
	if (token.type != TOKEN_MAP) {
		return text_fail(why, "\"%s\" must hold maps", field->key);
	}
	return read_map(field->inner, element, token.integer, cursor, why);
}

static bool set_elements(const struct field *field, void *record, int64_t count,
			 struct cursor *cursor, char why[MARGIN_DETAIL_SIZE])
{
	size_t most = field->size / field->element_size;
	if ((size_t)count > most) {
		return text_fail(why, "\"%s\" has more than %zu entries", field->key, most);
	}
	int *filled = member(record, field->count_offset);
	for (*filled = 0; *filled < count; ++*filled) {
		void *element = member(record, field->offset + *filled * field->element_size);
		if (!set_element(field, element, cursor, why)) {
			return false;
		}
	}
	return true;
}

static bool must_be(const struct field *field, const char *what, char why[MARGIN_DETAIL_SIZE])
{
	return text_fail(why, "\"%s\" must be %s", field->key, what);
}

static bool set_container(const struct field *field, void *record, struct token token,
			  struct cursor *cursor, char why[MARGIN_DETAIL_SIZE])
{
	bool map = field->type == FIELD_GROUP || field->type >= FIELD_PAIRS;
	if (token.type != (map ? TOKEN_MAP : TOKEN_ARRAY)) {
		return must_be(field, map ? "a map" : "an array", why);
	}
	void *at = member(record, field->offset);
	switch (field->type) {
	case FIELD_FLAGS:
		set_flags(field->names, at, token.integer, cursor);
		return true;
	case FIELD_PACKED:
		*(struct wire_span *)at = token.span;
		return true;
	case FIELD_GROUP:
		return read_map(field->inner, at, token.integer, cursor, why);
	default:
		return set_elements(field, record, token.integer, cursor, why);
	}
}

bool field_set(const struct field *field, void *record, struct token token, struct cursor *cursor,
	       char why[MARGIN_DETAIL_SIZE])
{
	if (token.type == TOKEN_NIL) {
		return true;
	}
	void *at = member(record, field->offset);
	switch (field->type) {
	case FIELD_BOOL:
		*(bool *)at = token.integer != 0;
		return token.type == TOKEN_BOOL || token.type == TOKEN_INTEGER ||
		       must_be(field, "true or false", why);
	case FIELD_INTEGER:
	case FIELD_ID:
		return set_integer(at, field->size, token) ||
		       must_be(field, "a whole number within range", why);
	case FIELD_REAL:
		return set_real(at, field->size, token) || must_be(field, "a number", why);
	case FIELD_NAME:
		return set_name(field, at, token, why);
	case FIELD_TEXT:
		return set_text(at, field->size, token) || must_be(field, "a text", why);
	case FIELD_BINARY:
		*(struct wire_span *)at = token.span;
		return token.type == TOKEN_BINARY || must_be(field, "binary (bin)", why);
	default:
		return set_container(field, record, token, cursor, why);
	}
}

bool fields_decode(const struct fields *fields, void *record, struct wire_span map, int version,
		   char why[MARGIN_DETAIL_SIZE])
{
	static const struct field version_list[] = {
		{.key = "version", .type = FIELD_INTEGER, .size = sizeof(int)}};
	static const struct fields version_fields = {FIELDS(version_list)};

	if (!packed_check(map, why)) {
		return false;
	}
	struct cursor cursor = packed_cursor(map);
	struct token top = packed_next(&cursor);
	if (top.type != TOKEN_MAP) {
		return text_fail(why, "the message is not a MessagePack map");
	}
	struct cursor again = cursor;
	bool good = read_map(fields, record, top.integer, &cursor, why);
	int found = 0;
	if (!read_map(&version_fields, &found, top.integer, &again, why)) {
		return false;
	}
	if (!found) {
		return text_fail(why, "the message has no \"version\"");
	}
	if (found != version) {
		return text_fail(why, "the message has version %d; this release reads version %d",
				 found, version);
	}
	return good;
}
