#include "solver/judging/fit_rule.h"

#include "solver/support/numeric.h"

#include <stdio.h>
#include <string.h>

/* margin_error is this wide. A Gaussian would leave it once in 80 times; the prior is not exact,
 * and the pushes pass over its finest detail. */
static const double ERROR_SIGMAS = 2.5;

/* "Unstable" is the safe side, so it needs less certainty than "stable". */
static const double UNSTABLE_SIGMAS = 2;

/* Where the measurements put no lower bound on a margin, its error reaches down to this. */
static const double MARGIN_FLOOR = -20;

/* Past the limit a margin runs off to minus infinity. Its level ends at -1 instead, and moves
 * evenly enough for excursions to be added. */
static double level_of(double margin)
{
	return margin < 0 ? margin / (1 - margin) : margin;
}

static double margin_at(double level)
{
	if (level <= level_of(MARGIN_FLOOR)) {
		return MARGIN_FLOOR;
	}
	return level < 0 ? level / (1 + level) : level;
}

void fit_rule_add(struct fit_spread *spread, struct fit_excursion excursion)
{
	double centre = level_of(excursion.centre);
	double forward = level_of(excursion.forward) - centre;
	double backward = excursion.both_ways ? level_of(excursion.backward) - centre : -forward;
	/* fmax() and fmin() pass over a NaN. */
	spread->fall_squared += square(fmin(fmin(forward, backward), 0));
	spread->rise_squared += square(fmax(fmax(forward, backward), 0));
	spread->cliff |= isnan(forward) || isnan(backward);
	spread->relief |= excursion.forward > 0 || (excursion.both_ways && excursion.backward > 0);
}

/* The margin after its level has moved by so many standard deviations; negative ones are down. */
static double reach(double margin, struct fit_spread spread, double sigmas)
{
	double push = sqrt(sigmas < 0 ? spread.fall_squared : spread.rise_squared);
	return margin_at(level_of(margin) + sigmas / FIT_PUSH_SIGMAS * push);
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
		double below = margin - reach(margin, spread, -ERROR_SIGMAS);
		double above = reach(margin, spread, ERROR_SIGMAS) - margin;
		double error = own_error + fmax(below, above);
		mode->margin_error = spread.cliff ? fmax(error, margin) : error;
	}
	bool may_be_unstable = !(margin > mode->margin_error);
	bool may_be_stable =
		spread.relief || reach(margin, spread, UNSTABLE_SIGMAS) + own_error >= 0;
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
