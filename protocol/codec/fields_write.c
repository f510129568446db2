#include "protocol/codec/fields.h"

#include "protocol/codec/text.h"

#include <math.h>
#include <string.h>

static const void *member(const void *record, size_t offset)
{
	return (const char *)record + offset;
}

static int64_t integer_at(const void *at, size_t size)
{
	if (size == sizeof(short)) {
		return *(const short *)at;
	}
	return size == sizeof(int) ? *(const int *)at : *(const int64_t *)at;
}

static struct token cleaned(const char *text, char scratch[MARGIN_DETAIL_SIZE])
{
	text_clean(scratch, MARGIN_DETAIL_SIZE, text, strlen(text));
	return token_text(scratch);
}

static bool absent(const struct field *field, const void *record)
{
	if (field->only_with && isnan(*(const double *)member(record, field->only_with))) {
		return true;
	}
	const enum margin_check_state *state = member(record, field->only_if_done);
	return field->only_if_done && *state != MARGIN_CHECK_DONE;
}

struct token field_get(const struct field *field, const void *record,
		       char scratch[MARGIN_DETAIL_SIZE])
{
	const struct token nil = {.type = TOKEN_NIL};
	const void *at = member(record, field->offset);
	if (absent(field, record)) {
		return nil;
	}
	switch (field->type) {
	case FIELD_BOOL:
		return (struct token){.type = TOKEN_BOOL, .integer = *(const bool *)at};
	case FIELD_INTEGER:
	case FIELD_ID: {
		int64_t value = integer_at(at, field->size);
		return value || field->type == FIELD_INTEGER ? token_integer(value) : nil;
	}
	case FIELD_REAL: {
		double value =
			field->size == sizeof(float) ? *(const float *)at : *(const double *)at;
		return isnan(value) ? nil : (struct token){.type = TOKEN_REAL, .real = value};
	}
	case FIELD_NAME:
		return token_text(names_word(field->names, *(const int *)at));
	case FIELD_TEXT:
		return *(const char *)at ? cleaned(at, scratch) : nil;
	default: {
		const struct wire_span *span = at;
		return span->bytes ? (struct token){.type = TOKEN_BINARY, .span = *span} : nil;
	}
	}
}

static int element_count(const struct field *field, const void *record)
{
	return *(const int *)member(record, field->count_offset);
}

static void put_flags(struct wire_buffer *buffer, const struct names *names, unsigned mask)
{
	mask &= (1U << names->count) - 1;
	packed_put(buffer, token_container(TOKEN_ARRAY, __builtin_popcount(mask)));
	for (int i = 0; i < names->count; i++) {
		if (mask & 1U << i) {
			packed_put(buffer, token_text(names->words[i]));
		}
	}
}

static void put_values(struct wire_buffer *buffer, const struct fields *fields, const void *record)
{
	for (int i = 0; i < fields->count; i++) {
		field_put(buffer, &fields->list[i], record);
	}
}

static void put_elements(struct wire_buffer *buffer, const struct field *field, const void *record)
{
	char scratch[MARGIN_DETAIL_SIZE];
	int count = element_count(field, record);
	packed_put(buffer,
		   token_container(field->type == FIELD_PAIRS ? TOKEN_MAP : TOKEN_ARRAY, count));
	for (int i = 0; i < count; i++) {
		const void *element = member(record, field->offset + i * field->element_size);
		if (field->type == FIELD_TEXTS) {
			packed_put(buffer, cleaned(element, scratch));
		} else if (field->type == FIELD_LIST) {
			fields_put(buffer, field->inner, element, 0);
		} else if (field->type == FIELD_TUPLES) {
			packed_put(buffer, token_container(TOKEN_ARRAY, field->inner->count));
			put_values(buffer, field->inner, element);
		} else {
			put_values(buffer, field->inner, element);
		}
	}
}

void field_put(struct wire_buffer *buffer, const struct field *field, const void *record)
{
	const void *at = member(record, field->offset);
	char scratch[MARGIN_DETAIL_SIZE];
	if (field->type < FIELD_FLAGS || absent(field, record)) {
		packed_put(buffer, field_get(field, record, scratch));
	} else if (field->type == FIELD_FLAGS) {
		put_flags(buffer, field->names, *(const unsigned *)at);
	} else if (field->type == FIELD_GROUP) {
		fields_put(buffer, field->inner, at, 0);
	} else if (field->type == FIELD_PACKED) {
		const struct wire_span *span = at;
		packed_put_raw(buffer, span->bytes, span->size);
	} else {
		put_elements(buffer, field, record);
	}
}

static bool omitted(const struct field *field, const void *record)
{
	char scratch[MARGIN_DETAIL_SIZE];
	if (!field->omit_empty) {
		return false;
	}
	if (field->element_size) {
		return !element_count(field, record);
	}
	struct token value = field_get(field, record, scratch);
	return value.type == TOKEN_NIL || (value.type == TOKEN_BOOL && !value.integer);
}

void fields_put(struct wire_buffer *buffer, const struct fields *fields, const void *record,
		int version)
{
	int count = version != 0;
	for (int i = 0; i < fields->count; i++) {
		count += !omitted(&fields->list[i], record);
	}
	packed_put(buffer, token_container(TOKEN_MAP, count));
	if (version) {
		packed_put(buffer, token_text("version"));
		packed_put(buffer, token_integer(version));
	}
	for (int i = 0; i < fields->count; i++) {
		if (!omitted(&fields->list[i], record)) {
			packed_put(buffer, token_text(fields->list[i].key));
			field_put(buffer, &fields->list[i], record);
		}
	}
}

bool fields_encode(const struct fields *fields, const void *record, enum wire_topic topic,
		   struct wire_buffer *frame)
{
	const char *prefix = wire_topic_prefix(topic);
	frame->size = 0;
	packed_put_raw(frame, prefix, strlen(prefix));
	fields_put(frame, fields, record, WIRE_VERSION);
	return frame->size <= frame->capacity;
}
