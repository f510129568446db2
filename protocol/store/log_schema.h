/* The log's tables, and the passage of a record to and from a row. */
#ifndef PROTOCOL_STORE_LOG_SCHEMA_H
#define PROTOCOL_STORE_LOG_SCHEMA_H

#include "protocol/codec/fields.h"
#include "protocol/store/log.h"

#include <sqlite3.h>

enum {
	LOG_APPLICATION_ID = 0x4d52474e, /* "MRGN" */
	/* An added column needs no new version. Raise it when an older release must keep out. */
	LOG_VERSION = 2,
	LOG_SPAN_ROWS = 1024,
	/* A shorter time that no daemon saw pass is a restart, or a clock being trimmed. */
	LOG_UNSEEN_MIN_S = 600,
};

enum log_state {
	LOG_UNUSABLE, /* damaged, newer or not ours: it must not be written to */
	LOG_BUSY,     /* could not be examined for now */
	LOG_EMPTY,
	LOG_CURRENT, /* of this version or an older one */
};

extern const struct fields log_shot_fields, log_event_fields;

/* Only reads. For the first two states, says why, naming the file. */
enum log_state log_examine(sqlite3 *database, char why[MARGIN_DETAIL_SIZE]);

/* Says what the last call on the database ran into, naming the file, and returns the state that
 * this implies. */
enum log_state log_failure(sqlite3 *database, char why[MARGIN_DETAIL_SIZE]);

/* In the caller's transaction: brings an empty or an older log up to date. */
bool log_migrate(sqlite3 *database);
bool log_add_missing_columns(sqlite3 *database, const char *table, const struct fields *fields);

/* A log that no daemon of this release has opened may lack any column that is not in version 1. */
bool log_has_column(sqlite3 *database, const char *table, const char *column);

/* Prepares SELECT, the record's columns and `after`, which starts with FROM. A column that the
 * table lacks reads as NULL. NULL on failure. */
sqlite3_stmt *log_prepare_select(sqlite3 *database, const char *table, const struct fields *fields,
				 const char *after);

/* An INSERT of the `leading` columns, given with their trailing commas, and then the record's. */
sqlite3_stmt *log_prepare_insert(sqlite3 *database, const char *table, const char *leading,
				 const struct fields *fields);

/* Binds the record to the parameters from `first`, or reads it from a row's columns. */
void log_bind(sqlite3_stmt *statement, int first, const struct fields *fields, const void *record);
void log_unbind(sqlite3_stmt *statement, const struct fields *fields, void *record);

#endif
