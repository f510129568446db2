/* Writes the SQLite log. Every call may wait for the disk. */
#ifndef DAEMON_STORAGE_LOG_WRITER_H
#define DAEMON_STORAGE_LOG_WRITER_H

#include "protocol/store/log_schema.h"

/* All zero: closed. After a failure, state is LOG_BUSY or LOG_UNUSABLE and why has the cause. */
struct log_writer {
	sqlite3 *database;
	sqlite3_stmt *add_verdict, *add_mode, *add_event;
	enum log_state state;
	int64_t last_row_id;
	struct stored_tearing {
		int64_t row_id; /* 0: none that later rows may refer to */
		int count;
		struct margin_tearing list[MARGIN_TEARING_MAX];
	} tearing;
	char why[MARGIN_DETAIL_SIZE];
};

/* Creates the log if there is none. One that is damaged, newer or foreign is not changed. */
bool log_writer_open(struct log_writer *writer, const char *path);
void log_writer_close(struct log_writer *writer);

/* Moves what has been committed from the -wal file into the log's own, as far as readers allow. */
void log_writer_settle(struct log_writer *writer);

/* The file has been renamed or deleted since it was opened. */
bool log_writer_has_moved(struct log_writer *writer);

struct log_event log_event_now(const char *run, const char *name, const char *detail);

/* A transaction. Whichever call fails rolls it back. */
bool log_writer_begin(struct log_writer *writer);
bool log_writer_add_row(struct log_writer *writer, const struct verdict_message *message);
bool log_writer_add_event(struct log_writer *writer, const struct log_event *event);
bool log_writer_commit(struct log_writer *writer);

/* Adds a "gap" event if the last run never wrote its "stop". */
bool log_writer_mark_gap(struct log_writer *writer, const char *run);

/* When anything was last logged, by the clock of that time; 0 in a new log. */
bool log_writer_find_last_time(struct log_writer *writer, int64_t *unix_ns);

/* Time by which the clock moved on and no daemon saw it pass. It ages no row. */
bool log_writer_add_unseen_time(struct log_writer *writer, int64_t until_unix_ns,
				int64_t length_ns);

/* Deletes up to LOG_SPAN_ROWS of the oldest rows, if they are past that age. */
bool log_writer_expire(struct log_writer *writer, int64_t now_unix_ns, int64_t age_ns,
		       int *deleted);

#endif
