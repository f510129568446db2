#include "protocol/store/log.h"

#include "protocol/codec/text.h"
#include "protocol/messages/check_fields.h"
#include "protocol/store/log_schema.h"
#include "protocol/store/log_select.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUSY_WAIT_MS = 2000 };

struct log_reader {
	sqlite3 *database;
	sqlite3_stmt *verdict, *modes;
	sqlite3_stmt *repeated_tearing; /* NULL for an older log */
	struct verdict_message row;
};

static bool fail(struct log_reader *reader, char why[MARGIN_DETAIL_SIZE])
{
	log_failure(reader->database, why);
	return false;
}

/* SQLite's own shell removes the -wal file when it has read a stopped daemon's log, and a reader
 * who may not write in the directory cannot make another. The one file then holds everything. */
static bool must_read_as_is(const char *state_dir)
{
	char journal[PATH_MAX];
	snprintf(journal, sizeof journal, "%s/" LOG_FILE_NAME "-wal", state_dir);
	return access(journal, F_OK) != 0 && access(state_dir, W_OK) != 0;
}

static int open_database(const char *path, bool as_is, sqlite3 **database)
{
	sqlite3_str *uri = sqlite3_str_new(NULL);
	sqlite3_str_appendall(uri, "file:");
	for (const char *at = path; *at; at++) {
		sqlite3_str_appendf(uri, "%%%02x", (unsigned char)*at);
	}
	sqlite3_str_appendall(uri, as_is ? "?immutable=1" : "");
	char *name = sqlite3_str_finish(uri);
	int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI;
	int result = name ? sqlite3_open_v2(name, database, flags, NULL) : SQLITE_NOMEM;
	sqlite3_free(name);
	return result;
}

static bool connect_reader(struct log_reader *reader, const char *path, bool as_is,
			   char why[MARGIN_DETAIL_SIZE])
{
	if (open_database(path, as_is, &reader->database) != SQLITE_OK) {
		return text_fail(why, "%s: %s", path, sqlite3_errmsg(reader->database));
	}
	sqlite3_busy_timeout(reader->database, BUSY_WAIT_MS);
	enum log_state state = log_examine(reader->database, why);
	if (state != LOG_CURRENT) {
		return state == LOG_EMPTY && text_fail(why, "%s has nothing in it yet", path);
	}
	reader->verdict = log_prepare_select(reader->database, "verdicts", &verdict_fields,
					     " FROM verdicts WHERE row_id = ?");
	reader->modes = log_prepare_select(reader->database, "modes", &mode_fields,
					   " FROM modes WHERE row_id = ? ORDER BY position");
	const char *repeated = "SELECT source.tearing FROM verdicts own JOIN verdicts source"
			       " ON source.row_id = own.tearing_row_id WHERE own.row_id = ?";
	if (log_has_column(reader->database, "verdicts", "tearing_row_id") &&
	    sqlite3_prepare_v2(reader->database, repeated, -1, &reader->repeated_tearing, NULL) !=
		    SQLITE_OK) {
		return fail(reader, why);
	}
	return (reader->verdict && reader->modes) || fail(reader, why);
}

struct log_reader *log_reader_open(const char *state_dir, char why[MARGIN_DETAIL_SIZE])
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/" LOG_FILE_NAME, state_dir);
	struct log_reader *reader = access(path, R_OK) == 0 ? calloc(1, sizeof *reader) : NULL;
	if (!reader) {
		text_fail(why, "cannot read the log %s: %s", path, strerror(errno));
	} else if (!connect_reader(reader, path, must_read_as_is(state_dir), why)) {
		log_reader_close(reader);
		return NULL;
	}
	return reader;
}

void log_reader_call_often(struct log_reader *reader, int (*call)(void *context), void *context)
{
	enum { INSTRUCTIONS = 200 }; /* of SQLite's own machine */
	sqlite3_progress_handler(reader->database, INSTRUCTIONS, call, context);
}

void log_reader_close(struct log_reader *reader)
{
	if (reader) {
		sqlite3_finalize(reader->verdict);
		sqlite3_finalize(reader->modes);
		sqlite3_finalize(reader->repeated_tearing);
		sqlite3_close(reader->database);
		free(reader);
	}
}

/* Ends a statement whose last step gave that result. */
static bool finish(struct log_reader *reader, sqlite3_stmt *statement, int result,
		   char why[MARGIN_DETAIL_SIZE])
{
	bool good = result == SQLITE_ROW || result == SQLITE_DONE || fail(reader, why);
	sqlite3_finalize(statement);
	return good;
}

/* SQLITE_ROW unless it fails. */
static int load_repeated_tearing(struct log_reader *reader, int64_t row_id)
{
	struct fields tearing = {.list = verdict_fields.list, .count = 1};
	while (tearing.list->inner != &tearing_fields) {
		tearing.list++;
	}
	sqlite3_bind_int64(reader->repeated_tearing, 1, row_id);
	if (sqlite3_step(reader->repeated_tearing) == SQLITE_ROW) {
		log_unbind(reader->repeated_tearing, &tearing, &reader->row);
	}
	int result = sqlite3_reset(reader->repeated_tearing);
	return result == SQLITE_OK ? SQLITE_ROW : result;
}

/* SQLITE_DONE when the row has been read. */
static int load_row(struct log_reader *reader, int64_t row_id)
{
	struct margin_verdict *result = &reader->row.result;
	sqlite3_reset(reader->verdict);
	sqlite3_reset(reader->modes);
	sqlite3_bind_int64(reader->verdict, 1, row_id);
	sqlite3_bind_int64(reader->modes, 1, row_id);
	int step = sqlite3_step(reader->verdict);
	verdict_message_clear(&reader->row);
	log_unbind(reader->verdict, &verdict_fields, &reader->row);
	result->margin = reader->row.margin;
	if (step == SQLITE_ROW && result->tearing_count == 0 && reader->repeated_tearing) {
		step = load_repeated_tearing(reader, row_id);
	}
	while (step == SQLITE_ROW && (step = sqlite3_step(reader->modes)) == SQLITE_ROW) {
		if (result->mode_count < MARGIN_MODES_MAX) {
			struct margin_mode *mode = &result->modes[result->mode_count++];
			*mode = margin_mode_blank(0);
			log_unbind(reader->modes, &mode_fields, mode);
		}
	}
	return step;
}

static void end_reading(struct log_reader *reader)
{
	sqlite3_reset(reader->verdict);
	sqlite3_reset(reader->modes);
	sqlite3_exec(reader->database, "ROLLBACK", NULL, NULL, NULL);
}

bool log_read_verdicts(struct log_reader *reader, const struct log_query *query,
		       bool (*visit)(const struct verdict_message *row, void *context),
		       void *context, char why[MARGIN_DETAIL_SIZE])
{
	sqlite3_exec(reader->database, "BEGIN", NULL, NULL, NULL);
	sqlite3_stmt *rows = log_select(reader->database, query, NULL, why);
	int result = SQLITE_ERROR;
	while (rows && (result = sqlite3_step(rows)) == SQLITE_ROW) {
		result = load_row(reader, sqlite3_column_int64(rows, 0));
		if (result != SQLITE_DONE || !visit(&reader->row, context)) {
			break;
		}
	}
	bool good = rows && finish(reader, rows, result, why);
	end_reading(reader);
	return good;
}

const struct verdict_message *log_read_row(struct log_reader *reader, int64_t row_id,
					   char why[MARGIN_DETAIL_SIZE])
{
	sqlite3_exec(reader->database, "BEGIN", NULL, NULL, NULL);
	bool good = load_row(reader, row_id) == SQLITE_DONE || fail(reader, why);
	if (good && !sqlite3_stmt_busy(reader->verdict)) {
		good = text_fail(why, "the log has no such verdict");
	}
	end_reading(reader);
	return good ? &reader->row : NULL;
}

#define BRIEF(member, kind) FIELD(struct log_brief, #member, member, kind)
static const struct field brief_list[] = {
	{BRIEF(row_id, INTEGER)},
	{BRIEF(sequence, ID)},
	{BRIEF(received_unix_ns, ID)},
	{BRIEF(time_s, REAL)},
	{BRIEF(margin, REAL)},
	{BRIEF(ip_a, REAL)},
	{BRIEF(verdict, NAME), .names = &outcome_names},
	{BRIEF(reason, NAME), .names = &reason_names},
	{BRIEF(alarm, NAME), .names = &alarm_names},
	{BRIEF(alarm_cause, NAME), .names = &alarm_cause_names},
};
static const struct fields brief_fields = {FIELDS(brief_list)};

/* The brief's columns, and then `assumed`. Free it with sqlite3_free(). */
static char *brief_columns(sqlite3 *database)
{
	sqlite3_str *sql = sqlite3_str_new(database);
	for (int i = 0; i < brief_fields.count; i++) {
		const char *key = brief_list[i].key;
		bool present = log_has_column(database, "verdicts", key);
		sqlite3_str_appendf(sql, present ? "v.%s, " : "NULL AS %s, ", key);
	}
	sqlite3_str_appendall(sql, "v.assumed");
	return sqlite3_str_finish(sql);
}

bool log_read_briefs(struct log_reader *reader, const struct log_query *query,
		     bool (*visit)(const struct log_brief *row, const char *assumed, void *context),
		     void *context, char why[MARGIN_DETAIL_SIZE])
{
	char *columns = brief_columns(reader->database);
	if (!columns) {
		return text_fail(why, "out of memory");
	}
	sqlite3_stmt *rows = log_select(reader->database, query, columns, why);
	sqlite3_free(columns);
	int result = SQLITE_ERROR;
	while (rows && (result = sqlite3_step(rows)) == SQLITE_ROW) {
		struct log_brief brief = {.time_s = NAN, .margin = NAN, .ip_a = NAN};
		log_unbind(rows, &brief_fields, &brief);
		const char *assumed = (const char *)sqlite3_column_text(rows, brief_fields.count);
		if (!visit(&brief, assumed, context)) {
			break;
		}
	}
	return rows && finish(reader, rows, result, why);
}

static sqlite3_stmt *select_newest(struct log_reader *reader, const struct fields *fields,
				   const char *table, const char *order, int64_t limit)
{
	char tail[160];
	snprintf(tail, sizeof tail,
		 " FROM (SELECT *, %s AS place FROM %s ORDER BY place DESC LIMIT %lld) ORDER BY "
		 "place",
		 order, table, limit > 0 ? (long long)limit : -1);
	return log_prepare_select(reader->database, table, fields, tail);
}

bool log_read_shots(struct log_reader *reader, int64_t limit,
		    bool (*visit)(const struct log_shot *row, void *context), void *context,
		    char why[MARGIN_DETAIL_SIZE])
{
	sqlite3_stmt *rows = select_newest(reader, &log_shot_fields, "shots", "last_row_id", limit);
	int result;
	while ((result = sqlite3_step(rows)) == SQLITE_ROW) {
		struct log_shot shot = {.least_margin = NAN,
					.least_margin_time_s = NAN,
					.first_warning_time_s = NAN,
					.first_alarm_time_s = NAN};
		log_unbind(rows, &log_shot_fields, &shot);
		if (!visit(&shot, context)) {
			break;
		}
	}
	return finish(reader, rows, result, why);
}

bool log_read_events(struct log_reader *reader, int64_t limit,
		     bool (*visit)(const struct log_event *row, void *context), void *context,
		     char why[MARGIN_DETAIL_SIZE])
{
	sqlite3_stmt *rows = select_newest(reader, &log_event_fields, "events", "rowid", limit);
	int result;
	while ((result = sqlite3_step(rows)) == SQLITE_ROW) {
		struct log_event event = {0};
		log_unbind(rows, &log_event_fields, &event);
		if (!visit(&event, context)) {
			break;
		}
	}
	return finish(reader, rows, result, why);
}
