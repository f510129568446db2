/* Lines and numbers as people and spreadsheets save them, for every reader of a text table. */
#ifndef PROTOCOL_FILES_TABLE_TEXT_H
#define PROTOCOL_FILES_TABLE_TEXT_H

#include "solver/verdict.h"

#include <stdio.h>

enum { TABLE_LINE_BYTES_MAX = 1 << 20 };

/* All zero but the stream is the start of a file. */
struct table_lines {
	FILE *stream;
	long number; /* of the last line, from 1 */
	bool ended;
	char text[TABLE_LINE_BYTES_MAX + 1]; /* without its ending, or a byte-order mark */
};

enum table_line {
	TABLE_END,
	TABLE_BAD_LINE, /* `why` names it; later lines can still be read */
	TABLE_LINE,
};

/* A line ends with LF, CR LF or CR. */
enum table_line table_next_line(struct table_lines *lines, char why[MARGIN_DETAIL_SIZE]);

/* Turns tabs and no-break spaces into spaces, and typeset minus signs into hyphens. */
void table_make_plain(char *text);

/* The evidence for a file's decimal mark: above 0 for a comma. Sum it over the cells. A number that
 * can be read only one way counts TABLE_SURE, and one like 1,234 counts 1. */
enum { TABLE_SURE = 10000 };
int table_mark_vote(const char *cell);

static inline char table_mark(long votes)
{
	return votes > 0 ? ',' : '.';
}

/* Whether the whole cell is a number, perhaps NaN. It may have Fortran's exponents, and its
 * thousands may be parted by the other mark, a space or an apostrophe. */
bool table_number(const char *cell, char decimal_mark, double *value);

#endif
