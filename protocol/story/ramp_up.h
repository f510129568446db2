/* Tells a level that the start of a discharge raised from one that says something of the shot.
 * While the current is low the fit is poor, and q sweeps through rational values at the edge. */
#ifndef PROTOCOL_STORY_RAMP_UP_H
#define PROTOCOL_STORY_RAMP_UP_H

#include "protocol/story/story.h"

/* In ordinals of the shot's verdicts: from the first with a plasma to the first after the ramp-up,
 * which is 0 when no verdict was decided. */
struct ramp_up {
	int64_t start, end;
};

struct ramp_up ramp_up_find(const struct story_mark *marks, int count);

/* Whether a level from `raised` until `lowered` began in the ramp-up and cleared soon after. */
bool ramp_up_explains(const struct ramp_up *ramp_up, const struct story_mark *raised,
		      const struct story_mark *lowered);

#endif
