#include "protocol/store/log.h"

#include "protocol/codec/text.h"
#include "protocol/store/log_schema.h"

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
	struct verdict_message row;
};

static bool fail(struct log_reader *reader, char why[MARGIN_DETAIL_SIZE])
{
	log_failure(reader->database, why);
	return false;
}

static bool connect_reader(struct log_reader *reader, const char *path,
			   char why[MARGIN_DETAIL_SIZE])
{
	if (sqlite3_open_v2(path, &reader->database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
			    NULL) != SQLITE_OK) {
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
	return (reader->verdict && reader->modes) || fail(reader, why);
}

struct log_reader *log_reader_open(const char *state_dir, char why[MARGIN_DETAIL_SIZE])
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/" LOG_FILE_NAME, state_dir);
	struct log_reader *reader = access(path, R_OK) == 0 ? calloc(1, sizeof *reader) : NULL;
	if (!reader) {
		text_fail(why, "cannot read the log %s: %s", path, strerror(errno));
	} else if (!connect_reader(reader, path, why)) {
		log_reader_close(reader);
		return NULL;
	}
	return reader;
}

void log_reader_close(struct log_reader *reader)
{
	if (reader) {
		sqlite3_finalize(reader->verdict);
		sqlite3_finalize(reader->modes);
		sqlite3_close(reader->database);
		free(reader);
	}
}

/* Consumes the text. */
static sqlite3_stmt *prepare(struct log_reader *reader, char *sql)
{
	sqlite3_stmt *statement = NULL;
	sqlite3_prepare_v2(reader->database, sql, -1, &statement, NULL);
	sqlite3_free(sql);
	return statement;
}

/* Ends a statement whose last step gave that result. */
static bool finish(struct log_reader *reader, sqlite3_stmt *statement, int result,
		   char why[MARGIN_DETAIL_SIZE])
{
	bool good = result == SQLITE_ROW || result == SQLITE_DONE || fail(reader, why);
	sqlite3_finalize(statement);
	return good;
}

struct row_range {
	long long first, last;
};

static long long until_of(const struct log_query *query)
{
	return query->until_unix_ns ? query->until_unix_ns : LLONG_MAX;
}

static bool narrow_by_time(struct log_reader *reader, const struct log_query *query,
			   struct row_range *range, char why[MARGIN_DETAIL_SIZE])
{
	if (!query->since_unix_ns && !query->until_unix_ns) {
		return true;
	}
	sqlite3_stmt *spans =
		prepare(reader, sqlite3_mprintf("SELECT min(span), max(span) + 1 FROM spans WHERE"
						" most_unix_ns >= %lld AND least_unix_ns <= %lld",
						(long long)query->since_unix_ns, until_of(query)));
	int result = sqlite3_step(spans);
	range->first = sqlite3_column_int64(spans, 0) * LOG_SPAN_ROWS;
	range->last = sqlite3_column_int64(spans, 1) * LOG_SPAN_ROWS - 1;
	return finish(reader, spans, result, why);
}

static void append_selection(sqlite3_str *sql, const struct log_query *query, int outcome,
			     struct row_range range)
{
	bool timed = query->since_unix_ns || query->until_unix_ns;
	if (query->sequence) {
		sqlite3_str_appendf(
			sql,
			"SELECT v.row_id FROM verdicts v INDEXED BY verdicts_by_sequence%s"
			" WHERE sequence = %lld AND",
			query->n ? " CROSS JOIN modes m USING (row_id)" : "",
			(long long)query->sequence);
	} else if (query->n) {
		sqlite3_str_appendf(
			sql, "SELECT m.row_id FROM modes m INDEXED BY modes_by_%s%s WHERE",
			query->shot ? "shot" : "n",
			timed || query->run ? " CROSS JOIN verdicts v USING (row_id)" : "");
	} else {
		sqlite3_str_appendf(
			sql, "SELECT v.row_id FROM verdicts v INDEXED BY verdicts_by_%s WHERE",
			query->shot ? "shot" : "verdict");
	}
	const char *table = query->n ? "m" : "v";
	sqlite3_str_appendf(sql, " %s.verdict = %Q AND %s.row_id BETWEEN %lld AND %lld", table,
			    names_word(&outcome_names, outcome), table, range.first, range.last);
	if (query->n) {
		sqlite3_str_appendf(sql, " AND n = %d", query->n);
	}
	if (query->shot) {
		sqlite3_str_appendf(sql, " AND %s.shot = %lld", table, (long long)query->shot);
	}
	if (timed) {
		sqlite3_str_appendf(sql, " AND received_unix_ns BETWEEN %lld AND %lld",
				    (long long)query->since_unix_ns, until_of(query));
	}
	if (query->run) {
		sqlite3_str_appendf(sql, " AND run = %Q", query->run);
	}
}

/* One ordered run of an index for each outcome, which SQLite merges without sorting. Given a
 * position, counted from the newest, selects only that row. */
static sqlite3_stmt *select_rows(struct log_reader *reader, const struct log_query *query,
				 struct row_range range, long long position)
{
	sqlite3_str *sql = sqlite3_str_new(reader->database);
	for (int outcome = 0; outcome < outcome_names.count; outcome++) {
		if (!query->verdicts || query->verdicts & 1U << outcome) {
			sqlite3_str_appendall(sql, sqlite3_str_length(sql) ? " UNION ALL " : "");
			append_selection(sql, query, outcome, range);
		}
	}
	sqlite3_str_appendf(sql, position ? " ORDER BY 1 DESC LIMIT 1 OFFSET %lld" : " ORDER BY 1",
			    position - 1);
	return prepare(reader, sqlite3_str_finish(sql));
}

static bool narrow_by_limit(struct log_reader *reader, const struct log_query *query,
			    struct row_range *range, char why[MARGIN_DETAIL_SIZE])
{
	long long limit = query->sequence ? 1 : query->limit;
	if (limit <= 0) {
		return true;
	}
	sqlite3_stmt *oldest = select_rows(reader, query, *range, limit);
	int result = sqlite3_step(oldest);
	if (result == SQLITE_ROW) {
		range->first = sqlite3_column_int64(oldest, 0);
	}
	return finish(reader, oldest, result, why);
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
	while (step == SQLITE_ROW && (step = sqlite3_step(reader->modes)) == SQLITE_ROW) {
		if (result->mode_count < MARGIN_MODES_MAX) {
			struct margin_mode *mode = &result->modes[result->mode_count++];
			*mode = margin_mode_blank(0);
			log_unbind(reader->modes, &mode_fields, mode);
		}
	}
	return step;
}

bool log_read_verdicts(struct log_reader *reader, const struct log_query *query,
		       bool (*visit)(const struct verdict_message *row, void *context),
		       void *context, char why[MARGIN_DETAIL_SIZE])
{
	struct row_range range = {0, LLONG_MAX};
	sqlite3_exec(reader->database, "BEGIN", NULL, NULL, NULL);
	bool good = narrow_by_time(reader, query, &range, why) &&
		    narrow_by_limit(reader, query, &range, why);
	if (good) {
		sqlite3_stmt *rows = select_rows(reader, query, range, 0);
		int result;
		while ((result = sqlite3_step(rows)) == SQLITE_ROW &&
		       (result = load_row(reader, sqlite3_column_int64(rows, 0))) == SQLITE_DONE &&
		       visit(&reader->row, context)) {
		}
		good = finish(reader, rows, result, why);
	}
	sqlite3_reset(reader->verdict);
	sqlite3_reset(reader->modes);
	sqlite3_exec(reader->database, "ROLLBACK", NULL, NULL, NULL);
	return good;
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
