/* What a converged fit says of each channel. */
#ifndef SOLVER_RECONSTRUCTION_CHANNEL_REPORT_H
#define SOLVER_RECONSTRUCTION_CHANNEL_REPORT_H

#include "solver/reconstruction/channels.h"

/* Fills the report, and points the fit's channels at it. */
void channels_report(struct channels *channels, struct margin_fit *fit);

void channels_name(const struct channels *channels, int row, char name[MARGIN_NAME_SIZE]);

#endif
