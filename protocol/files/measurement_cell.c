#include "protocol/files/measurement_cell.h"

#include "protocol/codec/json.h"
#include "protocol/files/table_text.h"
#include "solver/support/numeric.h"

#include <string.h>

/* Case matters here: mA is not MA. */
static const struct {
	const char *name;
	struct unit unit;
} UNITS[] = {
	{"s", {"s", 1}},	  {"ms", {"s", 1e-3}},	   {"us", {"s", 1e-6}},
	{"\u00b5s", {"s", 1e-6}}, {"A", {"A", 1}},	   {"kA", {"A", 1e3}},
	{"MA", {"A", 1e6}},	  {"A/turn", {"A", 1}},	   {"kA/turn", {"A", 1e3}},
	{"T", {"T", 1}},	  {"mT", {"T", 1e-3}},	   {"G", {"T", 1e-4}},
	{"kG", {"T", 0.1}},	  {"Wb", {"Wb", 1}},	   {"mWb", {"Wb", 1e-3}},
	{"Vs", {"Wb", 1}},	  {"Wb/rad", {"Wb", TAU}}, {"Tm", {"T m", 1}},
	{"Tcm", {"T m", 1e-2}},	  {"Pa", {"Pa", 1}},	   {"kPa", {"Pa", 1e3}},
	{"m-3", {"m^-3", 1}},	  {"cm-3", {"m^-3", 1e6}},
};

static void remove_punctuation(const char *text, char bare[CELL_SIZE])
{
	size_t length = 0;
	for (; *text && length + 1 < CELL_SIZE; text++) {
		if (!strchr("()[] .*^", *text)) {
			bare[length++] = *text;
		}
	}
	bare[length] = '\0';
}

const struct unit *cell_unit(const char *text)
{
	char bare[CELL_SIZE];
	remove_punctuation(text, bare);
	for (size_t k = 0; k < sizeof UNITS / sizeof *UNITS; k++) {
		if (strcmp(bare, UNITS[k].name) == 0) {
			return &UNITS[k].unit;
		}
	}
	return NULL;
}

bool cell_is_blank(const char *text)
{
	char bare[CELL_SIZE];
	remove_punctuation(text, bare);
	return bare[0] == '\0' || strcmp(bare, "-") == 0;
}

json_t *cell_value(const char *text, char decimal_mark, double factor)
{
	static const char *const failed[] = {"", "-", "na", "n/a", "null", "none"};
	double number;
	if (table_number(text, decimal_mark, &number)) {
		return json_real_or_null(number * factor);
	}
	for (size_t k = 0; k < sizeof failed / sizeof *failed; k++) {
		/* A spreadsheet's errors, such as #N/A and #DIV/0!, are failed readings too. */
		if (text[0] == '#' || strcasecmp(text, failed[k]) == 0) {
			return json_null();
		}
	}
	if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0) {
		return json_boolean(strcasecmp(text, "true") == 0);
	}
	return json_string(text);
}
