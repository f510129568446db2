#include "protocol/files/measurement_table.h"

#include "protocol/codec/text.h"
#include "protocol/files/measurement_cell.h"
#include "protocol/messages/measurements.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS_MAX = 4200, HEADER_CELLS_MIN = 12 };

/* Headings that are keys of the slice itself, each between spaces. */
static const char SLICE_KEYS[] =
	" time pulse ip ip_sigma b_field_tor_vacuum_r b_field_tor_vacuum_r_sigma q_axis "
	"q_axis_sigma"
	" diamagnetic_flux diamagnetic_flux_sigma fit_diamagnetic_flux allow_negative_pressure"
	" flux_loop_reference_sigma line_density_m3 ";

static const char *const SYNONYMS[][2] = {{"shot", "pulse"}, {"time_s", "time"}, {"ip_a", "ip"}};

enum role { ROLE_NONE, ROLE_SLICE, ROLE_CHANNEL, ROLE_PRESSURE, ROLE_MSE };

struct column {
	char key[CELL_SIZE];
	enum role role;
	double factor;
	double psi_n;	 /* of a pressure point */
	double r_m, z_m; /* of an MSE channel */
};

struct measurement_table {
	struct csv_parser parser;
	int column_count;
	struct column columns[COLUMNS_MAX];
	bool row_complete, has_slices;
	int cell_count; /* may pass COLUMNS_MAX */
	char cells[COLUMNS_MAX][CELL_SIZE];
};

static void on_cell(void *text, size_t length, void *context)
{
	struct measurement_table *table = context;
	if (table->cell_count < COLUMNS_MAX) {
		const char *start = length ? text : "";
		for (; length > 0 && *start == ' '; length--) {
			start++;
		}
		while (length > 0 && start[length - 1] == ' ') {
			length--;
		}
		text_clean(table->cells[table->cell_count], CELL_SIZE, start, length);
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

static struct column read_heading(const char *cell)
{
	struct column column = {.role = ROLE_CHANNEL};
	snprintf(column.key, sizeof column.key, "%s", cell + strspn(cell, "# "));
	column.factor = cell_heading(column.key);
	for (size_t k = 0; k < sizeof SYNONYMS / sizeof *SYNONYMS; k++) {
		if (strcmp(column.key, SYNONYMS[k][0]) == 0) {
			snprintf(column.key, sizeof column.key, "%s", SYNONYMS[k][1]);
		}
	}
	char spaced[CELL_SIZE + 2], *end = NULL;
	snprintf(spaced, sizeof spaced, " %s ", column.key);
	for (size_t k = 1; k <= strlen(column.key); k++) {
		spaced[k] = spaced[k] == ' ' || spaced[k] == '-' ? '_' : spaced[k];
	}
	if (column.key[0] == '\0') {
		column.role = ROLE_NONE;
	} else if (strstr(SLICE_KEYS, spaced)) {
		column.role = ROLE_SLICE;
		memcpy(column.key, spaced + 1, strlen(column.key));
	} else if (strncmp(column.key, "pressure@", strlen("pressure@")) == 0) {
		column.psi_n = strtod(strchr(column.key, '@') + 1, &end);
		column.role = *end == '\0' ? ROLE_PRESSURE : ROLE_CHANNEL;
	} else if (strncmp(column.key, "mse@", strlen("mse@")) == 0) {
		column.r_m = strtod(strchr(column.key, '@') + 1, &end);
		column.z_m = *end == ':' ? strtod(end + 1, &end) : 0;
		column.role = *end == '\0' ? ROLE_MSE : ROLE_CHANNEL;
	}
	return column;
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
		table->columns[k] = read_heading(table->cells[k]);
		is_header |= table->columns[k].role == ROLE_SLICE;
	}
	for (int k = 0; is_header && k < table->column_count; k++) {
		const struct column *column = &table->columns[k];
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

/* The pressure points or the MSE channels of a row. */
static json_t *points_of(const struct measurement_table *table, enum role role, const json_t *named)
{
	json_t *points = json_array();
	for (int k = 0; k < table->column_count; k++) {
		const struct column *column = &table->columns[k];
		if (column->role != role) {
			continue;
		}
		char sigma_key[CELL_SIZE + sizeof "_sigma"];
		snprintf(sigma_key, sizeof sigma_key, "%s_sigma", column->key);
		json_t *value = json_object_get(named, column->key);
		json_t *sigma = json_object_get(named, sigma_key);
		json_t *point =
			role == ROLE_MSE
				? json_pack("{sf sf sO sO*}", "r", column->r_m, "z", column->z_m,
					    "pitch", value, "pitch_sigma", sigma)
				: json_pack("{sf sO sO*}", "psi_n", column->psi_n, "pressure",
					    value, "pressure_sigma", sigma);
		json_array_append_new(points, point);
	}
	return points;
}

/* NULL when no cell holds a number. */
static json_t *row_to_slice(const struct measurement_table *table, int cells)
{
	int comma_votes = 0, numbers = 0;
	for (int k = 0; k < cells; k++) {
		comma_votes += cell_comma_vote(table->cells[k]);
	}
	json_t *slice = json_object(), *named = json_object();
	for (int k = 0; k < cells; k++) {
		const struct column *column = &table->columns[k];
		if (column->role != ROLE_NONE) {
			json_t *value = cell_value(table->cells[k], comma_votes > 0 ? ',' : '.',
						   column->factor);
			numbers += json_is_number(value);
			json_object_set_new(column->role == ROLE_SLICE ? slice : named, column->key,
					    value);
		}
	}
	json_object_set_new(slice, "pressure_points", points_of(table, ROLE_PRESSURE, named));
	json_object_set_new(slice, "mse", points_of(table, ROLE_MSE, named));
	json_object_set_new(slice, MEASUREMENTS_NAMED_KEY, named);
	if (numbers == 0) {
		json_decref(slice);
		return NULL;
	}
	return slice;
}

/* A row of words right under the header gives the units. */
static bool read_units(struct measurement_table *table, int cells, char *why)
{
	for (int k = 0; k < cells; k++) {
		double factor = cell_unit(table->cells[k]);
		if (factor > 0) {
			table->columns[k].factor = factor;
		} else if (table->cells[k][0]) {
			return text_fail(why,
					 "under %s, \"%s\" is neither a number nor a known unit",
					 table->columns[k].key, table->cells[k]);
		}
	}
	return true;
}

enum measurement_status measurement_table_take(struct measurement_table *table, const char *line,
					       json_t **slice, char why[MARGIN_DETAIL_SIZE])
{
	if (table->row_complete && line[0] == '#' && line[1] == ' ') {
		return MEASUREMENT_END;
	}
	split(table, line);
	if (!table->row_complete) {
		return MEASUREMENT_END;
	}
	int cells = table->cell_count, filled = cells;
	while (filled > 0 && filled <= COLUMNS_MAX && table->cells[filled - 1][0] == '\0') {
		filled--;
	}
	int named = table->column_count;
	while (table->columns[named - 1].role == ROLE_NONE) {
		named--;
	}
	cells = cells < named ? cells : named;
	*slice = row_to_slice(table, cells);
	if (!*slice) {
		/* Later rows of words are notes, or the header again. */
		bool fine = table->has_slices || read_units(table, cells, why);
		return fine ? MEASUREMENT_END : MEASUREMENT_REFUSED;
	}
	table->has_slices = true;
	if (cells < named || filled > table->column_count) {
		json_decref(*slice);
		text_fail(why, "the row has %d cells and the header has %d", table->cell_count,
			  table->column_count);
		return MEASUREMENT_REFUSED;
	}
	return MEASUREMENT_SLICE;
}
