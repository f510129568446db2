/* A comparison with NaN is false, so a figure that is absent calls for nothing. The reasons for the
 * settings' defaults are in docs/alarms.md. */
#include "daemon/verdicts/alarm_rules.h"

#include "daemon/verdicts/trend.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/* A level that began at a ceiling ends at this share of it. Measured beta_N, density and growth
 * rates scatter by 1 to 2% between slices. */
static const double CEILING_RELEASE = 0.97;

/* The vertical growth rate goes as the inverse of its margin, so a warning at this share of what
 * the controller holds leaves a fifth of the margin in hand. */
static const double VERTICAL_RATE_WARNING = 0.8;

/* Inside this psi_N, q is flat and known least well, and a mode that lives there is a core's
 * reconnection rather than the loss of the plasma. */
static const double AXIS_ZONE_PSI_N = 0.1;

/* Up to this q on the edge, the n = 1 kink there is the 3/1, which can lock and end a ramp-up. */
static const double LOCKING_EDGE_Q = 3;

static const struct alarm_call SILENT = {.level = ALARM_NONE};

__attribute__((format(printf, 2, 3))) static struct alarm_call call_for(enum alarm_level level,
									const char *format, ...)
{
	struct alarm_call call = {.level = level};
	if (level != ALARM_NONE) {
		va_list arguments;
		va_start(arguments, format);
		vsnprintf(call.detail, sizeof call.detail, format, arguments);
		va_end(arguments);
	}
	return call;
}

/* The margin below which `level` begins, or, once it is held, lasts. */
static double margin_floor(struct alarm_evidence seen, enum alarm_level level, double floor)
{
	return floor + (seen.held >= level ? seen.settings->margin_hysteresis : 0);
}

static double time_floor(struct alarm_evidence seen, enum alarm_level level, double floor_s)
{
	return floor_s * (seen.held >= level ? seen.settings->time_hysteresis : 1);
}

/* A ceiling of zero is a setting that is off. */
static bool reaches(struct alarm_evidence seen, enum alarm_level level, double value,
		    double ceiling)
{
	return ceiling > 0 && value >= ceiling * (seen.held >= level ? CEILING_RELEASE : 1);
}

/* Its margin is the outermost layer's. Crossing it costs that layer, as an ELM does, and not the
 * discharge, so only judge_edge() heeds it. */
static bool only_peels(const struct margin_mode *mode)
{
	return mode->kind == MARGIN_KIND_EDGE;
}

/* At a limit. */

static struct alarm_call judge_unstable(struct alarm_evidence seen)
{
	for (int i = 0; i < seen.result->mode_count; i++) {
		const struct margin_mode *mode = &seen.result->modes[i];
		if (mode->verdict != MARGIN_UNSTABLE || only_peels(mode)) {
			continue;
		}
		if (isnan(mode->margin)) {
			return call_for(ALARM_ALARM, "n = %d is unstable inside the plasma",
					mode->n);
		}
		return call_for(ALARM_ALARM, "n = %d is unstable, with a margin of %.3f", mode->n,
				mode->margin);
	}
	return SILENT;
}

/* A solution with no margin is unstable even with its edge held still. That is past the limit,
 * however doubtful, unless the mode lies beside the axis. */
static double best_margin(const struct margin_mode *mode)
{
	bool solved = !isnan(mode->lambda) || mode->reason == MARGIN_REASON_MARGINAL;
	bool beside_axis = mode->peak_psi_n < AXIS_ZONE_PSI_N;
	bool internal = mode->verdict == MARGIN_UNSTABLE || (solved && !beside_axis);
	return isnan(mode->margin) && internal ? -INFINITY : mode->margin;
}

/* The least that the margin may be. Only a stable verdict assures anything. */
static double assured_margin(const struct margin_mode *mode)
{
	return mode->verdict == MARGIN_STABLE ? mode->margin - fmax(mode->margin_error, 0)
					      : -INFINITY;
}

/* The error raises an alarm only for a best estimate that is itself near enough to warn. */
static enum alarm_level level_of_margin(struct alarm_evidence seen, const struct margin_mode *mode)
{
	double best = best_margin(mode), near = seen.settings->warning_margin;
	if (best < margin_floor(seen, ALARM_ALARM, near) &&
	    assured_margin(mode) < margin_floor(seen, ALARM_ALARM, seen.settings->alarm_margin)) {
		return ALARM_ALARM;
	}
	return best < margin_floor(seen, ALARM_WARNING, near) ? ALARM_WARNING : ALARM_NONE;
}

static struct alarm_call judge_margin(struct alarm_evidence seen)
{
	const struct margin_mode *worst = NULL;
	enum alarm_level highest = ALARM_NONE;
	for (int i = 0; i < seen.result->mode_count; i++) {
		const struct margin_mode *mode = &seen.result->modes[i];
		enum alarm_level level =
			only_peels(mode) ? ALARM_NONE : level_of_margin(seen, mode);
		if (level > highest ||
		    (worst && level == highest && mode->margin < worst->margin)) {
			highest = level;
			worst = mode;
		}
	}
	if (!worst) {
		return SILENT;
	}
	if (isnan(worst->margin)) {
		return call_for(highest,
				"n = %d is more likely than not unstable inside the plasma",
				worst->n);
	}
	if (isnan(worst->margin_error)) {
		return call_for(highest, "n = %d has a margin of only %.3f", worst->n,
				worst->margin);
	}
	return call_for(highest, "n = %d has a margin of only %.3f +- %.3f", worst->n,
			worst->margin, worst->margin_error);
}

static struct alarm_call judge_trend(struct alarm_evidence seen)
{
	double time_s = seen.message->time_to_zero_s;
	enum alarm_level level = ALARM_NONE;
	if (time_s < time_floor(seen, ALARM_ALARM, seen.settings->alarm_time_s)) {
		level = ALARM_ALARM;
	} else if (time_s < time_floor(seen, ALARM_WARNING, seen.settings->warning_time_s)) {
		level = ALARM_WARNING;
	}
	return call_for(level, "at this rate a margin reaches zero in %.3f s", time_s);
}

/* A warning at most: the limit is an earlier snapshot's, and the margin speaks for this one. */
static struct alarm_call judge_beta_limit(struct alarm_evidence seen)
{
	double beta_n = seen.result->equilibrium.beta_n, limit = seen.message->beta_n_limit;
	if (!reaches(seen, ALARM_WARNING, beta_n / limit, seen.settings->warning_limit_share)) {
		return SILENT;
	}
	if (limit == 0) {
		return call_for(ALARM_WARNING, "a recent snapshot was not stable at any pressure");
	}
	return call_for(ALARM_WARNING, "beta_N is %.2f, %.0f%% of its limit of %.2f +- %.2f",
			beta_n, 100 * beta_n / limit, limit, seen.message->beta_n_limit_error);
}

static struct alarm_call judge_vertical(struct alarm_evidence seen)
{
	const struct alarm_settings *settings = seen.settings;
	double margin = seen.result->vertical.margin,
	       rate = seen.result->vertical.growth_rate_per_s;
	double holds = settings->vertical_rate_per_s;
	const double floors[] = {[ALARM_WARNING] = settings->warning_vertical_margin,
				 [ALARM_ALARM] = settings->alarm_vertical_margin};
	const double ceilings[] = {
		[ALARM_WARNING] = VERTICAL_RATE_WARNING * holds, [ALARM_ALARM] = holds};
	for (enum alarm_level level = ALARM_ALARM; level >= ALARM_WARNING; level--) {
		if (margin < margin_floor(seen, level, floors[level])) {
			return call_for(level, "the vertical margin is only %.3f", margin);
		}
		if (reaches(seen, level, rate, ceilings[level])) {
			return call_for(level,
					"the vertical growth rate is %.0f/s, and the controller "
					"holds %.0f/s",
					rate, holds);
		}
	}
	return SILENT;
}

/* Past a limit that machines can cross, with rotation, feedback or a loss of confinement. */

static struct alarm_call judge_wall_mode(struct alarm_evidence seen)
{
	for (int i = 0; i < seen.result->mode_count; i++) {
		const struct margin_mode *mode = &seen.result->modes[i];
		if (mode->margin_no_wall < margin_floor(seen, ALARM_WARNING, 0)) {
			return call_for(
				ALARM_WARNING,
				"n = %d has a margin of %.3f with the wall and %.3f without, "
				"so a resistive wall mode can grow",
				mode->n, mode->margin, mode->margin_no_wall);
		}
	}
	return SILENT;
}

static struct alarm_call judge_ballooning(struct alarm_evidence seen)
{
	for (int i = 0; i < seen.result->higher_mode_count; i++) {
		const struct margin_mode *mode = &seen.result->higher_modes[i];
		if (mode->verdict == MARGIN_UNSTABLE && !only_peels(mode)) {
			return call_for(
				ALARM_WARNING,
				"the core balloons, and n = %d, which was not asked for, is "
				"unstable",
				mode->n);
		}
	}
	const struct margin_ballooning *ballooning = &seen.result->ballooning;
	return call_for(
		ballooning->core_unstable ? ALARM_WARNING : ALARM_NONE,
		"the core balloons: at psi_N = %.2f only %.2f of the pressure gradient would "
		"be stable",
		ballooning->psi_n, ballooning->pressure_factor);
}

static struct alarm_call judge_tearing(struct alarm_evidence seen)
{
	for (int surface = 0; surface < WATCHED_SURFACES; surface++) {
		double delta_prime = watched_delta_prime(seen.result, surface);
		if (reaches(seen, ALARM_WARNING, delta_prime,
			    seen.settings->warning_delta_prime[surface])) {
			return call_for(ALARM_WARNING, "Delta' of the %d/%d is %.1f", surface + 2,
					surface + 1, delta_prime);
		}
	}
	double rise = seen.message->tearing_rise_per_s;
	bool fast = reaches(seen, ALARM_WARNING, rise, seen.settings->warning_tearing_rise_per_s);
	return call_for(fast ? ALARM_WARNING : ALARM_NONE,
			"Delta' of the 2/1 or the 3/2 is rising by %.1f a second", rise);
}

static struct alarm_call judge_density(struct alarm_evidence seen)
{
	double fraction = seen.result->greenwald_fraction;
	bool dense = reaches(seen, ALARM_WARNING, fraction, seen.settings->warning_greenwald);
	return call_for(dense ? ALARM_WARNING : ALARM_NONE,
			"the density is %.0f%% of the Greenwald limit", 100 * fraction);
}

/* The 2/1 disrupts as the edge q nears 2, though the cut plasma may be ideally stable. */
static struct alarm_call judge_low_q(struct alarm_evidence seen)
{
	double q95 = seen.result->equilibrium.q95;
	bool low = reaches(seen, ALARM_WARNING, seen.settings->warning_q95 / q95, 1);
	return call_for(low ? ALARM_WARNING : ALARM_NONE, "q95 is only %.2f", q95);
}

/* Cannot tell. */

static struct alarm_call judge_no_plasma(struct alarm_evidence seen)
{
	bool none = seen.result->reason == MARGIN_REASON_NO_PLASMA;
	return call_for(none ? ALARM_WARNING : ALARM_NONE, "there is no plasma to judge");
}

static struct alarm_call judge_no_verdict(struct alarm_evidence seen)
{
	enum margin_reason reason = seen.result->reason;
	if (seen.result->verdict != MARGIN_UNKNOWN || reason == MARGIN_REASON_MARGINAL ||
	    reason == MARGIN_REASON_UNRESOLVED) {
		return SILENT;
	}
	return call_for(ALARM_WARNING, "nobody is watching the plasma: %s", seen.result->detail);
}

static struct alarm_call judge_doubt(struct alarm_evidence seen)
{
	if (seen.result->verdict == MARGIN_UNKNOWN) {
		return call_for(ALARM_WARNING, "stability could not be decided: %s",
				seen.result->detail);
	}
	double floor = margin_floor(seen, ALARM_WARNING, seen.settings->warning_margin);
	for (int i = 0; i < seen.result->mode_count; i++) {
		const struct margin_mode *mode = &seen.result->modes[i];
		if (assured_margin(mode) < floor && !only_peels(mode)) {
			return call_for(ALARM_WARNING,
					"n = %d has a margin of %.3f, but with an error of %.3f",
					mode->n, mode->margin, mode->margin_error);
		}
	}
	return SILENT;
}

/* What machines live with. */

static struct alarm_call judge_edge(struct alarm_evidence seen)
{
	double floor = margin_floor(seen, ALARM_WARNING, seen.settings->warning_margin);
	for (int i = 0; i < seen.result->mode_count; i++) {
		const struct margin_mode *mode = &seen.result->modes[i];
		if (only_peels(mode) && assured_margin(mode) < floor) {
			return call_for(
				ALARM_WARNING,
				"n = %d is near or past its limit in the outermost layer alone",
				mode->n);
		}
		if (only_peels(mode) && mode->n == 1 && mode->q_edge < LOCKING_EDGE_Q) {
			return call_for(ALARM_WARNING,
					"the edge kinks with n = 1, at a q of only %.2f",
					mode->q_edge);
		}
	}
	return SILENT;
}

static struct alarm_call judge_sawtooth(struct alarm_evidence seen)
{
	bool sawteeth = false;
	for (int i = 0; i < seen.result->mode_count; i++) {
		sawteeth |= seen.result->modes[i].kind == MARGIN_KIND_SAWTOOTH;
	}
	return call_for(sawteeth ? ALARM_OK : ALARM_NONE,
			"a sawtooth is tolerated, and with the core held the least margin is %.3f",
			seen.result->margin);
}

static struct alarm_call judge_stable(struct alarm_evidence seen)
{
	return call_for(ALARM_OK, "the least margin is %.3f", seen.result->margin);
}

const struct alarm_rule alarm_rules[] = {
	{ALARM_CAUSE_UNSTABLE, .judge = judge_unstable},
	{ALARM_CAUSE_VERTICAL, .judge = judge_vertical},
	{ALARM_CAUSE_MARGIN, .judge = judge_margin, .noisy = true},
	{ALARM_CAUSE_TREND, .judge = judge_trend, .noisy = true},
	{ALARM_CAUSE_BETA_LIMIT, .judge = judge_beta_limit},
	{ALARM_CAUSE_WALL_MODE, .judge = judge_wall_mode},
	{ALARM_CAUSE_BALLOONING, .judge = judge_ballooning},
	{ALARM_CAUSE_TEARING, .judge = judge_tearing},
	{ALARM_CAUSE_DENSITY, .judge = judge_density},
	{ALARM_CAUSE_LOW_Q, .judge = judge_low_q},
	{ALARM_CAUSE_NO_PLASMA, .judge = judge_no_plasma},
	{ALARM_CAUSE_NO_VERDICT, .judge = judge_no_verdict},
	{ALARM_CAUSE_DOUBT, .judge = judge_doubt, .noisy = true},
	{ALARM_CAUSE_EDGE, .judge = judge_edge},
	{ALARM_CAUSE_SAWTOOTH, .judge = judge_sawtooth},
	{ALARM_CAUSE_STABLE, .judge = judge_stable},
	{0},
};
