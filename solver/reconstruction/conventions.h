/* Slices in the wrong unit or with the wrong sign. Each check refuses the verdict, naming the
 * cause, and returns false. */
#ifndef SOLVER_RECONSTRUCTION_CONVENTIONS_H
#define SOLVER_RECONSTRUCTION_CONVENTIONS_H

#include "solver/reconstruction/survey.h"

/* The machine's lower bound holds only when there is a plasma. */
bool conventions_check_field(const struct tables *tables, double r_bt_tm, bool has_plasma,
			     struct margin_verdict *verdict);

/* Whether all loops, or all probes, are reversed. It needs the slice loaded and surveyed, and on
 * success leaves it so. */
bool conventions_check_signs(struct channels *channels, const struct survey_moments *moments,
			     const struct margin_magnetics *magnetics, double least_ip_a,
			     struct margin_verdict *verdict);

#endif
