/* The alarm level, as a pure function of its last state and a verdict. The rules are in
 * alarm_rules.c. */
#ifndef DAEMON_VERDICTS_ALARM_H
#define DAEMON_VERDICTS_ALARM_H

#include "protocol/settings/settings.h"
#include "protocol/verdict_message.h"

/* The last verdict on which a cause called for the level that it has. */
struct alarm_moment {
	double clock_s, margin;
};

/* All zero: nothing seen yet. */
struct alarm_state {
	int64_t shot;
	enum alarm_level by_cause[ALARM_CAUSE_COUNT];
	struct alarm_moment called[ALARM_CAUSE_COUNT];
};

/* Sets the message's alarm, alarm_cause and alarm_detail. It must have its trend and beta limit.
 * clock_s is the trend's. */
struct alarm_state alarm_next(struct alarm_state state, const struct alarm_settings *settings,
			      double clock_s, struct verdict_message *message);

#endif
