#include "protocol/files/wall_file_row.h"

#include "protocol/files/geqdsk_scan.h"

#include <ctype.h>
#include <string.h>

enum { LINE_SIZE = 1024 };

/* What word processors and web pages put in place of plain characters. */
static const struct {
	const char *typeset;
	char plain;
} LOOKALIKES[] = {
	{"\xef\xbb\xbf", ' '}, {"\xc2\xa0", ' '},     {"\xe2\x80\xaf", ' '},
	{"\xe2\x88\x92", '-'}, {"\xe2\x80\x93", '-'}, {"\t", ' '},
};

/* False when the line does not fit. */
static bool copy_plain(const char *at, const char *end, char line[LINE_SIZE])
{
	int length = 0;
	for (; at < end && length < LINE_SIZE - 1; at++) {
		line[length++] = *at;
		for (size_t i = 0;
		     !isgraph((unsigned char)*at) && i < sizeof LOOKALIKES / sizeof *LOOKALIKES;
		     i++) {
			long size = (long)strlen(LOOKALIKES[i].typeset);
			if (end - at >= size && memcmp(at, LOOKALIKES[i].typeset, size) == 0) {
				line[length - 1] = LOOKALIKES[i].plain;
				at += size - 1;
				break;
			}
		}
	}
	line[length] = '\0';
	return at == end;
}

/* Commas separate cells, except in "1,5;2,5" and "1,5 2,5", where they are decimal. */
static char separator_of(const char *line)
{
	const char *mark = strpbrk(line, ";|");
	if (mark && mark[strspn(mark, ";| ")] != '\0') {
		return *mark;
	}
	if (!strchr(line, ',')) {
		return ' ';
	}
	for (const char *at = line; *at; at++) {
		const char *next = at + 1 + strspn(at + 1, " ");
		if (isdigit((unsigned char)*at) && next > at + 1 && *next &&
		    strchr("+-0123456789", *next)) {
			return ' ';
		}
	}
	return ',';
}

/* Fortran's fixed widths run two numbers together at a minus sign. */
static void add_cell(struct wall_row *row, const char *text)
{
	char dotted[WALL_CELL_SIZE] = "";
	size_t length = strlen(text);
	for (size_t i = 0; i < length; i++) {
		dotted[i] = text[i] == ',' ? '.' : text[i];
	}
	struct geqdsk_scan scan = {dotted, dotted + length, 1};
	struct wall_cell *cell = &row->cells[row->count++];
	*cell = (struct wall_cell){0};
	enum geqdsk_token token = geqdsk_scan_number(&scan, &cell->value);
	bool joined = token == GEQDSK_TOKEN_REAL && *scan.at == '-' && strchr(scan.at, '.') &&
		      row->count < WALL_ROW_CELLS;
	cell->is_number = (token == GEQDSK_TOKEN_REAL || token == GEQDSK_TOKEN_INTEGER) &&
			  (joined || scan.at == scan.end);
	cell->is_integer = cell->is_number && token == GEQDSK_TOKEN_INTEGER;
	row->numbers += cell->is_number;
	memcpy(cell->text, text, joined ? (size_t)(scan.at - dotted) : length);
	if (joined) {
		add_cell(row, scan.at);
	}
}

/* Returns where the cell ends. A unit in brackets stays with the name before it. */
static const char *take_cell(const char *at, char separator, char text[WALL_CELL_SIZE])
{
	int length = 0;
	bool quoted = false;
	for (at += strspn(at, " "); *at; at++) {
		if (*at == separator && !quoted &&
		    !(separator == ' ' && (at[1] == '(' || at[1] == '['))) {
			break;
		}
		if (*at == '"') {
			quoted = !quoted;
		} else if (length < WALL_CELL_SIZE - 1) {
			text[length++] = *at;
		} else {
			text[length - 1] = '~';
		}
	}
	while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == ';')) {
		length--;
	}
	text[length] = '\0';
	return at;
}

/* A spreadsheet's failed formula, such as #REF! or #N/A, is a bad number and not a comment. */
static bool starts_comment(const char *at)
{
	if (*at == '#') {
		size_t capitals = strspn(at + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
		char after = at[1 + capitals];
		return strncmp(at, "#N/A", 4) != 0 &&
		       !(capitals > 0 && (after == '!' || after == '?'));
	}
	return *at == '%' || *at == '!' || *at == '`' || (at[0] == '/' && at[1] == '/');
}

void wall_row_split(const char *start, const char *end, struct wall_row *row)
{
	char line[LINE_SIZE];
	bool whole = copy_plain(start, end, line);
	char *text = line + strspn(line, " ");
	row->is_comment = starts_comment(text);
	text += row->is_comment ? strspn(text, "#%!`/") : 0;
	for (char *at = text; *at; at++) {
		if (starts_comment(at)) {
			*at = '\0';
			whole = true;
			break;
		}
		at += *at == '#' ? strcspn(at + 1, " ,;") : 0;
	}
	row->count = row->numbers = 0;
	if (!whole) {
		add_cell(row, "a very long line");
		return;
	}
	char separator = separator_of(text);
	for (const char *at = text; *at && row->count < WALL_ROW_CELLS; at += *at != '\0') {
		char cell[WALL_CELL_SIZE] = "";
		at = take_cell(at, separator, cell);
		add_cell(row, cell);
	}
	while (row->count > 0 && row->cells[row->count - 1].text[0] == '\0') {
		row->count--;
	}
}
