#include "solver/judging/fit_rule.h"

#include "solver/support/numeric.h"

#include <stdio.h>
#include <string.h>

/* margin_error is this wide. A Gaussian would leave it once in 80 times; the prior is not exact,
 * and the pushes pass over its finest detail. */
static const double ERROR_SIGMAS = 2.5;

/* "Unstable" is the safe side, so it needs less certainty than "stable". */
static const double UNSTABLE_SIGMAS = 2;

/* Past the limit a margin runs off to minus infinity, so its rises there cannot be added: two would
 * carry it far above zero. Its level ends at -1 instead, and rises evenly enough. */
static double level_of(double margin)
{
	return margin < 0 ? margin / (1 - margin) : margin;
}

static double margin_at(double level)
{
	return level < 0 ? level / (1 + level) : level;
}

/* How far the better of the two ways goes above the centre, or 0. fmax() passes over a NaN. */
static double gain(double centre, double forward, bool both_ways, double backward)
{
	double ahead = forward - centre, behind = both_ways ? backward - centre : -ahead;
	return fmax(fmax(ahead, behind), 0);
}

void fit_rule_add(struct fit_spread *spread, struct fit_excursion way)
{
	spread->fall_squared +=
		square(gain(-way.centre, -way.forward, way.both_ways, -way.backward));
	spread->rise_squared += square(gain(level_of(way.centre), level_of(way.forward),
					    way.both_ways, level_of(way.backward)));
	spread->cliff |=
		isnan(way.centre) || isnan(way.forward) || (way.both_ways && isnan(way.backward));
	spread->relief |= way.forward > 0 || (way.both_ways && way.backward > 0);
}

/* The margin so many standard deviations above the best fit's. */
static double lifted(double margin, struct fit_spread spread, double sigmas)
{
	return margin_at(level_of(margin) + sigmas / FIT_PUSH_SIGMAS * sqrt(spread.rise_squared));
}

static void withhold(struct margin_mode *mode, enum margin_reason reason)
{
	mode->verdict = MARGIN_UNKNOWN;
	mode->reason = reason;
	mode->kind = mode->kind == MARGIN_KIND_EDGE ? mode->kind : MARGIN_KIND_NONE;
}

/* Returns what the measurements leave room for, if that overturns the mode's verdict. */
static const char *widen(struct margin_mode *mode, struct fit_spread spread)
{
	double margin = mode->margin, own_error = fmax(mode->margin_error, 0);
	if (!isnan(margin)) {
		double below = ERROR_SIGMAS / FIT_PUSH_SIGMAS * sqrt(spread.fall_squared);
		double above = lifted(margin, spread, ERROR_SIGMAS) - margin;
		/* Not in quadrature: that leaves out measured profiles, whose detail no push has. */
		double error = own_error + fmax(below, above);
		mode->margin_error = spread.cliff ? fmax(error, margin) : error;
	}
	bool may_be_unstable = !(margin > mode->margin_error);
	bool may_be_stable =
		spread.relief || lifted(margin, spread, UNSTABLE_SIGMAS) + own_error >= 0;
	if ((mode->verdict == MARGIN_STABLE && may_be_unstable) ||
	    (mode->verdict == MARGIN_UNSTABLE && may_be_stable)) {
		withhold(mode, MARGIN_REASON_MARGINAL);
		return spread.cliff && !(margin < 0) ? "both a stable and an unstable core"
						     : "a margin of either sign";
	}
	return NULL;
}

/* The solver may have refused the whole for a reason that no mode shows, and that stands. */
static void conclude(struct margin_verdict *verdict, const char detail[MARGIN_DETAIL_SIZE])
{
	enum margin_outcome before = verdict->verdict;
	enum margin_reason reason = verdict->reason;
	margin_verdict_combine(verdict);
	if (before == MARGIN_UNKNOWN) {
		verdict->verdict = before;
		verdict->reason = reason;
	} else if (verdict->verdict == MARGIN_UNKNOWN && detail[0]) {
		memcpy(verdict->detail, detail, MARGIN_DETAIL_SIZE);
	}
}

void fit_rule_widen(const struct fit_spread *spreads, struct margin_verdict *verdict)
{
	char detail[MARGIN_DETAIL_SIZE] = "";
	for (int m = 0; m < verdict->mode_count; m++) {
		const char *doubt = widen(&verdict->modes[m], spreads[m]);
		if (doubt && !detail[0]) {
			snprintf(detail, sizeof detail,
				 "n = %d: the measurements leave room for %s", verdict->modes[m].n,
				 doubt);
		}
	}
	conclude(verdict, detail);
}

void fit_rule_give_up(struct margin_verdict *verdict)
{
	static const char detail[MARGIN_DETAIL_SIZE] =
		"the deadline passed before the fit's uncertainty was known";
	for (int m = 0; m < verdict->mode_count; m++) {
		struct margin_mode *mode = &verdict->modes[m];
		mode->margin_error = NAN;
		if (mode->verdict == MARGIN_STABLE) {
			withhold(mode, MARGIN_REASON_LATE);
		}
	}
	conclude(verdict, detail);
}
