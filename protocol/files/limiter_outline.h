/* One closed limiter for a machine that describes it in pieces, or not at all. */
#ifndef PROTOCOL_FILES_LIMITER_OUTLINE_H
#define PROTOCOL_FILES_LIMITER_OUTLINE_H

#include "solver/machine.h"

enum {
	LIMITER_UNITS_MAX = 256,
	LIMITER_UNIT_POINTS_MAX = MARGIN_OUTLINE_MAX / 2, /* in all units together */
};

/* A line through its points, which returns to the first if it is closed. */
struct limiter_unit {
	struct margin_outline points;
	bool closed;
};

/* Each writes up to MARGIN_OUTLINE_MAX points, and returns their count. */

/* What can be seen of the units from their middle. Gaps between them are bridged. */
int limiter_join(const struct limiter_unit *units, int unit_count, double *r_m, double *z_m);

/* A line just inside the innermost sensors and conductors. */
int limiter_estimate(const struct margin_machine *machine, double *r_m, double *z_m);

#endif
