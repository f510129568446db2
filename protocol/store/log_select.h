/* Turns a query into SQL that reads its rows in order from an index, however large the log. */
#ifndef PROTOCOL_STORE_LOG_SELECT_H
#define PROTOCOL_STORE_LOG_SELECT_H

#include "protocol/store/log.h"

#include <sqlite3.h>

/* A statement that gives the rows oldest first. `columns` are of the verdicts, as `v`, and start
 * with v.row_id; NULL gives row_id alone. On failure returns NULL and says why. */
sqlite3_stmt *log_select(sqlite3 *database, const struct log_query *query, const char *columns,
			 char why[MARGIN_DETAIL_SIZE]);

#endif
