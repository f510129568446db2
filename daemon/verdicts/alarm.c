#include "daemon/verdicts/alarm.h"

#include <math.h>

static enum alarm_level higher(enum alarm_level a, enum alarm_level b)
{
	return a > b ? a : b;
}

/* A level starts below `enter`, and lasts until the value is back at `leave`. */
struct band {
	double enter, leave;
};

static enum alarm_level level_for(double value, enum alarm_level held, struct band warning,
				  struct band alarm)
{
	if (value < (held >= ALARM_ALARM ? alarm.leave : alarm.enter)) {
		return ALARM_ALARM;
	}
	return value < (held >= ALARM_WARNING ? warning.leave : warning.enter) ? ALARM_WARNING
									       : ALARM_OK;
}

static struct band margin_band(const struct alarm_settings *settings, double margin)
{
	return (struct band){margin, margin + settings->margin_hysteresis};
}

static struct band time_band(const struct alarm_settings *settings, double time_s)
{
	return (struct band){time_s, time_s * settings->time_hysteresis};
}

/* A verdict turns marginal when the margin meets its error, so the warning must come before that.
 */
static double assured_margin(const struct verdict_message *message)
{
	double least = message->margin;
	for (int i = 0; i < message->result.mode_count; i++) {
		const struct margin_mode *mode = &message->result.modes[i];
		least = fmin(least, mode->margin - mode->margin_error);
	}
	return least;
}

struct alarm_state alarm_next(struct alarm_state state, const struct alarm_settings *settings,
			      const struct verdict_message *message)
{
	const struct margin_verdict *result = &message->result;
	bool known = result->verdict != MARGIN_UNKNOWN;
	bool other_shot = message->label.shot != state.shot && (known || message->label.shot);
	if (other_shot || result->reason == MARGIN_REASON_NO_PLASMA) {
		state = (struct alarm_state){.shot = message->label.shot};
	}
	enum alarm_level by_margin = level_for(assured_margin(message), state.by_margin,
					       margin_band(settings, settings->warning_margin),
					       margin_band(settings, settings->alarm_margin));
	enum alarm_level by_time = level_for(message->time_to_zero_s, state.by_time,
					     time_band(settings, settings->warning_time_s),
					     time_band(settings, settings->alarm_time_s));
	if (result->verdict == MARGIN_UNSTABLE || result->reason == MARGIN_REASON_MARGINAL) {
		by_margin = ALARM_ALARM;
	}

	/* What is not known may raise the level, but never lowers it. */
	state.by_margin = known ? by_margin : higher(by_margin, state.by_margin);
	state.by_time = known ? by_time : higher(by_time, state.by_time);
	state.level =
		higher(higher(state.by_margin, state.by_time), known ? ALARM_OK : ALARM_WARNING);
	return state;
}
