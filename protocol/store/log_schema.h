/* The log's tables, and the passage of a record to and from a row. */
#ifndef PROTOCOL_STORE_LOG_SCHEMA_H
#define PROTOCOL_STORE_LOG_SCHEMA_H

#include "protocol/codec/fields.h"
#include "protocol/store/log.h"

#include <sqlite3.h>

enum {
	LOG_APPLICATION_ID = 0x4d52474e, /* "MRGN" */
	/* Raise it with any change to a released schema, fields of a verdict included, and migrate
	 * in the same transaction. tests/data/golden/log-version-1.sql must always open. */
	LOG_VERSION = 1,
	LOG_SPAN_ROWS = 1024,
};

enum log_state {
	LOG_UNUSABLE, /* damaged, newer or not ours: it must not be written to */
	LOG_BUSY,     /* could not be examined for now */
	LOG_EMPTY,
	LOG_CURRENT,
};

extern const struct fields log_shot_fields, log_event_fields;

/* Only reads. For the first two states, says why, naming the file. */
enum log_state log_examine(sqlite3 *database, char why[MARGIN_DETAIL_SIZE]);

/* Says what the last call on the database ran into, naming the file, and returns the state that
 * this implies. */
enum log_state log_failure(sqlite3 *database, char why[MARGIN_DETAIL_SIZE]);

/* In the caller's transaction. */
bool log_create_tables(sqlite3 *database);

/* Prepares `before`, the record's columns separated by commas, and `after`. NULL on failure. */
sqlite3_stmt *log_prepare(sqlite3 *database, const char *before, const struct fields *fields,
			  const char *after);

/* An INSERT of the `leading` columns, given with their trailing commas, and then the record's. */
sqlite3_stmt *log_prepare_insert(sqlite3 *database, const char *table, const char *leading,
				 const struct fields *fields);

/* Binds the record to the parameters from `first`, or reads it from a row's columns. */
void log_bind(sqlite3_stmt *statement, int first, const struct fields *fields, const void *record);
void log_unbind(sqlite3_stmt *statement, const struct fields *fields, void *record);

#endif
