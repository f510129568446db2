/* Rows of a spreadsheet as slices of measurements. */
#ifndef PROTOCOL_FILES_MEASUREMENT_TABLE_H
#define PROTOCOL_FILES_MEASUREMENT_TABLE_H

#include "protocol/files/measurement_file.h"

struct measurement_table;

/* Returns a table when this line is its header. NULL otherwise, with `why` empty unless the line is
 * a header with a mistake in it. */
struct measurement_table *measurement_table_start(const char *line, char why[MARGIN_DETAIL_SIZE]);
void measurement_table_free(struct measurement_table *table);

/* Takes the next line, without its ending. MEASUREMENT_END means that it completes no slice: it is
 * blank, gives the units, or ends inside quotation marks. */
enum measurement_status measurement_table_take(struct measurement_table *table, const char *line,
					       json_t **slice, char why[MARGIN_DETAIL_SIZE]);

/* True when the last line ended inside quotation marks. */
bool measurement_table_in_quotes(const struct measurement_table *table);

/* Drops the row whose quotation mark is open, and returns true, if this next line is a row of its
 * own or is NULL. */
bool measurement_table_abandon_row(struct measurement_table *table, const char *line);

#endif
