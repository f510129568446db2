#include "protocol/story/ramp_up.h"

#include <math.h>

/* The flat top begins at this share of the greatest current, clear of its noise and overshoot. */
static const double FLAT_TOP_SHARE = 0.9;

struct ramp_up ramp_up_find(const struct story_mark *marks, int count)
{
	double greatest_a = 0;
	for (int i = 0; i < count; i++) {
		greatest_a = fmax(greatest_a, fabs(marks[i].row.ip_a));
	}
	struct ramp_up ramp_up = {0};
	bool current_is_up = greatest_a == 0, decided = false;
	for (int i = 0; i < count && !ramp_up.end; i++) {
		const struct log_brief *row = &marks[i].row;
		if (!ramp_up.start && row->reason != MARGIN_REASON_NO_PLASMA) {
			ramp_up.start = marks[i].ordinal;
		}
		current_is_up |= fabs(row->ip_a) >= FLAT_TOP_SHARE * greatest_a;
		decided |= row->verdict != MARGIN_UNKNOWN;
		if (current_is_up && decided) {
			ramp_up.end = marks[i].ordinal;
		}
	}
	return ramp_up;
}

bool ramp_up_explains(const struct ramp_up *ramp_up, const struct story_mark *raised,
		      const struct story_mark *lowered)
{
	/* Hysteresis and the trend carry a level a little way into the flat top. */
	int64_t length = ramp_up->end - ramp_up->start;
	bool cleared_soon = lowered->ordinal <= ramp_up->end + length;
	bool plasma_lived = lowered->row.reason != MARGIN_REASON_NO_PLASMA;
	return raised->ordinal < ramp_up->end && cleared_soon && plasma_lived;
}
