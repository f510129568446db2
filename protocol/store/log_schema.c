#include "protocol/store/log_schema.h"

#include "protocol/codec/json.h"
#include "protocol/codec/text.h"

#include <assert.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

#define SHOT(member, kind) FIELD(struct log_shot, #member, member, kind)
static const struct field shot_list[] = {
	{SHOT(shot, ID)},
	{SHOT(first_unix_ns, ID)},
	{SHOT(last_unix_ns, ID)},
	{SHOT(stable, INTEGER)},
	{SHOT(unstable, INTEGER)},
	{SHOT(unknown, INTEGER)},
	{SHOT(skipped, INTEGER)},
	{SHOT(least_margin, REAL)},
	{SHOT(least_margin_time_s, REAL)},
	{SHOT(first_warning_unix_ns, ID)},
	{SHOT(first_warning_time_s, REAL)},
	{SHOT(first_alarm_unix_ns, ID)},
	{SHOT(first_alarm_time_s, REAL)},
	{SHOT(replayed, BOOL)},
};
const struct fields log_shot_fields = {FIELDS(shot_list)};

#define EVENT(member, kind) FIELD(struct log_event, #member, member, kind)
static const struct field event_list[] = {
	{EVENT(unix_ns, ID)}, {EVENT(run, TEXT)}, {EVENT(event, TEXT)}, {EVENT(detail, TEXT)}};
const struct fields log_event_fields = {FIELDS(event_list)};

json_t *log_shot_to_json(const struct log_shot *shot)
{
	return fields_to_json(&log_shot_fields, shot);
}

json_t *log_event_to_json(const struct log_event *event)
{
	return fields_to_json(&log_event_fields, event);
}

enum { COLUMNS_MAX = 256, NESTED_BYTES_MAX = 16384 };

/* The columns that a record fills. */
struct columns {
	int count;
	struct column {
		const struct field *field;
		size_t offset; /* of the struct that holds the field */
	} list[COLUMNS_MAX];
};

static void add_columns(struct columns *columns, const struct fields *fields, size_t offset)
{
	for (int i = 0; i < fields->count; i++) {
		const struct field *field = &fields->list[i];
		if (field->storage == STORED_FLAT) {
			add_columns(columns, field->inner, offset + field->offset);
		} else if (field->storage == STORED_IN_COLUMN) {
			assert(columns->count < COLUMNS_MAX);
			columns->list[columns->count++] = (struct column){field, offset};
		}
	}
}

static void find_columns(struct columns *columns, const struct fields *fields)
{
	columns->count = 0;
	add_columns(columns, fields, 0);
}

bool log_has_column(sqlite3 *database, const char *table, const char *column)
{
	return sqlite3_table_column_metadata(database, "main", table, column, NULL, NULL, NULL,
					     NULL, NULL) == SQLITE_OK;
}

/* Consumes the text. */
static bool execute(sqlite3 *database, char *sql)
{
	bool done = sql && sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK;
	sqlite3_free(sql);
	return done;
}

static const char *declaration_of(enum field_type type)
{
	switch (type) {
	case FIELD_BOOL:
		return "INTEGER DEFAULT 0";
	case FIELD_INTEGER:
	case FIELD_ID:
		return "INTEGER";
	case FIELD_REAL:
		return "REAL";
	default:
		return "TEXT";
	}
}

/* SQLite adds a column without touching a row, so this is as quick on a log of any size. */
bool log_add_missing_columns(sqlite3 *database, const char *table, const struct fields *fields)
{
	struct columns columns;
	find_columns(&columns, fields);
	for (int i = 0; i < columns.count; i++) {
		const struct field *field = columns.list[i].field;
		if (!log_has_column(database, table, field->key) &&
		    !execute(database, sqlite3_mprintf("ALTER TABLE %s ADD COLUMN \"%w\" %s", table,
						       field->key, declaration_of(field->type)))) {
			return false;
		}
	}
	return true;
}

static sqlite3_stmt *prepare_built(sqlite3 *database, sqlite3_str *sql)
{
	sqlite3_stmt *statement = NULL;
	char *text = sqlite3_str_finish(sql);
	sqlite3_prepare_v2(database, text, -1, &statement, NULL);
	sqlite3_free(text);
	return statement;
}

sqlite3_stmt *log_prepare_select(sqlite3 *database, const char *table, const struct fields *fields,
				 const char *after)
{
	struct columns columns;
	find_columns(&columns, fields);
	sqlite3_str *sql = sqlite3_str_new(database);
	for (int i = 0; i < columns.count; i++) {
		const char *key = columns.list[i].field->key;
		sqlite3_str_appendall(sql, i ? ", " : "SELECT ");
		if (log_has_column(database, table, key)) {
			sqlite3_str_appendf(sql, "\"%w\"", key);
		} else {
			sqlite3_str_appendall(sql, "NULL");
		}
	}
	sqlite3_str_appendall(sql, after);
	return prepare_built(database, sql);
}

sqlite3_stmt *log_prepare_insert(sqlite3 *database, const char *table, const char *leading,
				 const struct fields *fields)
{
	struct columns columns;
	find_columns(&columns, fields);
	sqlite3_str *sql = sqlite3_str_new(database);
	sqlite3_str_appendf(sql, "INSERT INTO %s (%s", table, leading);
	for (int i = 0; i < columns.count; i++) {
		sqlite3_str_appendf(sql, "%s\"%w\"", i ? ", " : "", columns.list[i].field->key);
	}
	int parameters = columns.count;
	for (; *leading; leading++) {
		parameters += *leading == ',';
	}
	for (int i = 0; i < parameters; i++) {
		sqlite3_str_appendall(sql, i ? ", ?" : ") VALUES (?");
	}
	sqlite3_str_appendall(sql, ")");
	return prepare_built(database, sql);
}

/* The checks' figures are most of a row, so they get no spaces, and no digits that a float lacks.
 */
static size_t json_flags_for(const struct field *field)
{
	if (!field->inner) {
		return 0;
	}
	bool only_floats = true;
	for (int i = 0; i < field->inner->count; i++) {
		only_floats &=
			field->inner->list[i].size <= sizeof(float) && !field->inner->list[i].inner;
	}
	return JSON_COMPACT | JSON_REAL_PRECISION(only_floats ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG);
}

/* A group or a list is stored as JSON. An empty list is NULL, unless null would mean otherwise. */
static void bind_nested(sqlite3_stmt *statement, int index, const struct field *field,
			const void *record)
{
	char bytes[NESTED_BYTES_MAX];
	struct wire_buffer packed = {.bytes = bytes, .capacity = sizeof bytes};
	field_put(&packed, field, record);
	char *text = NULL;
	assert(packed.size <= sizeof bytes);
	if (packed.size > 1 || field->only_if_done) {
		json_t *nested = json_from_packed((struct wire_span){bytes, packed.size});
		text = json_is_null(nested) ? NULL : json_dumps(nested, json_flags_for(field));
		json_decref(nested);
	}
	sqlite3_bind_text(statement, index, text, -1, free);
}

void log_bind(sqlite3_stmt *statement, int first, const struct fields *fields, const void *record)
{
	struct columns columns;
	find_columns(&columns, fields);
	for (int i = 0; i < columns.count; i++) {
		const struct field *field = columns.list[i].field;
		const void *owner = (const char *)record + columns.list[i].offset;
		if (field->type >= FIELD_FLAGS) {
			bind_nested(statement, first + i, field, owner);
			continue;
		}
		char scratch[MARGIN_DETAIL_SIZE];
		struct token token = field_get(field, owner, scratch);
		if (token.type == TOKEN_NIL) {
			sqlite3_bind_null(statement, first + i);
		} else if (token.type == TOKEN_REAL) {
			sqlite3_bind_double(statement, first + i, token.real);
		} else if (token.type == TOKEN_TEXT) {
			// NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant
			sqlite3_bind_text(statement, first + i, token.span.bytes, -1,
					  SQLITE_TRANSIENT);
		} else {
			sqlite3_bind_int64(statement, first + i, token.integer);
		}
	}
}

static struct token token_in_column(sqlite3_stmt *statement, int index)
{
	switch (sqlite3_column_type(statement, index)) {
	case SQLITE_INTEGER:
		return token_integer(sqlite3_column_int64(statement, index));
	case SQLITE_FLOAT:
		return (struct token){.type = TOKEN_REAL,
				      .real = sqlite3_column_double(statement, index)};
	default:
		return token_text((const char *)sqlite3_column_text(statement, index));
	}
}

static void unbind_nested(const char *text, const struct field *field, void *record)
{
	char bytes[NESTED_BYTES_MAX], why[MARGIN_DETAIL_SIZE];
	struct wire_buffer packed = {.bytes = bytes, .capacity = sizeof bytes};
	json_t *list = json_loads(text, 0, NULL);
	if (list && json_to_packed(list, &packed)) {
		struct cursor cursor = packed_cursor((struct wire_span){bytes, packed.size});
		field_set(field, record, packed_next(&cursor), &cursor, why);
	}
	json_decref(list);
}

void log_unbind(sqlite3_stmt *statement, const struct fields *fields, void *record)
{
	char why[MARGIN_DETAIL_SIZE];
	struct columns columns;
	find_columns(&columns, fields);
	for (int i = 0; i < columns.count; i++) {
		const struct field *field = columns.list[i].field;
		void *owner = (char *)record + columns.list[i].offset;
		struct token token = token_in_column(statement, i);
		if (field->type < FIELD_FLAGS) {
			field_set(field, owner, token, NULL, why);
		} else if (token.type == TOKEN_TEXT) {
			unbind_nested(token.span.bytes, field, owner);
		}
	}
}

enum log_state log_failure(sqlite3 *database, char why[MARGIN_DETAIL_SIZE])
{
	int code = sqlite3_errcode(database) & 0xff;
	bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
	text_fail(why, damaged ? "%s is damaged: %s" : "%s: %s",
		  sqlite3_db_filename(database, "main"), sqlite3_errmsg(database));
	return damaged ? LOG_UNUSABLE : LOG_BUSY;
}

enum log_state log_examine(sqlite3 *database, char why[MARGIN_DETAIL_SIZE])
{
	const char *path = sqlite3_db_filename(database, "main");
	sqlite3_stmt *query = NULL;
	sqlite3_prepare_v2(
		database,
		"SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
		" FROM pragma_application_id, pragma_user_version",
		-1, &query, NULL);
	enum log_state state = LOG_UNUSABLE;
	if (!query || sqlite3_step(query) != SQLITE_ROW) {
		state = log_failure(database, why);
	} else if (sqlite3_column_int(query, 1) > LOG_VERSION) {
		text_fail(why,
			  "%s is from a newer release: its version is %d, and this one reads %d",
			  path, sqlite3_column_int(query, 1), LOG_VERSION);
	} else if (!sqlite3_column_int(query, 2)) {
		state = LOG_EMPTY;
	} else if (sqlite3_column_int(query, 0) != LOG_APPLICATION_ID) {
		text_fail(why, "%s is not margind's log", path);
	} else {
		state = LOG_CURRENT;
	}
	sqlite3_finalize(query);
	return state;
}
