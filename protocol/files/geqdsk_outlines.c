#include "protocol/files/geqdsk_outlines.h"

#include <math.h>
#include <stdio.h>

enum { COUNT_COLUMNS = 100000 /* the counts are 2i5 */, CLOSED_POINTS_MIN = 4, BREAKS_MAX = 2 };

/* Points, as the count line states them; -1 where it does not. */
struct counts {
	int boundary, limiter;
};

/* The run of lines that hold only numbers. Fortran ends a record with a short line: a break. */
struct run {
	double *values;
	int count;
	int break_count, breaks[BREAKS_MAX]; /* values before each */
	bool ends_file, ends_mid_line, has_whole_numbers;
	int last_line;
};

static int count_from(double value)
{
	return value >= 0 && value <= GEQDSK_OUTLINE_VALUES_MAX ? (int)value : -1;
}

/* How many numbers the next line holds; 0, with the scan unmoved, unless all are whole. */
static int read_counts(struct geqdsk_scan *scan, struct counts *counts)
{
	struct geqdsk_scan ahead = *scan;
	geqdsk_scan_to_word(&ahead);
	struct geqdsk_scan line = geqdsk_scan_line(&ahead);
	double stated[2] = {-1, -1}, value;
	int found = 0;
	enum geqdsk_token token;
	for (; (token = geqdsk_scan_number(&line, &value)) == GEQDSK_TOKEN_INTEGER; found++) {
		if (found < 2) {
			stated[found] = value;
		}
	}
	if (token == GEQDSK_TOKEN_REAL || found == 0) {
		return 0;
	}
	if (found == 1 && stated[0] >= COUNT_COLUMNS) {
		stated[1] = fmod(stated[0], COUNT_COLUMNS);
		stated[0] = (stated[0] - stated[1]) / COUNT_COLUMNS;
	}
	*counts = (struct counts){count_from(stated[0]), count_from(stated[1])};
	*scan = ahead;
	return found;
}

bool geqdsk_outlines_counted(struct geqdsk_scan scan)
{
	struct counts counts;
	return read_counts(&scan, &counts) > 0;
}

/* Adds the line's numbers after the run's, and returns how many. A line with words has none. Nor
 * has one that starts with a whole number, as later records do, unless points are printed so too.
 */
static int read_points_line(struct geqdsk_scan line, struct run *run)
{
	int count = 0;
	enum geqdsk_token token;
	while (run->count + count < GEQDSK_OUTLINE_VALUES_MAX &&
	       (token = geqdsk_scan_number(&line, &run->values[run->count + count]))) {
		bool whole = token == GEQDSK_TOKEN_INTEGER;
		if (token == GEQDSK_TOKEN_TEXT ||
		    (whole && count == 0 && run->count > 0 && !run->has_whole_numbers)) {
			return 0;
		}
		run->has_whole_numbers |= whole;
		count++;
	}
	return count;
}

static void read_run(struct geqdsk_scan *scan, struct run *run)
{
	int full_line = 0;
	run->last_line = scan->line;
	while (geqdsk_scan_to_word(scan)) {
		struct geqdsk_scan ahead = *scan;
		int count = read_points_line(geqdsk_scan_line(&ahead), run);
		run->ends_mid_line = ahead.at == ahead.end;
		if (count == 0 && !run->ends_mid_line) {
			return;
		}
		*scan = ahead;
		run->last_line = scan->line;
		run->count += count;
		full_line = count > full_line ? count : full_line;
		if (count < full_line && !run->ends_mid_line && run->break_count < BREAKS_MAX) {
			run->breaks[run->break_count++] = run->count;
		}
	}
	run->ends_file = true;
}

/* Points up to the first break after `first`, or else to the end of the run. */
static int points_to_break(const struct run *run, int first)
{
	for (int i = 0; i < run->break_count; i++) {
		if (run->breaks[i] / 2 > first) {
			return run->breaks[i] / 2 - first;
		}
	}
	return run->count / 2 - first;
}

/* Points up to and including the one that returns to the first; 0 if none does. */
static int points_to_closure(const struct run *run)
{
	const double *values = run->values;
	for (int count = CLOSED_POINTS_MIN; 2 * count <= run->count; count++) {
		const double *last = values + 2 * (count - 1);
		if (hypot(last[0] - values[0], last[1] - values[1]) <= 1e-8 * fabs(values[0])) {
			return count;
		}
	}
	return 0;
}

/* The stated count holds if the layout bears it out. Otherwise the boundary ends where it closes,
 * or where its record does. */
static int boundary_points(const struct run *run, struct counts counts)
{
	int stated = counts.boundary, record = points_to_break(run, 0);
	bool both_fit = counts.limiter >= 0 && stated + counts.limiter == record;
	if (stated >= 0 && stated <= record && (stated == record || both_fit)) {
		return stated;
	}
	int closed = points_to_closure(run);
	if (stated != 0 && closed > 0 && closed <= record) {
		return closed;
	}
	bool ends_full_line = stated >= 0 && stated < record && stated % 5 == 0;
	return ends_full_line ? stated : record;
}

static struct margin_outline keep_outline(const double *pairs, int count, double *storage)
{
	if (count <= 0) {
		return (struct margin_outline){0};
	}
	int kept = count < MARGIN_OUTLINE_MAX ? count : MARGIN_OUTLINE_MAX;
	for (int i = 0; i < kept; i++) {
		long source = kept < count ? (long)i * (count - 1) / (kept - 1) : i;
		storage[i] = pairs[2 * source];
		storage[kept + i] = pairs[2 * source + 1];
	}
	return (struct margin_outline){kept, storage, storage + kept};
}

/* Too few points are a wrong count where the last record is whole, and else a cut file. */
static bool is_cut_short(const struct run *run, struct counts counts, int boundary)
{
	int found = run->count / 2, closed = points_to_closure(run);
	bool in_boundary = found < counts.boundary && closed == 0 && run->break_count == 0;
	bool in_limiter = found - boundary < counts.limiter && run->ends_mid_line;
	return run->ends_file && (in_boundary || in_limiter);
}

bool geqdsk_outlines_read(struct geqdsk_scan scan, double *storage,
			  struct margin_snapshot *snapshot, char why[MARGIN_DETAIL_SIZE])
{
	struct counts counts = {-1, -1}, later;
	bool counted = read_counts(&scan, &counts) > 0;
	struct run run = {.values = storage + 4 * MARGIN_OUTLINE_MAX};
	read_run(&scan, &run);
	if (!counted && run.count > 0 && read_counts(&scan, &later) == 2) {
		snprintf(why, MARGIN_DETAIL_SIZE,
			 "line %d: %d values too many come before the outline counts (nbbbs, "
			 "limitr), for the %d x %d grid that the title gives",
			 scan.line, run.count, snapshot->r_count, snapshot->z_count);
		return false;
	}
	int boundary = boundary_points(&run, counts);
	int limiter = points_to_break(&run, boundary);
	if (counts.limiter >= 0 && counts.limiter < limiter) {
		limiter = counts.limiter;
	}
	if (is_cut_short(&run, counts, boundary)) {
		/* Part of an outline would mislead, and its last number may have lost digits. */
		bool boundary_whole = boundary >= counts.boundary && run.count > 2 * boundary;
		boundary = boundary_whole ? boundary : 0;
		limiter = 0;
	}
	snapshot->boundary = keep_outline(run.values, boundary, storage);
	snapshot->limiter =
		keep_outline(run.values + 2 * boundary, limiter, storage + 2 * MARGIN_OUTLINE_MAX);
	return true;
}
