/* What each cause of the alarm calls for. Every rule is a pure function. */
#ifndef DAEMON_VERDICTS_ALARM_RULES_H
#define DAEMON_VERDICTS_ALARM_RULES_H

#include "protocol/settings/settings.h"
#include "protocol/verdict_message.h"

struct alarm_evidence {
	const struct alarm_settings *settings;
	const struct verdict_message *message;
	const struct margin_verdict *result; /* the message's */
	enum alarm_level held;		     /* what this rule called for last time */
};

struct alarm_call {
	enum alarm_level level; /* ALARM_NONE: the rule has nothing to say */
	char detail[ALARM_DETAIL_SIZE];
};

struct alarm_rule {
	enum alarm_cause cause;
	struct alarm_call (*judge)(struct alarm_evidence evidence);
	bool noisy; /* it goes by the margin, which scatters by more than any useful hysteresis */
};

/* The highest call sets the level, and of equal ones the first. An empty row ends the table. */
extern const struct alarm_rule alarm_rules[];

#endif
