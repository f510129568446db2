#include "daemon/storage/log_writer.h"

#include "daemon/system/times.h"
#include "protocol/codec/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
	BUSY_WAIT_MS = 200,
	/* A larger log would take seconds to read through; its damage shows when it is met. */
	CHECKED_BYTES_MAX = 64 << 20,
	TEARING_ROWS_BACK_MAX = 100,
};

static bool fail(struct log_writer *writer)
{
	writer->state = log_failure(writer->database, writer->why);
	writer->tearing.row_id = 0;
	if (!sqlite3_get_autocommit(writer->database)) {
		sqlite3_exec(writer->database, "ROLLBACK", NULL, NULL, NULL);
	}
	return false;
}

static bool execute(struct log_writer *writer, const char *sql)
{
	return sqlite3_exec(writer->database, sql, NULL, NULL, NULL) == SQLITE_OK || fail(writer);
}

/* Consumes the text. */
static bool execute_made(struct log_writer *writer, char *sql)
{
	bool done = sql && execute(writer, sql);
	sqlite3_free(sql);
	return done;
}

static bool check_pages(struct log_writer *writer, const char *path)
{
	struct stat facts;
	if (stat(path, &facts) != 0 || facts.st_size > CHECKED_BYTES_MAX) {
		return true;
	}
	sqlite3_stmt *check = NULL;
	sqlite3_prepare_v2(writer->database, "PRAGMA quick_check(1)", -1, &check, NULL);
	bool sound = sqlite3_step(check) == SQLITE_ROW || fail(writer);
	if (sound && strcmp((const char *)sqlite3_column_text(check, 0), "ok") != 0) {
		writer->state = LOG_UNUSABLE;
		sound = text_fail(writer->why, "%s is damaged: it fails SQLite's quick_check",
				  path);
	}
	sqlite3_finalize(check);
	return sound;
}

/* In one transaction, so that a kill leaves the log as it was. */
static bool migrate(struct log_writer *writer)
{
	if (!log_writer_begin(writer)) {
		return false;
	}
	return log_migrate(writer->database) ? log_writer_commit(writer) : fail(writer);
}

static bool prepare_for_writing(struct log_writer *writer)
{
	/* Readers who may not write to the directory need the -wal and -shm files to stay. */
	int keep = 1;
	sqlite3_file_control(writer->database, "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
	if (!execute(writer, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
			     "PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY")) {
		return false;
	}
	if (!migrate(writer)) {
		return false;
	}
	sqlite3 *database = writer->database;
	writer->add_verdict =
		log_prepare_insert(database, "verdicts", "tearing_row_id, ", &verdict_fields);
	if (writer->add_verdict) {
		writer->add_mode = log_prepare_insert(database, "modes", "row_id, position, shot, ",
						      &mode_fields);
	}
	if (writer->add_mode) {
		writer->add_event = log_prepare_insert(database, "events", "", &log_event_fields);
	}
	return writer->add_event || fail(writer);
}

bool log_writer_open(struct log_writer *writer, const char *path)
{
	*writer = (struct log_writer){.state = LOG_BUSY};
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
	if (sqlite3_open_v2(path, &writer->database, flags, NULL) != SQLITE_OK) {
		text_fail(writer->why, "%s: %s", path, sqlite3_errmsg(writer->database));
	} else {
		/* Closing would otherwise write to a file that we may yet refuse. */
		sqlite3_db_config(writer->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
		sqlite3_busy_timeout(writer->database, BUSY_WAIT_MS);
		writer->state = log_examine(writer->database, writer->why);
		if (writer->state >= LOG_EMPTY && check_pages(writer, path) &&
		    prepare_for_writing(writer)) {
			return true;
		}
	}
	log_writer_close(writer);
	return false;
}

void log_writer_close(struct log_writer *writer)
{
	sqlite3_finalize(writer->add_verdict);
	sqlite3_finalize(writer->add_mode);
	sqlite3_finalize(writer->add_event);
	if (writer->database && writer->state == LOG_CURRENT) {
		sqlite3_exec(writer->database, "PRAGMA wal_checkpoint(TRUNCATE)", NULL, NULL, NULL);
	}
	sqlite3_close(writer->database);
	writer->database = NULL;
	writer->add_verdict = writer->add_mode = writer->add_event = NULL;
}

void log_writer_settle(struct log_writer *writer)
{
	if (writer->database && writer->state == LOG_CURRENT) {
		sqlite3_wal_checkpoint(writer->database, "main");
	}
}

bool log_writer_has_moved(struct log_writer *writer)
{
	int moved = 0;
	sqlite3_file_control(writer->database, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
	return moved;
}

bool log_writer_begin(struct log_writer *writer)
{
	return execute(writer, "BEGIN IMMEDIATE");
}

bool log_writer_commit(struct log_writer *writer)
{
	writer->state = LOG_CURRENT;
	return execute(writer, "COMMIT");
}

static bool insert(struct log_writer *writer, sqlite3_stmt *statement)
{
	sqlite3_step(statement);
	return sqlite3_reset(statement) == SQLITE_OK || fail(writer);
}

/* Whether the row has the figures of an earlier snapshot, and the log has those already. */
static bool repeats_tearing(const struct stored_tearing *stored, int64_t next_row_id,
			    const struct verdict_message *row)
{
	const struct margin_verdict *result = &row->result;
	const struct margin_check_status *status = &result->checks[MARGIN_CHECK_TEARING];
	return stored->row_id && next_row_id <= stored->row_id + TEARING_ROWS_BACK_MAX &&
	       status->state == MARGIN_CHECK_DONE && status->time_s != row->label.time_s &&
	       result->tearing_count == stored->count &&
	       // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a copy, with its NaN
	       memcmp(result->tearing, stored->list, stored->count * sizeof *stored->list) == 0;
}

/* The tearing list would be most of a row, and a fast stream repeats it many times. */
static bool add_verdict(struct log_writer *writer, const struct verdict_message *message)
{
	struct stored_tearing *stored = &writer->tearing;
	if (repeats_tearing(stored, writer->last_row_id + 1, message)) {
		struct verdict_message brief = *message;
		brief.result.tearing_count = 0;
		sqlite3_bind_int64(writer->add_verdict, 1, stored->row_id);
		log_bind(writer->add_verdict, 2, &verdict_fields, &brief);
		return insert(writer, writer->add_verdict);
	}
	sqlite3_bind_null(writer->add_verdict, 1);
	log_bind(writer->add_verdict, 2, &verdict_fields, message);
	bool added = insert(writer, writer->add_verdict);
	const struct margin_verdict *result = &message->result;
	if (added && result->checks[MARGIN_CHECK_TEARING].state == MARGIN_CHECK_DONE) {
		*stored = (struct stored_tearing){
			.row_id = sqlite3_last_insert_rowid(writer->database),
			.count = result->tearing_count};
		memcpy(stored->list, result->tearing, sizeof stored->list);
	}
	return added;
}

bool log_writer_add_row(struct log_writer *writer, const struct verdict_message *message)
{
	bool added = add_verdict(writer, message);
	sqlite3_stmt *mode = writer->add_mode;
	writer->last_row_id = sqlite3_last_insert_rowid(writer->database);
	sqlite3_bind_int64(mode, 1, writer->last_row_id);
	if (message->label.shot) {
		sqlite3_bind_int64(mode, 3, message->label.shot);
	} else {
		sqlite3_bind_null(mode, 3);
	}
	for (int i = 0; added && i < message->result.mode_count; i++) {
		sqlite3_bind_int(mode, 2, i);
		log_bind(mode, 4, &mode_fields, &message->result.modes[i]);
		added = insert(writer, mode);
	}
	return added;
}

struct log_event log_event_now(const char *run, const char *name, const char *detail)
{
	struct log_event event = {.unix_ns = clock_unix_ns()};
	snprintf(event.run, sizeof event.run, "%s", run);
	snprintf(event.event, sizeof event.event, "%s", name);
	snprintf(event.detail, sizeof event.detail, "%s", detail);
	return event;
}

bool log_writer_add_event(struct log_writer *writer, const struct log_event *event)
{
	log_bind(writer->add_event, 1, &log_event_fields, event);
	return insert(writer, writer->add_event);
}

/* The last event, and the last row if it is of the same run. */
#define LAST_ENTRIES \
	" FROM (SELECT * FROM events ORDER BY rowid DESC LIMIT 1) last" \
	" LEFT JOIN (SELECT * FROM verdicts ORDER BY row_id DESC LIMIT 1) USING (run)"
#define LAST_TIME "max(unix_ns, ifnull(published_unix_ns, 0))"

bool log_writer_find_last_time(struct log_writer *writer, int64_t *unix_ns)
{
	sqlite3_stmt *query = NULL;
	sqlite3_prepare_v2(writer->database, "SELECT " LAST_TIME LAST_ENTRIES, -1, &query, NULL);
	int step = sqlite3_step(query);
	*unix_ns = step == SQLITE_ROW ? sqlite3_column_int64(query, 0) : 0;
	bool found = step == SQLITE_ROW || step == SQLITE_DONE || fail(writer);
	sqlite3_finalize(query);
	return found;
}

bool log_writer_mark_gap(struct log_writer *writer, const char *run)
{
	static const char sql[] = "INSERT INTO events (unix_ns, run, event, detail)"
				  " SELECT " LAST_TIME ", last.run, 'gap', %Q" LAST_ENTRIES
				  " WHERE event != 'stop' AND last.run != %Q";
	static const char detail[] =
		"this run ended without stopping cleanly; rows after this time may be missing";
	return execute_made(writer, sqlite3_mprintf(sql, detail, run));
}

bool log_writer_add_unseen_time(struct log_writer *writer, int64_t until_unix_ns, int64_t length_ns)
{
	return execute_made(writer,
			    sqlite3_mprintf("INSERT INTO unseen_times VALUES (%lld, %lld)",
					    (long long)until_unix_ns, (long long)length_ns));
}

/* Goes back from now by the age, stepping over unseen times. One that ends in the future was seen
 * by a clock that has since been put right. */
static bool find_cutoff(struct log_writer *writer, int64_t now_unix_ns, int64_t age_ns,
			int64_t *cutoff_unix_ns)
{
	sqlite3_stmt *query = NULL;
	sqlite3_prepare_v2(writer->database,
			   "SELECT until_unix_ns, length_ns FROM unseen_times"
			   " WHERE until_unix_ns <= ? ORDER BY until_unix_ns DESC",
			   -1, &query, NULL);
	sqlite3_bind_int64(query, 1, now_unix_ns);
	*cutoff_unix_ns = now_unix_ns - age_ns;
	int step;
	while ((step = sqlite3_step(query)) == SQLITE_ROW && *cutoff_unix_ns > 0 &&
	       sqlite3_column_int64(query, 0) > *cutoff_unix_ns) {
		*cutoff_unix_ns -= sqlite3_column_int64(query, 1);
	}
	bool found = step == SQLITE_ROW || step == SQLITE_DONE || fail(writer);
	sqlite3_finalize(query);
	return found;
}

/* At most one span of rows, and only up to the first that must stay. */
static const char delete_oldest[] =
	"CREATE TEMP TABLE IF NOT EXISTS kept (row_id); DELETE FROM kept;"
	"INSERT INTO kept"
	" SELECT ifnull(min(row_id) FILTER (WHERE received_unix_ns >= %lld), max(row_id) + 1)"
	" FROM (SELECT row_id, received_unix_ns FROM verdicts ORDER BY row_id LIMIT %d);"
	"DELETE FROM events WHERE unix_ns < %lld AND rowid < (SELECT max(rowid) FROM events);"
	"DELETE FROM modes WHERE row_id < (SELECT row_id FROM kept);"
	"DELETE FROM shots WHERE last_row_id < (SELECT row_id FROM kept);"
	"DELETE FROM spans WHERE span < (SELECT row_id FROM kept) / %d;"
	"UPDATE verdicts SET tearing_row_id = NULL, tearing ="
	" (SELECT tearing FROM verdicts source WHERE source.row_id = verdicts.tearing_row_id)"
	" WHERE row_id BETWEEN (SELECT row_id FROM kept) AND (SELECT row_id FROM kept) + %d"
	" AND tearing_row_id < (SELECT row_id FROM kept);"
	"DELETE FROM verdicts WHERE row_id < (SELECT row_id FROM kept)";

bool log_writer_expire(struct log_writer *writer, int64_t now_unix_ns, int64_t age_ns, int *deleted)
{
	int64_t cutoff;
	writer->tearing.row_id = 0; /* it may be among them */
	bool done = find_cutoff(writer, now_unix_ns, age_ns, &cutoff) &&
		    execute_made(writer, sqlite3_mprintf(delete_oldest, (long long)cutoff,
							 LOG_SPAN_ROWS, (long long)cutoff,
							 LOG_SPAN_ROWS, TEARING_ROWS_BACK_MAX));
	*deleted = done ? sqlite3_changes(writer->database) : 0;
	return done;
}
