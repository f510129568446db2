#include "protocol/files/measurement_table.h"

#include "protocol/codec/text.h"
#include "protocol/files/measurement_columns.h"
#include "protocol/files/table_text.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS_MAX = 4200, HEADER_CELLS_MIN = 12 };

struct measurement_table {
	struct csv_parser parser;
	char delimiter;
	int column_count, named_count; /* the second ends with the last column that has a heading */
	struct column columns[COLUMNS_MAX];
	long mark_votes; /* for the decimal mark, until one is sure */
	bool has_slices;

	bool row_complete, row_began_full;
	int cell_count; /* may pass COLUMNS_MAX */
	char cells[COLUMNS_MAX][CELL_SIZE];
};

static void on_cell(void *text, size_t length, void *context)
{
	struct measurement_table *table = context;
	if (table->cell_count < COLUMNS_MAX) {
		char *cell = table->cells[table->cell_count];
		text_clean(cell, CELL_SIZE, text, length);
		table_make_plain(cell);
		size_t padding = strspn(cell, " "), size = strlen(cell + padding);
		while (size > 0 && cell[padding + size - 1] == ' ') {
			size--;
		}
		memmove(cell, cell + padding, size);
		cell[size] = '\0';
	}
	table->cell_count++;
}

static void on_row(int ending, void *context)
{
	(void)ending;
	((struct measurement_table *)context)->row_complete = true;
}

static void split(struct measurement_table *table, const char *line)
{
	if (table->row_complete) {
		table->cell_count = 0;
		table->row_complete = false;
	}
	csv_parse(&table->parser, line, strlen(line), on_cell, on_row, table);
	csv_parse(&table->parser, "\n", 1, on_cell, on_row, table);
}

/* False when the row is not a header, or has a mistake. */
static bool read_header(struct measurement_table *table, char *why)
{
	if (table->cell_count > COLUMNS_MAX) {
		return text_fail(why, "there are more than %d columns", COLUMNS_MAX);
	}
	bool is_header = false;
	table->column_count = table->cell_count;
	for (int k = 0; k < table->column_count; k++) {
		table->columns[k] = column_from_heading(table->cells[k]);
		table->named_count =
			table->columns[k].role != ROLE_NONE ? k + 1 : table->named_count;
		is_header |= table->columns[k].role == ROLE_SLICE;
	}
	for (int k = 0; is_header && k < table->column_count; k++) {
		const struct column *column = &table->columns[k];
		if (!column_check_unit(column, why)) {
			return false;
		}
		for (int before = 0; column->role != ROLE_NONE && before < k; before++) {
			if (strcmp(table->columns[before].key, column->key) == 0) {
				return text_fail(why, "columns %d and %d are both named %s",
						 before + 1, k + 1, column->key);
			}
		}
	}
	return is_header;
}

static int occurrences(const char *text, char mark)
{
	int count = 0;
	for (; *text; text++) {
		count += *text == mark;
	}
	return count;
}

struct measurement_table *measurement_table_start(const char *line, char why[MARGIN_DETAIL_SIZE])
{
	why[0] = '\0';
	char delimiter = ',';
	for (const char *other = ";\t|"; *other; other++) {
		delimiter = occurrences(line, *other) > occurrences(line, delimiter) ? *other
										     : delimiter;
	}
	/* A spreadsheet pads a title with empty cells, so count only what is between them. */
	if (occurrences(line, delimiter) < HEADER_CELLS_MIN ||
	    strlen(line) < 2 * (size_t)occurrences(line, delimiter)) {
		return NULL;
	}
	struct measurement_table *table = calloc(1, sizeof *table);
	if (!table || csv_init(&table->parser, CSV_REPALL_NL) != 0) {
		free(table);
		text_fail(why, "out of memory");
		return NULL;
	}
	table->delimiter = delimiter;
	csv_set_delim(&table->parser, (unsigned char)delimiter);
	split(table, line);
	if (!table->row_complete || !read_header(table, why)) {
		measurement_table_free(table);
		return NULL;
	}
	return table;
}

void measurement_table_free(struct measurement_table *table)
{
	if (table) {
		csv_free(&table->parser);
		free(table);
	}
}

bool measurement_table_in_quotes(const struct measurement_table *table)
{
	return !table->row_complete;
}

static bool has_every_cell(const struct measurement_table *table, const char *line)
{
	return occurrences(line, table->delimiter) + 1 >= table->named_count;
}

bool measurement_table_abandon_row(struct measurement_table *table, const char *line)
{
	/* A cell of several lines at the start of a row also leaves its last line full. */
	bool closes_quote = line && occurrences(line, '"') % 2 == 1 && !table->row_began_full;
	if (table->row_complete || (line && (closes_quote || !has_every_cell(table, line)))) {
		return false;
	}
	csv_fini(&table->parser, NULL, NULL, NULL);
	table->row_complete = true;
	return true;
}

/* How many of a row's cells under a heading are of each kind. */
struct census {
	int numbers, units, words;
	int ones; /* among the numbers: 1 is also the unit of a ratio */
};

static struct census count_cells(const struct measurement_table *table, int cells)
{
	struct census census = {0};
	for (int k = 0; k < cells; k++) {
		const char *cell = table->cells[k];
		double value;
		if (table->columns[k].role == ROLE_NONE || cell_is_blank(cell)) {
			continue;
		}
		if (table_number(cell, '.', &value) || table_number(cell, ',', &value)) {
			census.numbers++;
			census.ones += strcmp(cell, "1") == 0;
		} else if (cell_unit(cell)) {
			census.units++;
		} else {
			census.words++;
		}
	}
	return census;
}

static void read_units(struct measurement_table *table, int cells)
{
	for (int k = 0; k < cells; k++) {
		const char *cell = table->cells[k] + strspn(table->cells[k], "# ");
		column_set_unit(&table->columns[k], strcmp(cell, "1") == 0 ? "" : cell);
	}
}

static bool check_row(const struct measurement_table *table, char *why)
{
	int filled = table->cell_count;
	while (filled > 0 && filled <= COLUMNS_MAX && table->cells[filled - 1][0] == '\0') {
		filled--;
	}
	if (table->cell_count < table->named_count || filled > table->column_count) {
		return text_fail(why, "the row has %d cells and the header has %d",
				 table->cell_count, table->column_count);
	}
	for (int k = 0; k < table->named_count; k++) {
		if (!column_check_unit(&table->columns[k], why)) {
			return false;
		}
	}
	return true;
}

/* The first row that shows it settles the mark for the whole file. */
static char decimal_mark(struct measurement_table *table)
{
	if (labs(table->mark_votes) < TABLE_SURE) {
		table->mark_votes = 0;
		for (int k = 0; k < table->named_count; k++) {
			table->mark_votes += table_mark_vote(table->cells[k]);
		}
	}
	return table_mark(table->mark_votes);
}

static enum measurement_status read_slice(struct measurement_table *table, json_t **slice,
					  char *why)
{
	int count = table->named_count;
	if (!table->has_slices) {
		columns_find_bare_sigmas(table->columns, count);
	}
	table->has_slices = true;
	if (!check_row(table, why)) {
		return MEASUREMENT_REFUSED;
	}
	char mark = decimal_mark(table);
	if (!columns_check_bare_sigmas(table->columns, count, table->cells, mark, why)) {
		return MEASUREMENT_REFUSED;
	}
	*slice = columns_to_slice(table->columns, count, table->cells, mark);
	return MEASUREMENT_SLICE;
}

enum measurement_status measurement_table_take(struct measurement_table *table, const char *line,
					       json_t **slice, char why[MARGIN_DETAIL_SIZE])
{
	bool is_comment = table->row_complete && line[0] == '#' && line[1] == ' ';
	if (table->row_complete) {
		table->row_began_full = has_every_cell(table, line);
		/* Right under the header, a full comment may be the row of units. */
		bool may_be_units = table->row_began_full && !table->has_slices;
		if (is_comment && !may_be_units) {
			return MEASUREMENT_END;
		}
	}
	split(table, line);
	if (!table->row_complete) {
		return MEASUREMENT_END;
	}
	int cells = table->cell_count < table->named_count ? table->cell_count : table->named_count;
	struct census census = count_cells(table, cells);
	if (!table->has_slices && census.units > 0 && census.numbers == census.ones) {
		read_units(table, cells);
		return MEASUREMENT_END;
	}
	if (is_comment) {
		return MEASUREMENT_END;
	}
	if (census.numbers == 0) {
		/* Later rows of words are notes, or the header again. */
		bool fine =
			table->has_slices || census.words == 0 ||
			text_fail(why,
				  "the row under the header has neither numbers nor known units");
		return fine ? MEASUREMENT_END : MEASUREMENT_REFUSED;
	}
	return read_slice(table, slice, why);
}
