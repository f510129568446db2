/* Syntax alone: signs, units and contradictions are for the solver to settle. */
#include "protocol/geqdsk.h"

#include "protocol/codec/text.h"
#include "protocol/files/geqdsk_layout.h"
#include "protocol/files/geqdsk_outlines.h"
#include "protocol/files/geqdsk_scan.h"
#include "protocol/files/geqdsk_title.h"
#include "protocol/files/input.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROFILES = 5, TITLE_LINES_MAX = 32, QUOTE_SIZE = 25 };

/* The start of the rest of the line, safe to print. */
static const char *quote(struct geqdsk_scan scan, char text[QUOTE_SIZE])
{
	struct geqdsk_scan line = geqdsk_scan_line(&scan);
	int length = 0;
	for (; length < QUOTE_SIZE - 1 && line.at < line.end; line.at++) {
		text[length++] = *line.at >= ' ' && *line.at <= '~' ? *line.at : '?';
	}
	text[length] = '\0';
	return text;
}

/* A whole number may be a value, but a line of just two is the outline counts, come too soon. */
static bool is_count_line(struct geqdsk_scan after_first, double first, int line_before)
{
	struct geqdsk_scan rest = geqdsk_scan_line(&after_first);
	double second;
	return rest.line != line_before && first > 2 &&
	       geqdsk_scan_number(&rest, &second) == GEQDSK_TOKEN_INTEGER &&
	       !geqdsk_scan_to_word(&rest);
}

static bool read_array(struct geqdsk_scan *scan, const char *name, int count, bool near_end,
		       double *values, char *why)
{
	for (int i = 0; i < count; i++) {
		int line = scan->line;
		enum geqdsk_token token = geqdsk_scan_number(scan, &values[i]);
		if (token == GEQDSK_TOKEN_REAL) {
			continue;
		}
		char text[QUOTE_SIZE];
		if (token == GEQDSK_TOKEN_END) {
			return text_fail(why,
					 "line %d: the file ends inside %s, after %d of its %d "
					 "values; it is truncated",
					 line, name, i, count);
		}
		if (token == GEQDSK_TOKEN_TEXT) {
			return text_fail(why,
					 "line %d: value %d of %d in %s is not a number: \"%s\"",
					 scan->line, i + 1, count, name, quote(*scan, text));
		}
		if (near_end && is_count_line(*scan, values[i], line)) {
			return text_fail(
				why,
				"line %d: the outline counts come after %d of the %d values "
				"of %s; lines are missing, or the title's grid size is wrong",
				scan->line, i, count, name);
		}
	}
	return true;
}

static void set_scalars(struct margin_snapshot *snapshot, const double *scalars)
{
	snapshot->r_min_m = scalars[GEQDSK_RLEFT];
	snapshot->r_max_m = scalars[GEQDSK_RLEFT] + scalars[GEQDSK_RDIM];
	snapshot->z_min_m = scalars[GEQDSK_ZMID] - scalars[GEQDSK_ZDIM] / 2;
	snapshot->z_max_m = scalars[GEQDSK_ZMID] + scalars[GEQDSK_ZDIM] / 2;
	snapshot->psi_axis = scalars[GEQDSK_SIMAG];
	snapshot->psi_boundary = scalars[GEQDSK_SIBRY];
	snapshot->psi_axis_repeated = scalars[GEQDSK_SIMAG_REPEATED];
	snapshot->psi_boundary_repeated = scalars[GEQDSK_SIBRY_REPEATED];
	snapshot->axis_r_m = scalars[GEQDSK_RMAXIS];
	snapshot->axis_z_m = scalars[GEQDSK_ZMAXIS];
	snapshot->ip_a = scalars[GEQDSK_CURRENT];
}

static bool read_arrays(struct geqdsk_scan *scan, double *storage, struct margin_snapshot *snapshot,
			char *why)
{
	double scalars[GEQDSK_SCALARS];
	if (!read_array(scan, "the header (rdim to sibry)", GEQDSK_SCALARS, false, scalars, why)) {
		return false;
	}
	set_scalars(snapshot, scalars);
	int count = snapshot->profile_count;
	const struct {
		const char *name;
		const double **values;
		int count;
	} arrays[] = {
		{"F (fpol)", &snapshot->f_tm, count},
		{"the pressure (pres)", &snapshot->pressure_pa, count},
		{"FF' (ffprim)", &snapshot->ff_prime, count},
		{"p' (pprime)", &snapshot->p_prime, count},
		{"the flux map (psirz)", &snapshot->psi, count * snapshot->z_count},
		{"q (qpsi)", &snapshot->q, count},
	};
	for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
		/* A wrong grid size shows in these two, which then run into the outlines. */
		bool near_end =
			arrays[i].values == &snapshot->psi || arrays[i].values == &snapshot->q;
		if (!read_array(scan, arrays[i].name, arrays[i].count, near_end, storage, why)) {
			return false;
		}
		*arrays[i].values = storage;
		storage += arrays[i].count;
	}
	return true;
}

/* EFIT's later records also begin with a grid's sizes, but only a header has an axis in its box. */
static bool starts_with_header(struct geqdsk_scan scan)
{
	double scalars[GEQDSK_SCALARS];
	for (int i = 0; i < GEQDSK_SCALARS; i++) {
		if (geqdsk_scan_number(&scan, &scalars[i]) != GEQDSK_TOKEN_REAL) {
			return false;
		}
	}
	struct margin_snapshot stated = {0};
	set_scalars(&stated, scalars);
	double repeated_r_m = scalars[GEQDSK_RMAXIS_REPEATED];
	return (repeated_r_m == stated.axis_r_m || repeated_r_m == 0) &&
	       stated.r_min_m < stated.axis_r_m && stated.axis_r_m < stated.r_max_m &&
	       stated.z_min_m < stated.axis_z_m && stated.axis_z_m < stated.z_max_m;
}

/* A title ends in a word or in a whole number; a line of data, in a real or in a comma. */
static bool may_end_title(const char *start, const char *end)
{
	while (end > start && (unsigned char)end[-1] <= ' ') {
		end--;
	}
	if (end == start || !isdigit((unsigned char)end[-1])) {
		return end > start && end[-1] != ',';
	}
	while (end > start && isdigit((unsigned char)end[-1])) {
		end--;
	}
	return end == start || !strchr(".+-", end[-1]);
}

/* `cat g* |` joins files, and the first one's verdict must not pass for that of them all. EFIT's
 * later records may be as long as the arrays, so most lines get only a glance. */
static bool check_no_other_follows(struct geqdsk_scan scan, char *why)
{
	for (const char *end; (end = memchr(scan.at, '\n', scan.end - scan.at)); scan.line++) {
		const char *start = scan.at;
		scan.at = end + 1;
		if (may_end_title(start, end) &&
		    geqdsk_title_read(start, end - start).grid_count > 0 &&
		    starts_with_header(scan)) {
			return text_fail(why,
					 "line %d: another equilibrium begins here; give each its "
					 "own file, and name the files or their folder",
					 scan.line);
		}
	}
	return true;
}

/* With `exact`, the arrays must end just where the outline counts or the file's end say. */
static bool read_body(struct geqdsk_scan scan, struct geqdsk_grid grid, bool exact,
		      struct geqdsk *file, char *why)
{
	size_t values = (size_t)grid.r_count * (grid.z_count + PROFILES);
	double *storage = malloc((values + GEQDSK_OUTLINE_STORAGE) * sizeof *storage);
	if (!storage) {
		return text_fail(why, "out of memory");
	}
	struct margin_snapshot snapshot = {
		.r_count = grid.r_count, .z_count = grid.z_count, .profile_count = grid.r_count};
	if (read_arrays(&scan, storage, &snapshot, why) &&
	    (!exact || geqdsk_outlines_counted(scan) || !geqdsk_scan_to_word(&scan)) &&
	    geqdsk_outlines_read(scan, storage + values, &snapshot, why) &&
	    check_no_other_follows(scan, why)) {
		file->snapshot = snapshot;
		file->storage = storage;
		return true;
	}
	free(storage);
	return false;
}

static bool holds_only_reals(struct geqdsk_scan line)
{
	double value;
	enum geqdsk_token token = geqdsk_scan_number(&line, &value);
	if (token != GEQDSK_TOKEN_REAL) {
		return false;
	}
	while (token >= GEQDSK_TOKEN_INTEGER) {
		token = geqdsk_scan_number(&line, &value);
	}
	return token == GEQDSK_TOKEN_END;
}

/* The title is the line before the first of reals, so that remarks may stand above it. Where no
 * such line comes, it is the first. Leaves the scan after the title. */
static struct geqdsk_scan find_title(struct geqdsk_scan *scan)
{
	const char *start = scan->at;
	geqdsk_scan_to_word(scan);
	struct geqdsk_scan first = geqdsk_scan_line(scan), ahead = *scan;
	first.at = first.line == 1 ? start : first.at;
	struct geqdsk_scan title = first;
	for (int i = 0; i < TITLE_LINES_MAX; i++) {
		struct geqdsk_scan after_title = ahead;
		geqdsk_scan_to_word(&ahead);
		struct geqdsk_scan line = geqdsk_scan_line(&ahead);
		if (holds_only_reals(line)) {
			if (geqdsk_title_read(title.at, title.end - title.at).grid_count == 0) {
				break;
			}
			*scan = after_title;
			return title;
		}
		title = line;
	}
	return first;
}

static bool refuse_title(struct geqdsk_scan line, struct geqdsk_grid grid, char *why)
{
	char text[QUOTE_SIZE];
	if (grid.r_count > 0) {
		return text_fail(
			why, "line %d: the grid size (nw, nh) is %d x %d; each must be %d to %d",
			line.line, grid.r_count, grid.z_count, MARGIN_GRID_MIN, MARGIN_GRID_MAX);
	}
	return text_fail(
		why,
		"line %d: not a G-EQDSK file: its title should end in the grid size (nw, nh), "
		"but it begins \"%s\"",
		line.line, quote(line, text));
}

bool geqdsk_starts(const char *text, size_t size)
{
	struct geqdsk_scan scan = {text, text + size, 1};
	struct geqdsk_scan title = find_title(&scan);
	geqdsk_scan_to_word(&scan);
	return geqdsk_title_read(title.at, title.end - title.at).grid_count > 0 &&
	       holds_only_reals(geqdsk_scan_line(&scan));
}

bool geqdsk_parse(const char *text, size_t size, struct geqdsk *file, char why[MARGIN_DETAIL_SIZE])
{
	*file = (struct geqdsk){.time_s = NAN};
	if (size > GEQDSK_BYTES_MAX) {
		return text_fail(why, "the file is larger than the limit of %d MiB",
				 GEQDSK_BYTES_MAX >> 20);
	}
	if (size == 0) {
		return text_fail(why,
				 "line 1: the file is empty, with no title or grid size (nw, nh)");
	}
	if (size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0)) {
		return text_fail(why,
				 "line 1: the title is in UTF-16; save the file as ASCII or UTF-8");
	}
	struct geqdsk_scan scan = {text, text + size, 1};
	size_t mark_size = strlen(TEXT_BYTE_ORDER_MARK);
	if (size >= mark_size && memcmp(text, TEXT_BYTE_ORDER_MARK, mark_size) == 0) {
		scan.at += mark_size;
	}
	struct geqdsk_scan line = find_title(&scan);
	struct geqdsk_title title = geqdsk_title_read(line.at, line.end - line.at);
	file->shot = title.shot;
	file->time_s = title.time_s;

	/* A title may hold several pairs of numbers: the grid is the one that the arrays fit. */
	for (int i = 0; i < title.grid_count; i++) {
		if (read_body(scan, title.grids[i], true, file, why)) {
			return true;
		}
	}
	if (title.grid_count == 0 || title.out_of_range.r_count > 0) {
		return refuse_title(line, title.out_of_range, why);
	}
	return read_body(scan, title.grids[0], false, file, why);
}

bool geqdsk_read(const char *path, struct geqdsk *file, char why[MARGIN_DETAIL_SIZE])
{
	*file = (struct geqdsk){.time_s = NAN};
	struct input input;
	bool parsed = input_open(&input, path, why) &&
		      input_read_rest(&input, GEQDSK_BYTES_MAX, why) &&
		      geqdsk_parse(input.bytes, input.size, file, why);
	input_close(&input);
	return parsed;
}

void geqdsk_free(struct geqdsk *file)
{
	free(file->storage);
	*file = (struct geqdsk){.time_s = NAN};
}
