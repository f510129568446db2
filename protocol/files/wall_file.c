#include "protocol/files/wall_file.h"

#include "protocol/codec/text.h"
#include "protocol/files/input.h"
#include "protocol/files/table_text.h"
#include "protocol/files/wall_file_row.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { R, Z, AXES };

/* No vessel lies wholly this close to the axis. */
static const double OUTER_R_MIN_M = 0.02;

static const char *const AXIS_WORDS[AXES] = {" r rlim rwall rw radius ",
					     " z zlim zwall zw height "};

static const struct {
	const char *words;
	double per_metre;
} UNITS[] = {
	{" m metre metres meter meters ", 1},
	{" cm centimetres centimeters ", 100},
	{" mm millimetres millimeters ", 1000},
	{" inch inches ", 1 / 0.0254},
};

/* The file is read several times over. */
struct reader {
	char decimal_mark;
	struct wall_row row;
	struct table_lines lines;
};

struct layout {
	int cells;
	bool named; /* a header says where R and Z are */
	int column[AXES];
	double per_metre[AXES];
	long count_line; /* 0 when no line states the number of points */
	double stated_count;
};

static void restart(struct reader *reader)
{
	rewind(reader->lines.stream);
	reader->lines.number = 0;
	reader->lines.ended = false;
}

/* False at the end, and at a line that is not text, which `why` then names. */
static bool next_row(struct reader *reader, char *why)
{
	if (table_next_line(&reader->lines, why) != TABLE_LINE) {
		return false;
	}
	wall_row_split(reader->lines.text, reader->decimal_mark, &reader->row);
	return true;
}

/* Also finds any line that is not text. */
static bool read_decimal_mark(struct reader *reader, char *why)
{
	long votes = 0;
	reader->decimal_mark = '.';
	why[0] = '\0';
	while (next_row(reader, why)) {
		for (int i = 0; i < reader->row.count && !reader->row.is_comment; i++) {
			votes += table_mark_vote(reader->row.cells[i].text);
		}
	}
	reader->decimal_mark = table_mark(votes);
	return why[0] == '\0';
}

/* Whether a run of letters in the text is in the list, where each word has a space either side. */
static bool has_word(const char *text, const char *list)
{
	while (*text) {
		char word[WALL_CELL_SIZE + 2] = " ";
		int length = 1;
		for (; isalpha((unsigned char)*text); text++) {
			word[length++] = (char)tolower((unsigned char)*text);
		}
		word[length] = ' ';
		if (length > 1 && strstr(list, word)) {
			return true;
		}
		text += *text != '\0';
	}
	return false;
}

static double unit_of(const struct wall_cell *cell)
{
	for (size_t i = 0; i < sizeof UNITS / sizeof *UNITS; i++) {
		if (has_word(cell->text, UNITS[i].words)) {
			return UNITS[i].per_metre;
		}
	}
	return 0;
}

/* Takes the columns and units from a line above the points, if it gives them. */
static void read_header(const struct wall_row *row, struct layout *layout)
{
	/* A header may go on to columns that are empty, but a longer comment is prose. */
	if (row->count < layout->cells || (row->is_comment && row->count > layout->cells)) {
		return;
	}
	int column[AXES] = {-1, -1};
	for (int i = layout->cells - 1; i >= 0; i--) {
		for (int axis = 0; axis < AXES; axis++) {
			column[axis] =
				has_word(row->cells[i].text, AXIS_WORDS[axis]) ? i : column[axis];
		}
	}
	if (column[R] >= 0 && column[Z] >= 0 && column[R] != column[Z]) {
		memcpy(layout->column, column, sizeof column);
		layout->named = true;
	}
	double per_metre[AXES] = {unit_of(&row->cells[layout->column[R]]),
				  unit_of(&row->cells[layout->column[Z]])};
	if (per_metre[R] > 0 && per_metre[Z] > 0) {
		memcpy(layout->per_metre, per_metre, sizeof per_metre);
	}
}

/* A damaged first point must not pass for a title, so this errs towards points. */
static bool starts_points(const struct wall_row *row)
{
	int fractions = 0;
	for (int i = 0; i < row->count; i++) {
		fractions += row->cells[i].is_number && !row->cells[i].is_integer;
	}
	bool mostly_numbers =
		row->numbers >= 2 && (fractions >= 2 || row->count <= row->numbers + 1);
	/* Beside a whole number, "O.5", "n/a" and "about 5" are faults but "points" is a title. */
	const char *other = row->count == 2 ? row->cells[row->cells[0].is_number].text : "";
	bool is_word = isalpha((unsigned char)other[0]) && isalpha((unsigned char)other[1]) &&
		       !strpbrk(other, "0123456789");
	bool mistyped = row->count == 2 && row->numbers == 1 && !is_word;
	return !row->is_comment &&
	       (mostly_numbers || (fractions > 0 && row->count <= 2) || mistyped);
}

/* Leaves the reader just before the first point. */
static bool read_layout(struct reader *reader, struct layout *layout, char *why)
{
	const struct wall_row *row = &reader->row;
	restart(reader);
	do {
		if (!next_row(reader, why)) {
			return text_fail(
				why, "it holds no points: write R and Z in metres on each line");
		}
	} while (!starts_points(row));
	long first_line = reader->lines.number;
	*layout = (struct layout){
		.cells = row->count > 2 ? row->count : 2, .column = {0, 1}, .per_metre = {1, 1}};
	restart(reader);
	while (reader->lines.number < first_line - 1 && next_row(reader, why)) {
		if (!row->is_comment && row->count == 1 && row->cells[0].is_integer) {
			layout->count_line = reader->lines.number;
			layout->stated_count = row->cells[0].value;
		}
		read_header(row, layout);
	}
	return true;
}

static bool read_point(const struct wall_row *row, const struct layout *layout, long line,
		       double point[AXES], char *why)
{
	if (!layout->named && row->count > AXES) {
		return text_fail(why,
				 "line %ld has %d columns: keep only R and Z, or add a header that "
				 "names the columns",
				 line, row->count);
	}
	if (row->numbers > layout->cells) {
		return text_fail(why, "line %ld has more numbers than the first point", line);
	}
	for (int axis = 0; axis < AXES; axis++) {
		const struct wall_cell *cell = &row->cells[layout->column[axis]];
		if (layout->column[axis] >= row->count || cell->text[0] == '\0') {
			return text_fail(why, "line %ld: %c is missing", line, "RZ"[axis]);
		}
		if (!cell->is_number || !isfinite(cell->value)) {
			return text_fail(why,
					 "line %ld: %c is \"%s\", which is not a number (a comment "
					 "starts with #)",
					 line, "RZ"[axis], cell -> text);
		}
		point[axis] = cell->value / layout->per_metre[axis];
	}
	return point[R] >= 0 ||
	       text_fail(why, "line %ld: R is %g m, below 0 (are R and Z the right way round?)",
			 line, point[R]);
}

static bool check_outline(struct margin_outline outline, const struct layout *layout, char *why)
{
	int count = outline.count, last = count - 1;
	bool closed = count > 1 && outline.r_m[0] == outline.r_m[last] &&
		      outline.z_m[0] == outline.z_m[last];
	if (layout->count_line && layout->stated_count != count &&
	    layout->stated_count != count - closed) {
		return text_fail(why, "line %ld announces %.0f points, but %d follow",
				 layout->count_line, layout->stated_count, count);
	}
	if (count - closed < 3) {
		return text_fail(why, "a wall needs 3 points or more, and it holds %d",
				 count - closed);
	}
	double outer_m = 0;
	for (int k = 0; k < count; k++) {
		outer_m = fmax(outer_m, outline.r_m[k]);
	}
	return outer_m >= OUTER_R_MIN_M ||
	       text_fail(
		       why,
		       "its largest R is %g m: check the unit, and save it without thousands marks",
		       outer_m);
}

static bool read_points(struct reader *reader, const struct layout *layout, struct wall_file *file,
			char *why)
{
	double *r_m = file->storage, *z_m = r_m + MARGIN_OUTLINE_MAX;
	int count = 0;
	const struct wall_row *row = &reader->row;
	while (next_row(reader, why)) {
		double point[AXES] = {0};
		if (row->is_comment || row->count == 0) {
			continue;
		}
		if (!read_point(row, layout, reader->lines.number, point, why)) {
			return false;
		}
		if (count == MARGIN_OUTLINE_MAX) {
			return text_fail(why, "line %ld: a wall may have at most %d points",
					 reader->lines.number, MARGIN_OUTLINE_MAX);
		}
		r_m[count] = point[R];
		z_m[count++] = point[Z];
	}
	file->outline = (struct margin_outline){count, r_m, z_m};
	return check_outline(file->outline, layout, why);
}

bool wall_file_parse(const char *text, size_t size, struct wall_file *file,
		     char why[MARGIN_DETAIL_SIZE])
{
	*file = (struct wall_file){0};
	if (size > WALL_FILE_BYTES_MAX) {
		return text_fail(why, "it is larger than %d MiB", WALL_FILE_BYTES_MAX >> 20);
	}
	struct reader *reader = calloc(1, sizeof *reader);
	FILE *stream = fmemopen((void *)text, size, "r");
	file->storage = malloc(sizeof(double) * AXES * MARGIN_OUTLINE_MAX);
	bool parsed = false;
	if (reader && stream && file->storage) {
		struct layout layout = {0};
		reader->lines.stream = stream;
		parsed = read_decimal_mark(reader, why) && read_layout(reader, &layout, why) &&
			 read_points(reader, &layout, file, why);
	} else {
		text_fail(why, "out of memory");
	}
	if (stream) {
		fclose(stream);
	}
	free(reader);
	if (!parsed) {
		wall_file_free(file);
	}
	return parsed;
}

bool wall_file_read(const char *path, struct wall_file *file, char why[MARGIN_DETAIL_SIZE])
{
	*file = (struct wall_file){0};
	struct input input;
	bool parsed = input_open(&input, path, why) &&
		      input_read_rest(&input, WALL_FILE_BYTES_MAX, why) &&
		      wall_file_parse(input.bytes, input.size, file, why);
	input_close(&input);
	return parsed;
}

void wall_file_free(struct wall_file *file)
{
	free(file->storage);
	*file = (struct wall_file){0};
}
