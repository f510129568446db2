#include "protocol/files/geqdsk_title.h"

#include "protocol/files/geqdsk_scan.h"
#include "solver/snapshot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
	TITLE_SIZE = 512,
	LABEL_WIDTH = 48, /* the standard line is a48, 3i4 */
	COUNT_WIDTH = 4,
	EFIT_SHOT_WIDTH = 6,
	SHOT_DIGITS_MIN = 4, /* for a shot with no # before it */
	SHOT_DIGITS_MAX = 15,
};

static const char DIGITS[] = "0123456789", BLANKS[] = " \t";

static int whole_number(const char *at, size_t length)
{
	char digits[COUNT_WIDTH + 1] = {0};
	memcpy(digits, at, length);
	return (int)strtol(digits, NULL, 10);
}

static bool size_allowed(int count)
{
	return count >= MARGIN_GRID_MIN && count <= MARGIN_GRID_MAX;
}

static void offer_grid(struct geqdsk_title *title, int r_count, int z_count)
{
	struct geqdsk_grid grid = {r_count, z_count};
	if (size_allowed(r_count) && size_allowed(z_count)) {
		if (title->grid_count < GEQDSK_GRIDS_MAX) {
			title->grids[title->grid_count++] = grid;
		}
	} else if (title->grid_count == 0 && title->out_of_range.r_count == 0 && r_count > 1 &&
		   z_count > 1) {
		title->out_of_range = grid;
	}
}

/* Offers each pair of neighbouring whole numbers, from the right. Sizes of four digits fill their
 * columns and join the number before them, so a long run of digits is cut into fours. */
static void find_grids(struct geqdsk_title *title, const char *line)
{
	int after = 0;
	const char *end = line + strlen(line);
	while (end > line) {
		const char *start = end;
		while (start > line && end - start < COUNT_WIDTH && strchr(DIGITS, start[-1])) {
			start--;
		}
		if (start == end) {
			end--;
			after = strchr(" \t,", *end) ? after : 0;
			continue;
		}
		int number = whole_number(start, end - start);
		offer_grid(title, number, after);
		after = number;
		end = start;
	}
}

/* The number at `at`, with *end left after it; NaN if there is none. */
static double number_at(const char *at, const char **end)
{
	at += strspn(at, BLANKS);
	*end = at + (*at == '-');
	*end += strspn(*end, "0123456789.");
	if (**end == 'e' || **end == 'E') {
		*end += 1 + strspn(*end + 1, "+-0123456789");
	}
	struct geqdsk_scan scan = {.at = at, .end = *end};
	double value = NAN;
	return geqdsk_scan_number(&scan, &value) >= GEQDSK_TOKEN_INTEGER ? value : NAN;
}

/* A time in seconds; `bare_unit_s` is the unit of a number that has none, or NaN. */
static double time_at(const char *at, double bare_unit_s)
{
	const char *end;
	double value = number_at(at, &end);
	end += strspn(end, BLANKS);
	if (strncmp(end, "ms", 2) == 0 || bare_unit_s == 1e-3) {
		return *end == 's' ? value : value / 1e3;
	}
	return *end == 's' ? value : value * bare_unit_s;
}

static int64_t shot_at(const char *at, size_t length)
{
	int64_t shot = 0;
	for (size_t i = 0; i < length && length <= SHOT_DIGITS_MAX; i++) {
		shot = shot * 10 + (at[i] - '0');
	}
	return shot;
}

/* "#145419  2100ms", and the forms that EFIT prints when a field fills up or has no unit. */
static void read_marked_shot(struct geqdsk_title *title, char *line, const char *mark)
{
	const char *at = mark + 1 + strspn(mark + 1, BLANKS);
	size_t length = strspn(at, DIGITS);
	if (length > EFIT_SHOT_WIDTH && (at[length] == '.' || at[length] == 'm')) {
		length = EFIT_SHOT_WIDTH;
	}
	title->shot = shot_at(at, length);
	at += length + strspn(at + length, " \t,");

	/* Without a unit it is a time only inside the label: further on stand the sizes. */
	bool bare_time = strstr(line, "EFIT") && strlen(line) > LABEL_WIDTH + 2 * COUNT_WIDTH &&
			 at + strspn(at, DIGITS) < line + LABEL_WIDTH - COUNT_WIDTH;
	title->time_s = time_at(at, bare_time ? 1e-3 : NAN);
}

/* "1160729008   970ms": a word that is a time in ms, and before it perhaps a shot. */
static void read_unmarked_shot(struct geqdsk_title *title, const char *line)
{
	int64_t before = 0;
	for (const char *word = line; *(word += strspn(word, BLANKS)) != '\0';) {
		const char *end;
		double value = number_at(word, &end);
		if (isfinite(value) && strncmp(end + strspn(end, BLANKS), "ms", 2) == 0) {
			title->shot = title->shot ? title->shot : before;
			title->time_s = value / 1e3;
			return;
		}
		size_t length = strcspn(word, BLANKS);
		bool whole = length >= SHOT_DIGITS_MIN && strspn(word, DIGITS) == length;
		before = whole ? shot_at(word, length) : 0;
		word += length;
	}
}

struct geqdsk_title geqdsk_title_read(const char *text, size_t size)
{
	struct geqdsk_title title = {.time_s = NAN};
	char line[TITLE_SIZE] = {0};
	size_t kept = size < TITLE_SIZE ? size : TITLE_SIZE - 1;
	for (size_t i = 0; i < kept; i++) {
		char c = text[size - kept + i];
		line[i] = c == '\0' ? ' ' : c; /* an unset Fortran label is all NULs */
	}
	find_grids(&title, line);

	const char *mark = strchr(line, '#'), *time_label = strstr(line, " t=");
	if (mark) {
		read_marked_shot(&title, line, mark);
	}
	if (isnan(title.time_s) && time_label) {
		title.time_s = time_at(time_label + strlen(" t="), 1);
	}
	if (isnan(title.time_s)) {
		read_unmarked_shot(&title, line);
	}
	if (!isfinite(title.time_s) || (title.shot == 0 && title.time_s == 0)) {
		title.time_s = NAN; /* "#0 0ms" is a placeholder */
	}
	return title;
}
