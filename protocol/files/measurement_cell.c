#include "protocol/files/measurement_cell.h"

#include "protocol/codec/json.h"
#include "protocol/codec/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Case matters here: mA is not MA. */
static const struct {
	const char *name;
	double factor;
} UNITS[] = {
	{"s", 1},      {"ms", 1e-3}, {"us", 1e-6}, {"A", 1},	 {"kA", 1e3}, {"MA", 1e6},
	{"A/turn", 1}, {"T", 1},     {"mT", 1e-3}, {"G", 1e-4},	 {"Wb", 1},   {"mWb", 1e-3},
	{"Vs", 1},     {"Tm", 1},    {"Pa", 1},	   {"kPa", 1e3}, {"-", 1},
};

double cell_unit(const char *text)
{
	char bare[CELL_SIZE] = "";
	for (size_t length = 0; *text && length + 1 < sizeof bare; text++) {
		if (!strchr("()[] .*", *text)) {
			bare[length++] = *text;
		}
	}
	for (size_t k = 0; k < sizeof UNITS / sizeof *UNITS; k++) {
		if (strcmp(bare, UNITS[k].name) == 0) {
			return UNITS[k].factor;
		}
	}
	return 0;
}

double cell_heading(char *text)
{
	char *bracket = strpbrk(text, "([");
	double factor = bracket ? cell_unit(bracket) : 0;
	if (bracket && factor > 0) {
		while (bracket > text && bracket[-1] == ' ') {
			bracket--;
		}
		*bracket = '\0';
	}
	for (; *text; text++) {
		*text = (char)tolower((unsigned char)*text);
	}
	return factor > 0 ? factor : 1;
}

int cell_comma_vote(const char *text)
{
	const char *comma = strrchr(text, ','), *point = strrchr(text, '.');
	return comma && (!point || comma > point) ? 1 : point ? -1 : 0;
}

/* The bytes of a mark that parts thousands, or 0. The last two are kinds of no-break space. */
static size_t thousands_mark(const char *at, char decimal_mark)
{
	const char *const marks[] = {decimal_mark == ',' ? "." : ",", " ", "'", "\xc2\xa0",
				     "\xe2\x80\xaf"};
	for (size_t k = 0; k < sizeof marks / sizeof *marks; k++) {
		size_t size = strlen(marks[k]);
		if (strncmp(at, marks[k], size) == 0 && strspn(at + size, "0123456789") == 3) {
			return size;
		}
	}
	return 0;
}

static bool parse_number(const char *text, char decimal_mark, double *number)
{
	static const char minus_sign[] = "\xe2\x88\x92";
	char plain[CELL_SIZE], *end = plain;
	bool may_group = false, whole = true; /* 0.125 is never a hundred and twenty-five */
	for (const char *at = text; *at && end < plain + CELL_SIZE - 1;) {
		size_t skip = may_group && !isdigit((unsigned char)*at)
				      ? thousands_mark(at, decimal_mark)
				      : 0;
		if (skip > 0) {
			at += skip;
		} else if (*at == minus_sign[0] && strncmp(at, minus_sign, 3) == 0) {
			*end++ = '-';
			at += 3;
		} else if (*at == '.' && decimal_mark != '.') {
			return false;
		} else {
			whole &= *at != decimal_mark;
			may_group = whole && (may_group || (*at >= '1' && *at <= '9'));
			*end++ = *at == decimal_mark ? '.' : *at;
			at++;
		}
	}
	*end = '\0';
	*number = strtod(plain, &end);
	return end > plain && *end == '\0';
}

json_t *cell_value(const char *text, char decimal_mark, double factor)
{
	static const char *const failed[] = {"", "-", "na", "n/a", "null", "none"};
	double number;
	if (parse_number(text, decimal_mark, &number)) {
		return json_real_or_null(number * factor);
	}
	for (size_t k = 0; k < sizeof failed / sizeof *failed; k++) {
		/* A spreadsheet's errors, such as #N/A and #DIV/0!, are failed readings too. */
		if (text[0] == '#' || strcasecmp(text, failed[k]) == 0) {
			return json_null();
		}
	}
	if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0) {
		return json_boolean(strlen(text) == strlen("true"));
	}
	char clean[CELL_SIZE];
	text_clean(clean, sizeof clean, text, strlen(text));
	return json_string(clean);
}
