/* The cells of a spreadsheet of measurements: headings with units, and numbers as they are shown.
 */
#ifndef PROTOCOL_FILES_MEASUREMENT_CELL_H
#define PROTOCOL_FILES_MEASUREMENT_CELL_H

#include <jansson.h>

enum { CELL_SIZE = 96 };

/* What turns a number in this unit into SI, or 0 when it is not a unit that we know. The unit may
 * be in brackets. */
double cell_unit(const char *text);

/* Puts a heading in lower case and takes off a unit in brackets, whose factor it returns. */
double cell_heading(char *text);

/* 1 when the cell suggests that the decimal mark is a comma, -1 for a point, and otherwise 0. */
int cell_comma_vote(const char *text);

/* A new reference: a number, null for an empty or failed reading, a boolean, or else the text. */
json_t *cell_value(const char *text, char decimal_mark, double factor);

#endif
