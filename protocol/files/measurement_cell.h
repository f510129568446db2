/* The cells of a spreadsheet of measurements: headings, units and values. */
#ifndef PROTOCOL_FILES_MEASUREMENT_CELL_H
#define PROTOCOL_FILES_MEASUREMENT_CELL_H

#include <jansson.h>
#include <stdbool.h>

enum { CELL_SIZE = 96 };

struct unit {
	const char *si; /* the SI unit of its dimension, such as "T" */
	double factor;	/* to that */
};

/* NULL when it is not a unit that we know. It may be in brackets. */
const struct unit *cell_unit(const char *text);

/* Whether the cell is empty, or a dash that stands for nothing. */
bool cell_is_blank(const char *text);

/* A new reference: a number, null for an empty or failed reading, a boolean, or else the text. */
json_t *cell_value(const char *text, char decimal_mark, double factor);

#endif
