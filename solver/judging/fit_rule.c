#include "solver/judging/fit_rule.h"

#include "solver/support/numeric.h"

#include <stdio.h>
#include <string.h>

/* margin_error is this wide where the margin is Gaussian, and is then left once in 80 times. That
 * is room for a prior that is not exact. */
static const double ERROR_SIGMAS = 2.5;

/* A lopsided margin leaves its error on the long side alone, and its tail is so steep there that a
 * little less certainty saves much width. With this share of the short side in the mix, a margin
 * that falls three times as far as it rises is covered to 1.9 standard deviations: once in 35. */
static const double SHORT_SIDE_SHARE = 0.4;

/* What the pushes pass over: the profiles' finest detail, and the fit's grid. A share of 1 + a
 * positive margin, since a quiet plasma's follows the current at its very edge. */
static const double DETAIL_ERROR = 0.03;

/* "Unstable" is the safe side, so it needs less certainty than "stable": 95%. */
static const double UNSTABLE_SIGMAS = 1.645;

/* With this much to spare, a verdict would stand if its spread were misjudged by as much. */
static const double CLEAR_STABLE = 2, CLEAR_UNSTABLE = 1.5;

double fit_rule_level(double margin)
{
	return isnan(margin) ? -1 : margin < 0 ? margin / (1 - margin) : margin;
}

double fit_rule_margin_at(double level)
{
	return level <= -1 ? NAN : level < 0 ? level / (1 + level) : level;
}

/* fmax() passes over a NaN. */
void fit_rule_add(struct fit_spread *spread, struct fit_excursion way)
{
	double fall = way.centre - way.forward,
	       rise = fit_rule_level(way.forward) - fit_rule_level(way.centre);
	if (way.both_ways) {
		fall = fmax(fall, way.centre - way.backward);
		rise = fmax(rise, fit_rule_level(way.backward) - fit_rule_level(way.centre));
	} else { /* a cliff has no mirror image */
		fall = fabs(fall);
		rise = isnan(way.forward) ? 0 : fabs(rise);
	}
	spread->centre = way.centre;
	spread->fall_squared += square(fmax(fall, 0));
	spread->rise_squared += square(fmax(rise, 0));
	spread->cliff |=
		isnan(way.centre) || isnan(way.forward) || (way.both_ways && isnan(way.backward));
}

/* The solver's own error is independent of the fit's. */
static double error_of(const struct margin_mode *mode, struct fit_spread spread)
{
	double below = sqrt(spread.fall_squared);
	double lifted = fit_rule_level(mode->margin) + sqrt(spread.rise_squared);
	double above = fit_rule_margin_at(lifted) - mode->margin;
	double mixed =
		(1 - SHORT_SIDE_SHARE) * fmax(below, above) + SHORT_SIDE_SHARE * fmin(below, above);
	double error = DETAIL_ERROR * (1 + fmax(mode->margin, 0)) +
		       hypot(fmax(mode->margin_error, 0), ERROR_SIGMAS / FIT_PUSH_SIGMAS * mixed);
	return spread.cliff ? fmax(error, mode->margin) : error;
}

/* How far the level may rise, and how far it is below zero. */
struct ascent {
	double reach, depth;
};

/* With the spread widened by a factor. */
static struct ascent ascent_of(const struct margin_mode *mode, struct fit_spread spread,
			       double widening)
{
	/* On the very brink of a cliff, the sketch can have a margin where the solve has none. */
	double level = fit_rule_level(isnan(mode->margin) ? spread.centre : mode->margin);
	double own = fit_rule_level(mode->margin + fmax(mode->margin_error, 0)) -
		     fit_rule_level(mode->margin);
	double pushed = UNSTABLE_SIGMAS / FIT_PUSH_SIGMAS * sqrt(spread.rise_squared);
	return (struct ascent){.reach = hypot(own, widening * pushed), .depth = -level};
}

bool fit_rule_is_clear(const struct fit_spread *spreads, const struct margin_verdict *verdict)
{
	bool clear = true;
	for (int m = 0; m < verdict->mode_count; m++) {
		const struct margin_mode *mode = &verdict->modes[m];
		struct ascent ascent = ascent_of(mode, spreads[m], CLEAR_UNSTABLE);
		clear &= mode->margin > 0 ? mode->margin > CLEAR_STABLE * error_of(mode, spreads[m])
					  : ascent.depth > ascent.reach;
	}
	return clear;
}

static void withhold(struct margin_mode *mode, enum margin_reason reason)
{
	mode->verdict = MARGIN_UNKNOWN;
	mode->reason = reason;
	mode->kind = mode->kind == MARGIN_KIND_EDGE ? mode->kind : MARGIN_KIND_NONE;
}

/* Whether the margin's sign is open, with the solver's own error as the mode states it. */
static bool is_undecided(const struct margin_mode *mode, struct fit_spread spread)
{
	struct ascent ascent = ascent_of(mode, spread, 1);
	bool is_positive = mode->verdict != MARGIN_UNSTABLE && mode->margin > 0;
	return is_positive ? !(mode->margin > error_of(mode, spread))
			   : mode->verdict == MARGIN_STABLE || ascent.reach >= ascent.depth;
}

static bool is_left_open(const struct margin_mode *mode, struct fit_spread spread)
{
	if (mode->reason == MARGIN_REASON_UNRESOLVED) {
		/* No resolution would help a mode that the measurements alone leave open. */
		struct margin_mode if_exact = *mode;
		if_exact.margin_error = 0;
		return !isnan(mode->margin) && is_undecided(&if_exact, spread);
	}
	if (mode->reason == MARGIN_REASON_MARGINAL) {
		return fabs(mode->margin) <= mode->margin_error; /* other causes keep their words */
	}
	return mode->verdict != MARGIN_UNKNOWN && is_undecided(mode, spread);
}

/* Returns what the measurements leave room for, if that is why the mode is marginal. */
static const char *widen(struct margin_mode *mode, struct fit_spread spread)
{
	bool left_open = is_left_open(mode, spread);
	if (!isnan(mode->margin)) {
		mode->margin_error = error_of(mode, spread);
	}
	if (!left_open) {
		return NULL;
	}
	withhold(mode, MARGIN_REASON_MARGINAL);
	return spread.cliff && !(mode->margin < 0) ? "both a stable and an unstable core"
						   : "a margin of either sign";
}

/* The solver may have refused the whole for a reason that no mode shows, and that stands. */
static bool is_refused(const struct margin_verdict *verdict)
{
	bool shown = false;
	for (int m = 0; m < verdict->mode_count; m++) {
		shown |= verdict->modes[m].reason == verdict->reason;
	}
	return verdict->verdict == MARGIN_UNKNOWN && !shown;
}

static void conclude(struct margin_verdict *verdict, bool refused,
		     const char detail[MARGIN_DETAIL_SIZE])
{
	enum margin_reason reason = verdict->reason;
	margin_verdict_combine(verdict);
	if (refused) {
		verdict->verdict = MARGIN_UNKNOWN;
		verdict->reason = reason;
	} else if (verdict->verdict == MARGIN_UNKNOWN && detail[0]) {
		memcpy(verdict->detail, detail, MARGIN_DETAIL_SIZE);
	}
}

void fit_rule_widen(const struct fit_spread *spreads, struct margin_verdict *verdict)
{
	char detail[MARGIN_DETAIL_SIZE] = "";
	bool refused = is_refused(verdict);
	for (int m = 0; m < verdict->mode_count; m++) {
		const char *doubt = widen(&verdict->modes[m], spreads[m]);
		if (doubt && !detail[0]) {
			snprintf(detail, sizeof detail,
				 "n = %d: the measurements leave room for %s", verdict->modes[m].n,
				 doubt);
		}
	}
	conclude(verdict, refused, detail);
}

void fit_rule_give_up(struct margin_verdict *verdict)
{
	static const char detail[MARGIN_DETAIL_SIZE] =
		"the deadline passed before the fit's uncertainty was known";
	bool refused = is_refused(verdict);
	for (int m = 0; m < verdict->mode_count; m++) {
		struct margin_mode *mode = &verdict->modes[m];
		mode->margin_error = NAN;
		if (mode->verdict == MARGIN_STABLE) {
			withhold(mode, MARGIN_REASON_LATE);
		}
	}
	conclude(verdict, refused, detail);
}
