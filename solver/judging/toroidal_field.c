#include "solver/judging/toroidal_field.h"

#include <math.h>

enum toroidal_field_ruling toroidal_field_judge(struct toroidal_field_facts facts)
{
	double size_tm = fabs(facts.r_bt_tm);
	if (!(size_tm <= TOROIDAL_FIELD_MAX_T * facts.inner_r_m)) {
		return TOROIDAL_FIELD_IMPOSSIBLE;
	}
	if (facts.greatest_tm > 0 && size_tm > facts.greatest_tm) {
		return TOROIDAL_FIELD_ABOVE_BOUND;
	}
	return size_tm < facts.least_tm ? TOROIDAL_FIELD_BELOW_BOUND : TOROIDAL_FIELD_SOUND;
}
