/* From the ladders to the verdict that is published. */
#ifndef SOLVER_ANALYSIS_REPORT_H
#define SOLVER_ANALYSIS_REPORT_H

#include "solver/analysis/ladder.h"

/* Appends one ladder's mode and rational surfaces to the verdict, and brings the whole up to date.
 */
void report_add(struct analysis *analysis, const struct ladder *ladder,
		struct margin_verdict *verdict);

#endif
