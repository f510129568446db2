#include "protocol/files/measurement_file.h"

#include "protocol/codec/text.h"
#include "protocol/files/measurement_table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES_MAX = 1 << 20, TITLE_LINES_MAX = 200 };

struct measurement_file {
	FILE *stream;
	struct measurement_table *table; /* NULL for JSON Lines */
	long line_number, slice_line;
	bool line_waiting, ended;
	char failure[MARGIN_DETAIL_SIZE]; /* why the file cannot be read to its end */
	char line[LINE_BYTES_MAX + 1];
	char strict[2 * LINE_BYTES_MAX];
};

/* Lines end with LF, CR LF or CR. False at the end of the file, or on a failure. */
static bool read_line(struct measurement_file *file)
{
	if (file->line_waiting || file->ended) {
		file->line_waiting = false;
		return !file->ended;
	}
	file->line_number++;
	size_t length = 0;
	int c;
	while ((c = getc_unlocked(file->stream)) > 0 && c != '\n' && c != '\r' &&
	       length < LINE_BYTES_MAX) {
		file->line[length++] = (char)c;
	}
	file->line[length] = '\0';
	if (c == '\r' && (c = getc_unlocked(file->stream)) != '\n') {
		ungetc(c, file->stream);
	} else if (ferror(file->stream)) {
		text_fail(file->failure, "%s", strerror(errno));
	} else if (c == '\0') {
		text_fail(file->failure,
			  "this is not UTF-8 text; save it as CSV or JSON Lines in UTF-8");
	} else if (length == LINE_BYTES_MAX) {
		text_fail(file->failure, "line %ld is longer than %d MB", file->line_number,
			  LINE_BYTES_MAX >> 20);
	}
	file->ended = file->failure[0] || (c == EOF && length == 0);
	return !file->ended;
}

/* The line without what comes before its content. */
static const char *content(const struct measurement_file *file, const char *blanks)
{
	const char *start = file->line;
	if (strncmp(start, TEXT_BYTE_ORDER_MARK, strlen(TEXT_BYTE_ORDER_MARK)) == 0) {
		start += strlen(TEXT_BYTE_ORDER_MARK);
	}
	return start + strspn(start, blanks);
}

/* Reads up to the first slice of JSON Lines, or past the header of a table. */
static bool find_start(struct measurement_file *file, char *why)
{
	while (file->line_number < TITLE_LINES_MAX && read_line(file)) {
		const char *text = content(file, " \t");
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
		file->table = measurement_table_start(content(file, ""), mistake);
		if (file->table || mistake[0]) {
			return file->table ||
			       text_fail(why, "line %ld: %s", file->line_number, mistake);
		}
	}
	return text_fail(
		why, "%s",
		file->failure[0]
			? file->failure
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
	file->stream = stream;
	if (!find_start(file, why)) {
		measurement_file_close(file);
		return NULL;
	}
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
		fclose(file->stream);
		free(file);
	}
}

/* Python writes a failed reading as NaN or Infinity, which JSON lacks: they become null. */
static void make_strict(const char *from, char *to)
{
	for (bool quoted = false; *from;) {
		const char *word = from + (*from == '-');
		size_t size = quoted || (*word != 'N' && *word != 'I') ? 0
			      : strncmp(word, "NaN", 3) == 0	       ? 3
			      : strncmp(word, "Infinity", 8) == 0      ? 8
								       : 0;
		if (size > 0) {
			to = stpcpy(to, "null");
			from = word + size;
			continue;
		}
		quoted ^= *from == '"';
		if (*from == '\\' && from[1]) {
			*to++ = *from++;
		}
		*to++ = *from++;
	}
	*to = '\0';
}

static enum measurement_status take_json(struct measurement_file *file, json_t **slice, char *why)
{
	const char *text = content(file, " \t");
	if (text[0] == '\0' || text[0] == '#') {
		return MEASUREMENT_END;
	}
	make_strict(text, file->strict);
	json_error_t error;
	*slice = json_loads(file->strict, JSON_REJECT_DUPLICATES, &error);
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
	bool continued = false;
	while (read_line(file)) {
		file->slice_line = continued ? file->slice_line : file->line_number;
		char mistake[MARGIN_DETAIL_SIZE];
		enum measurement_status status =
			file->table
				? measurement_table_take(file->table, file->line, slice, mistake)
				: take_json(file, slice, mistake);
		if (status == MEASUREMENT_REFUSED) {
			text_fail(why, "line %ld: %s", file->slice_line, mistake);
		}
		if (status != MEASUREMENT_END) {
			return status;
		}
		continued = file->table && measurement_table_in_quotes(file->table);
	}
	if (file->failure[0]) {
		text_fail(why, "%s", file->failure);
		file->failure[0] = '\0';
	} else if (continued) {
		text_fail(why, "line %ld: a quotation mark is never closed", file->slice_line);
	} else {
		return MEASUREMENT_END;
	}
	return MEASUREMENT_REFUSED;
}

long measurement_file_line(const struct measurement_file *file)
{
	return file->slice_line;
}
