/* How a slice of measurements was fitted, for people. */
#ifndef CLIENT_MARGINCTL_OUTPUT_FIT_REPORT_H
#define CLIENT_MARGINCTL_OUTPUT_FIT_REPORT_H

#include "protocol/verdict_message.h"
#include "solver/reconstruction/reconstruction.h"

/* One row of a table, and under it the channels left out. fit may be NULL. */
void fit_report_print(const struct verdict_message *message, const struct margin_fit *fit,
		      bool with_heading);

/* Adds what the slice assumed, and its row does not show, to a list for the foot of the table. */
void fit_report_gather(struct margin_equilibrium *gathered, const struct margin_equilibrium *slice);

void fit_report_print_channels(const struct margin_machine *machine, const struct margin_fit *fit);

#endif
