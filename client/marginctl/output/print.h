/* Verdicts on standard output, for people. */
#ifndef CLIENT_MARGINCTL_OUTPUT_PRINT_H
#define CLIENT_MARGINCTL_OUTPUT_PRINT_H

#include "protocol/codec/json.h"

/* Returned by value, so that it can go straight into a printf(). */
struct cell {
	char text[48];
};

/* Each gives "-" for a value that is absent. */
struct cell cell_real(const char *format, double value);
struct cell cell_count(int64_t value);
struct cell cell_time(int64_t unix_ns); /* local, to the millisecond */
const char *cell_word(const struct names *names, int value);

/* Text from outside, with its control characters made harmless, padded to the width. */
void print_text(const char *text, int width);

/* Ends a line with the reason and the detail, if there is either, after `before`. */
void print_reason(const char *before, const struct margin_verdict *verdict);

/* Ends a row of a table with each n's margin, and the reason if there is one. */
void print_modes_briefly(const struct margin_verdict *verdict);

/* A table of the daemon's verdicts, a row each. */
void print_heading(void);
void print_row(const struct verdict_message *message);

/* The names of the faults in the mask, each after a space. */
void print_faults(unsigned faults);

/* A line for each thing that was assumed. */
void print_assumed(const struct margin_equilibrium *equilibrium);

/* One verdict in full: a table of its modes, then which one matters, where, and driven by what. */
void print_verdict(const struct verdict_message *message);

/* One line of JSON, with a "file" key added. */
json_t *file_result_to_json(const char *path, const struct verdict_message *message);
void print_file_json(const char *path, const struct verdict_message *message);

#endif
