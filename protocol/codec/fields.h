/* Describes a struct's members once. The wire's maps, JSON and the log's columns all follow. */
#ifndef PROTOCOL_CODEC_FIELDS_H
#define PROTOCOL_CODEC_FIELDS_H

#include "protocol/codec/packed.h"
#include "protocol/names.h"

enum field_type {
	/* One token each. */
	FIELD_BOOL,
	FIELD_INTEGER, /* short, int or int64_t */
	FIELD_ID,      /* the same, but 0 is null */
	FIELD_REAL,    /* float or double; NaN is null */
	FIELD_NAME,    /* an enum */
	FIELD_TEXT,    /* char[]; empty is null */
	FIELD_BINARY,  /* struct wire_span */

	FIELD_FLAGS,  /* a mask of 1 << name, as an array of the names */
	FIELD_TEXTS,  /* char[][] and a count */
	FIELD_GROUP,  /* a struct */
	FIELD_LIST,   /* structs and a count */
	FIELD_TUPLES, /* the same, each as an array of its members */
	FIELD_PAIRS,  /* the same, of two texts each, as a map */
	FIELD_PACKED, /* a struct wire_span that holds a map */
};

/* How the log keeps a field. */
enum field_storage {
	STORED_IN_COLUMN, /* one column; a group or a list is JSON there */
	STORED_FLAT,	  /* a group whose members are columns of its parent */
	STORED_ELSEWHERE, /* in a table of its own, or not at all */
};

struct fields;

struct field {
	const char *key;
	enum field_type type;
	size_t offset, size;
	const struct names *names;
	const struct fields *inner;
	size_t element_size, count_offset;
	size_t only_with;    /* unless 0, the offset of a double without which this is null */
	size_t only_if_done; /* likewise of a check's state, which must be done */
	bool omit_empty;     /* no key rather than a null, a false or an empty list */
	enum field_storage storage;
};

struct fields {
	int count;
	const struct field *list;
};

/* The start of an initialiser. */
#define FIELD(record, name, member, kind) \
	.key = (name), .type = FIELD_##kind, .offset = offsetof(record, member), \
	.size = sizeof(((record *)0)->member)
#define FIELD_COUNTED(record, member, counter) \
	.element_size = sizeof(((record *)0)->member[0]), .count_offset = offsetof(record, counter)
#define FIELDS(table) .count = sizeof(table) / sizeof *(table), .list = (table)

/* Zeroes a record of that size, and makes each of its reals NaN. */
void fields_clear(const struct fields *fields, void *record, size_t size);

/* The map, with "version" first if one is given. */
void fields_put(struct wire_buffer *buffer, const struct fields *fields, const void *record,
		int version);
void field_put(struct wire_buffer *buffer, const struct field *field, const void *record);

/* A whole frame: the topic's prefix and a map of the wire's version. */
bool fields_encode(const struct fields *fields, const void *record, enum wire_topic topic,
		   struct wire_buffer *frame);

/* Reads a map that must have the given version. Members whose key is absent or null are left as
 * they are, and unknown keys are passed over. After a bad value, the rest are still read. */
bool fields_decode(const struct fields *fields, void *record, struct wire_span map, int version,
		   char why[MARGIN_DETAIL_SIZE]);

/* For a field of one token. A text is cleaned into the scratch. */
struct token field_get(const struct field *field, const void *record,
		       char scratch[MARGIN_DETAIL_SIZE]);

/* The cursor is needed only for what is inside an array or a map. */
bool field_set(const struct field *field, void *record, struct token token, struct cursor *cursor,
	       char why[MARGIN_DETAIL_SIZE]);

/* The descriptions that more than one format uses. */
extern const struct fields verdict_fields, mode_fields, heartbeat_fields, status_fields;

#endif
