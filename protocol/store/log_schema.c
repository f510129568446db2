#include "protocol/store/log_schema.h"

#include "protocol/codec/json.h"
#include "protocol/codec/text.h"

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
};
const struct fields log_shot_fields = {FIELDS(shot_list)};

#define EVENT(member, kind) FIELD(struct log_event, #member, member, kind)
static const struct field event_list[] = {
	{EVENT(unix_ns, ID)}, {EVENT(run, TEXT)}, {EVENT(event, TEXT)}, {EVENT(detail, TEXT)}};
const struct fields log_event_fields = {FIELDS(event_list)};

/* Every index ends in row_id, so each query reads its rows in order and stops at its limit. The
 * wall clock can step, so time is not indexed: `spans` holds its range over each block of rows. */
static const char indexes_and_summaries[] =
	"CREATE INDEX verdicts_by_verdict ON verdicts (verdict);"
	"CREATE INDEX verdicts_by_shot ON verdicts (shot, verdict);"
	"CREATE INDEX verdicts_by_sequence ON verdicts (sequence);"
	"CREATE INDEX modes_by_n ON modes (n, verdict, row_id);"
	"CREATE INDEX modes_by_shot ON modes (shot, n, verdict, row_id);"
	"CREATE TABLE spans (span INTEGER PRIMARY KEY, least_unix_ns INTEGER,"
	" most_unix_ns INTEGER);"
	"CREATE TRIGGER summarise AFTER INSERT ON verdicts BEGIN\n"
	" INSERT INTO spans VALUES (new.row_id / %d, new.received_unix_ns, new.received_unix_ns)\n"
	"  ON CONFLICT DO UPDATE SET least_unix_ns = min(least_unix_ns, new.received_unix_ns),\n"
	"  most_unix_ns = max(most_unix_ns, new.received_unix_ns);\n"
	" INSERT INTO shots (shot, first_unix_ns, stable, unstable, unknown, skipped)\n"
	"  VALUES (ifnull(new.shot, 0), new.received_unix_ns, 0, 0, 0, 0) ON CONFLICT DO NOTHING;\n"
	" UPDATE shots SET last_row_id = new.row_id, last_unix_ns = new.received_unix_ns,\n"
	"  stable = stable + (new.verdict = 'stable'),\n"
	"  unstable = unstable + (new.verdict = 'unstable'),\n"
	"  unknown = unknown + (new.verdict = 'unknown'),\n"
	"  skipped = skipped + (new.verdict = 'skipped') WHERE shot = ifnull(new.shot, 0);\n"
	" UPDATE shots SET least_margin = new.margin, least_margin_time_s = new.time_s\n"
	"  WHERE new.margin NOTNULL AND shot = ifnull(new.shot, 0)\n"
	"  AND (least_margin ISNULL OR new.margin < least_margin);\n"
	/* Every shot starts with `no_plasma`, which is a warning but no news. */
	" UPDATE shots SET first_warning_unix_ns = new.received_unix_ns,\n"
	"  first_warning_time_s = new.time_s\n"
	"  WHERE new.alarm IN ('warning', 'alarm') AND new.reason IS NOT 'no_plasma'\n"
	"  AND shot = ifnull(new.shot, 0) AND first_warning_unix_ns ISNULL;\n"
	" UPDATE shots SET first_alarm_unix_ns = new.received_unix_ns,\n"
	"  first_alarm_time_s = new.time_s\n"
	"  WHERE new.alarm = 'alarm' AND shot = ifnull(new.shot, 0)\n"
	"  AND first_alarm_unix_ns ISNULL;\n"
	"END;"
	"PRAGMA application_id = %d; PRAGMA user_version = %d;";

enum { COLUMNS_MAX = 64, LIST_BYTES_MAX = 4096 };

/* A group's members are columns of its parent; a list of structs has a table of its own. */
struct columns {
	int count;
	struct column {
		const struct field *field;
		size_t offset;
	} list[COLUMNS_MAX];
};

static void add_columns(struct columns *columns, const struct fields *fields, size_t offset)
{
	for (const struct field *field = fields->list; field < fields->list + fields->count;
	     field++) {
		if (field->type == FIELD_GROUP) {
			add_columns(columns, field->inner, offset + field->offset);
		} else if (field->type != FIELD_LIST) {
			columns->list[columns->count++] = (struct column){field, offset};
		}
	}
}

static struct columns columns_of(const struct fields *fields)
{
	struct columns columns = {0};
	add_columns(&columns, fields, 0);
	return columns;
}

static void append_columns(sqlite3_str *sql, const struct fields *fields, bool typed)
{
	struct columns columns = columns_of(fields);
	for (int i = 0; i < columns.count; i++) {
		enum field_type type = columns.list[i].field->type;
		const char *declared = type < FIELD_REAL    ? " INTEGER"
				       : type == FIELD_REAL ? " REAL"
							    : " TEXT";
		sqlite3_str_appendf(sql, "%s\"%w\"%s", i ? ", " : "", columns.list[i].field->key,
				    typed ? declared : "");
	}
}

static void append_table(sqlite3_str *sql, const char *before, const struct fields *fields,
			 const char *after)
{
	sqlite3_str_appendall(sql, before);
	append_columns(sql, fields, true);
	sqlite3_str_appendall(sql, after);
}

bool log_create_tables(sqlite3 *database)
{
	sqlite3_str *sql = sqlite3_str_new(database);
	append_table(sql, "CREATE TABLE verdicts (row_id INTEGER PRIMARY KEY, ", &verdict_fields,
		     ");");
	append_table(sql, "CREATE TABLE modes (row_id INTEGER, position INTEGER, shot INTEGER, ",
		     &mode_fields, ", PRIMARY KEY (row_id, position)) WITHOUT ROWID;");
	append_table(sql, "CREATE TABLE shots (", &log_shot_fields,
		     ", last_row_id INTEGER, PRIMARY KEY (shot));");
	append_table(sql, "CREATE TABLE events (", &log_event_fields, ");");
	sqlite3_str_appendf(sql, indexes_and_summaries, LOG_SPAN_ROWS, LOG_APPLICATION_ID,
			    LOG_VERSION);
	char *text = sqlite3_str_finish(sql);
	bool done = text && sqlite3_exec(database, text, NULL, NULL, NULL) == SQLITE_OK;
	sqlite3_free(text);
	return done;
}

static sqlite3_stmt *prepare_built(sqlite3 *database, sqlite3_str *sql)
{
	sqlite3_stmt *statement = NULL;
	char *text = sqlite3_str_finish(sql);
	sqlite3_prepare_v2(database, text, -1, &statement, NULL);
	sqlite3_free(text);
	return statement;
}

sqlite3_stmt *log_prepare(sqlite3 *database, const char *before, const struct fields *fields,
			  const char *after)
{
	sqlite3_str *sql = sqlite3_str_new(database);
	sqlite3_str_appendall(sql, before);
	append_columns(sql, fields, false);
	sqlite3_str_appendall(sql, after);
	return prepare_built(database, sql);
}

sqlite3_stmt *log_prepare_insert(sqlite3 *database, const char *table, const char *leading,
				 const struct fields *fields)
{
	sqlite3_str *sql = sqlite3_str_new(database);
	sqlite3_str_appendf(sql, "INSERT INTO %s (%s", table, leading);
	append_columns(sql, fields, false);
	sqlite3_str_appendall(sql, ") VALUES (?");
	int count = columns_of(fields).count;
	for (; *leading; leading++) {
		count += *leading == ',';
	}
	while (--count) {
		sqlite3_str_appendall(sql, ", ?");
	}
	sqlite3_str_appendall(sql, ")");
	return prepare_built(database, sql);
}

/* A list of texts is stored as JSON, and an empty one as NULL. */
static void bind_list(sqlite3_stmt *statement, int index, const struct field *field,
		      const void *record)
{
	char bytes[LIST_BYTES_MAX];
	struct wire_buffer packed = {.bytes = bytes, .capacity = sizeof bytes};
	field_put(&packed, field, record);
	char *text = NULL;
	if (packed.size > 1 && packed.size <= sizeof bytes) {
		json_t *list = json_from_packed((struct wire_span){bytes, packed.size});
		text = json_dumps(list, 0);
		json_decref(list);
	}
	sqlite3_bind_text(statement, index, text, -1, free);
}

void log_bind(sqlite3_stmt *statement, int first, const struct fields *fields, const void *record)
{
	struct columns columns = columns_of(fields);
	for (int i = 0; i < columns.count; i++) {
		const struct field *field = columns.list[i].field;
		const void *owner = (const char *)record + columns.list[i].offset;
		if (field->type >= FIELD_FLAGS) {
			bind_list(statement, first + i, field, owner);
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

static void unbind_list(const char *text, const struct field *field, void *record)
{
	char bytes[LIST_BYTES_MAX], why[MARGIN_DETAIL_SIZE];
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
	struct columns columns = columns_of(fields);
	for (int i = 0; i < columns.count; i++) {
		const struct field *field = columns.list[i].field;
		void *owner = (char *)record + columns.list[i].offset;
		struct token token = token_in_column(statement, i);
		if (field->type < FIELD_FLAGS) {
			field_set(field, owner, token, NULL, why);
		} else if (token.type == TOKEN_TEXT) {
			unbind_list(token.span.bytes, field, owner);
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
