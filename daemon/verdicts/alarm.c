#include "daemon/verdicts/alarm.h"

#include "daemon/verdicts/alarm_rules.h"

#include <math.h>
#include <stdio.h>

/* Four times the scatter of the margin of a real-time map, so a rise by this much is no noise. */
static const double CLEAR_RISE = 0.15;

/* A marginal verdict cannot name a side, but it has its figures. The other unknowns have not. */
static bool saw_the_plasma(const struct margin_verdict *result)
{
	for (int i = 0; i < result->mode_count; i++) {
		const struct margin_mode *mode = &result->modes[i];
		if (mode->verdict == MARGIN_UNKNOWN && mode->reason != MARGIN_REASON_MARGINAL) {
			return false;
		}
	}
	return result->mode_count > 0;
}

static void set_level(struct verdict_message *message, enum alarm_level level,
		      enum alarm_cause cause, const char *detail)
{
	message->alarm = level;
	message->alarm_cause = cause;
	snprintf(message->alarm_detail, sizeof message->alarm_detail, "%s", detail);
}

/* Near a threshold, noise would otherwise end the level and start it again every few slices. */
static bool may_be_noise(struct alarm_moment then, double clock_s,
			 const struct margin_verdict *result, double hold_time_s)
{
	double since_s = clock_s - then.clock_s;
	double least_margin = result->margin - fmax(result->margin_error, 0);
	return since_s > 0 && since_s < hold_time_s && least_margin < then.margin + CLEAR_RISE;
}

struct alarm_state alarm_next(struct alarm_state state, const struct alarm_settings *settings,
			      double clock_s, struct verdict_message *message)
{
	const struct margin_verdict *result = &message->result;
	bool seen = saw_the_plasma(result);

	/* A message that could not be read has no shot, and must not end the one in progress. */
	bool other_shot = message->label.shot != state.shot && (message->label.shot || seen);
	if (other_shot || result->reason == MARGIN_REASON_NO_PLASMA) {
		state = (struct alarm_state){.shot = message->label.shot};
	}
	bool whole = seen && !message->early; /* the early word has only some of the n */
	message->alarm = ALARM_NONE;
	enum alarm_cause standing = ALARM_CAUSE_NONE;
	for (const struct alarm_rule *rule = alarm_rules; rule->judge; rule++) {
		enum alarm_level held = state.by_cause[rule->cause];
		struct alarm_call call =
			rule->judge((struct alarm_evidence){settings, message, result, held});
		if (call.level > message->alarm) {
			set_level(message, call.level, rule->cause, call.detail);
		}

		/* What is not known may raise the level, but never lowers it. */
		struct alarm_moment *called = &state.called[rule->cause];
		bool lingers = rule->noisy &&
			       may_be_noise(*called, clock_s, result, settings->hold_time_s);
		if (call.level > held || (whole && (call.level == held || !lingers))) {
			state.by_cause[rule->cause] = call.level;
			*called = (struct alarm_moment){clock_s, result->margin};
		}
		if (state.by_cause[rule->cause] > state.by_cause[standing]) {
			standing = rule->cause;
		}
	}
	if (state.by_cause[standing] > message->alarm) {
		set_level(message, state.by_cause[standing], standing,
			  whole ? "it stands from a verdict just before, as the change may be noise"
				: "it stands from an earlier verdict, as this one cannot end it");
	}
	return state;
}
