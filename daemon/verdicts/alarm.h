/* The alarm level, as a pure function of its last state and a verdict. */
#ifndef DAEMON_VERDICTS_ALARM_H
#define DAEMON_VERDICTS_ALARM_H

#include "protocol/settings/settings.h"
#include "protocol/verdict_message.h"

/* All zero: nothing seen yet. */
struct alarm_state {
	int64_t shot;
	enum alarm_level by_margin,
		by_time;	/* what each last called for, and holds by hysteresis */
	enum alarm_level level; /* the result */
};

/* The message must have its margin and trend. */
struct alarm_state alarm_next(struct alarm_state state, const struct alarm_settings *settings,
			      const struct verdict_message *message);

#endif
