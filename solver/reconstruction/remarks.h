/* What a verdict says about the fit behind it. */
#ifndef SOLVER_RECONSTRUCTION_REMARKS_H
#define SOLVER_RECONSTRUCTION_REMARKS_H

#include "solver/reconstruction/channel_report.h"
#include "solver/reconstruction/fit.h"

/* Each adds lines to equilibrium.assumed. The first needs channels_report(). */
void remarks_name_faults(const struct channels *channels, struct margin_verdict *verdict);
void remarks_describe_fit(const struct fit *fit, struct margin_verdict *verdict);

#endif
