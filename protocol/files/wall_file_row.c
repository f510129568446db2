#include "protocol/files/wall_file_row.h"

#include "protocol/files/table_text.h"

#include <ctype.h>
#include <string.h>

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
static bool starts_next_number(const char *text, int length, const char *at)
{
	return *at == '-' && length > 0 && isdigit((unsigned char)text[length - 1]) &&
	       memchr(text, '.', length) && isdigit((unsigned char)at[1]) && at[2] == '.';
}

/* Returns where the next cell begins. A unit in brackets stays with the name before it. */
static const char *take_cell(const char *at, char separator, char text[WALL_CELL_SIZE])
{
	int length = 0;
	bool quoted = false;
	for (at += strspn(at, " "); *at; at++) {
		if (*at == separator && !quoted &&
		    !(separator == ' ' && (at[1] == '(' || at[1] == '['))) {
			at++;
			break;
		}
		if (starts_next_number(text, length, at)) {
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

static void cut_off_comment(char *text)
{
	for (char *at = text; *at; at++) {
		if (starts_comment(at)) {
			*at = '\0';
			return;
		}
		at += *at == '#' ? strcspn(at + 1, " ,;") : 0;
	}
}

void wall_row_split(char *line, char decimal_mark, struct wall_row *row)
{
	table_make_plain(line);
	char *text = line + strspn(line, " ");
	row->is_comment = starts_comment(text);
	text += row->is_comment ? strspn(text, "#%!/") : 0;
	cut_off_comment(text);
	row->count = row->numbers = 0;
	char separator = separator_of(text);
	for (const char *at = text; *at && row->count < WALL_ROW_CELLS;) {
		struct wall_cell *cell = &row->cells[row->count++];
		at = take_cell(at, separator, cell->text);
		cell->is_number = table_number(cell->text, decimal_mark, &cell->value);
		cell->is_integer = cell->is_number && !strpbrk(cell->text, ".,eEdDnN");
		row->numbers += cell->is_number;
	}
	while (row->count > 0 && row->cells[row->count - 1].text[0] == '\0') {
		row->count--;
	}
}
