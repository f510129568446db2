#include "protocol/files/measurement_file.h"

#include "protocol/codec/text.h"
#include "protocol/files/json_text.h"
#include "protocol/files/measurement_table.h"
#include "protocol/files/table_text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TITLE_LINES_MAX = 200 };

struct measurement_file {
	struct measurement_table *table; /* NULL for JSON Lines */
	long slice_line;
	bool line_waiting;		   /* it has been read, but not taken */
	char bad_line[MARGIN_DETAIL_SIZE]; /* why one could not be read, until that is reported */
	long bad_line_number;
	struct table_lines lines;
};

/* Returns the next sound line. Stops with NULL at the end, and after noting a bad line. */
static const char *next_line(struct measurement_file *file)
{
	char why[MARGIN_DETAIL_SIZE];
	enum table_line step = file->line_waiting ? TABLE_LINE : table_next_line(&file->lines, why);
	file->line_waiting = false;
	if (step == TABLE_BAD_LINE && !file->bad_line[0]) {
		text_fail(file->bad_line, "%s", why);
		file->bad_line_number = file->lines.number;
	}
	return step == TABLE_LINE ? file->lines.text : NULL;
}

/* Reads up to the first slice of JSON Lines, or past the header of a table. */
static bool find_start(struct measurement_file *file, char *why)
{
	while (file->lines.number < TITLE_LINES_MAX && !file->lines.ended) {
		const char *line = next_line(file);
		if (!line) {
			continue;
		}
		const char *text = line + strspn(line, " \t");
		bool opens = text[0] == '{' || text[0] == '[';
		if (opens && (text[1] == '\0' || text[1] == '{')) {
			return text_fail(why,
					 "measurements in JSON are one whole object a line, with "
					 "no list around them; 'jq -c' writes that form");
		}
		if (text[0] == '{') {
			file->line_waiting = true;
			return true;
		}
		char mistake[MARGIN_DETAIL_SIZE];
		file->table = measurement_table_start(line, mistake);
		if (file->table || mistake[0]) {
			return file->table ||
			       text_fail(why, "line %ld: %s", file->lines.number, mistake);
		}
	}
	return text_fail(
		why, "%s",
		file->bad_line[0]
			? file->bad_line
			: "it holds no measurements: expected a JSON object on each line, "
			  "or a header with time, ip, b_field_tor_vacuum_r and the sensors' names");
}

/* Takes over the stream, which is NULL if it could not be opened. */
static struct measurement_file *start(FILE *stream, char *why)
{
	struct measurement_file *file = stream ? calloc(1, sizeof *file) : NULL;
	if (!file) {
		text_fail(why, "%s", strerror(errno));
		if (stream) {
			fclose(stream);
		}
		return NULL;
	}
	file->lines.stream = stream;
	if (!find_start(file, why)) {
		measurement_file_close(file);
		return NULL;
	}
	file->slice_line = file->line_waiting ? 0 : file->lines.number;
	return file;
}

struct measurement_file *measurement_file_open(const char *path, char why[MARGIN_DETAIL_SIZE])
{
	bool is_standard_input = strcmp(path, "-") == 0;
	return start(is_standard_input ? fdopen(dup(STDIN_FILENO), "r") : fopen(path, "re"), why);
}

struct measurement_file *measurement_file_parse(const char *text, size_t size,
						char why[MARGIN_DETAIL_SIZE])
{
	return start(fmemopen((void *)text, size, "r"), why);
}

void measurement_file_close(struct measurement_file *file)
{
	if (file) {
		measurement_table_free(file->table);
		fclose(file->lines.stream);
		free(file);
	}
}

static enum measurement_status take_json(const char *line, json_t **slice, char *why)
{
	const char *text = line + strspn(line, " \t");
	if (text[0] == '\0' || text[0] == '#') {
		return MEASUREMENT_END;
	}
	json_error_t error;
	*slice = json_text_parse(text, strlen(text), &error);
	if (json_is_object(*slice)) {
		return MEASUREMENT_SLICE;
	}
	text_fail(why, "not a JSON object: %s", *slice ? "it is a list" : error.text);
	json_decref(*slice);
	return MEASUREMENT_REFUSED;
}

enum measurement_status measurement_file_next(struct measurement_file *file, json_t **slice,
					      char why[MARGIN_DETAIL_SIZE])
{
	struct measurement_table *table = file->table;
	while (!file->bad_line[0]) {
		const char *line = next_line(file);
		if (table && measurement_table_abandon_row(table, line)) {
			file->line_waiting = line != NULL;
			text_fail(why, "line %ld: a quotation mark is never closed",
				  file->slice_line);
			return MEASUREMENT_REFUSED;
		}
		if (!line) {
			break;
		}
		if (!table || !measurement_table_in_quotes(table)) {
			file->slice_line = file->lines.number;
		}
		char mistake[MARGIN_DETAIL_SIZE];
		enum measurement_status status =
			table ? measurement_table_take(table, line, slice, mistake)
			      : take_json(line, slice, mistake);
		if (status == MEASUREMENT_REFUSED) {
			text_fail(why, "line %ld: %s", file->slice_line, mistake);
		}
		if (status != MEASUREMENT_END) {
			return status;
		}
	}
	if (!file->bad_line[0]) {
		return MEASUREMENT_END;
	}
	text_fail(why, "%s", file->bad_line);
	file->bad_line[0] = '\0';
	file->slice_line = file->bad_line_number;
	return MEASUREMENT_REFUSED;
}

long measurement_file_line(const struct measurement_file *file)
{
	return file->slice_line;
}
