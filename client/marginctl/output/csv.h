/* Verdicts on standard output, for a spreadsheet. */
#ifndef CLIENT_MARGINCTL_OUTPUT_CSV_H
#define CLIENT_MARGINCTL_OUTPUT_CSV_H

#include "protocol/verdict_message.h"

void csv_print_heading(void);

/* One row, with the columns of mode n or, when n is 0, of the mode that decided the verdict. */
void csv_print_row(const struct verdict_message *message, int n);

/* The same for snapshots that were solved here, with a column for the margin of each n. */
void csv_print_file_heading(const struct margin_options *options);
void csv_print_file_row(const char *path, const struct verdict_message *message,
			const struct margin_options *options);

#endif
