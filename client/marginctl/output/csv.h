/* Verdicts on standard output, for a spreadsheet. */
#ifndef CLIENT_MARGINCTL_OUTPUT_CSV_H
#define CLIENT_MARGINCTL_OUTPUT_CSV_H

#include "protocol/verdict_message.h"

void csv_print_heading(void);

/* One row, with the columns of mode n or, when n is 0, of the mode that decided the verdict. */
void csv_print_row(const struct verdict_message *message, int n);

#endif
