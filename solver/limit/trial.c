#include "solver/limit/trial.h"

#include "solver/support/numeric.h"

/* With a larger error, as a share of 1 + |margin|, a margin misleads the search for its root. */
static const double MARGIN_ERROR_USEFUL = 0.25;

/* Real heating also changes q and the shape of the pressure, so a limit is off by up to this share
 * of the way to it. docs/validation.md has the cases. */
static const double EXTRAPOLATION_SHARE = 1.0 / 3;

/* An internal mode can hide this near below the margin's root. That trials are not refined moves an
 * onset by less. */
static const double RESOLUTION_SHARE = 0.03;

static bool is_likely_stable(const struct margin_mode *mode)
{
	if (mode->verdict != MARGIN_UNKNOWN) {
		return mode->verdict == MARGIN_STABLE;
	}
	/* If the margin is clear of zero, the doubt is about a mode that only lambda shows. */
	return mode->margin > 0 && (mode->margin <= mode->margin_error || mode->lambda > 0);
}

struct trial trial_from(const struct margin_mode *mode, double scale)
{
	struct trial trial = {.scale = scale, .margin = NAN, .margin_error = mode->margin_error};
	if (mode->verdict == MARGIN_UNKNOWN && isnan(mode->lambda)) {
		return trial;
	}
	bool stable = is_likely_stable(mode);
	bool follows_margin = stable ? mode->margin > 0 : mode->margin <= 0;
	bool too_rough = mode->margin_error > MARGIN_ERROR_USEFUL * (1 + fabs(mode->margin));
	trial.result = stable ? TRIAL_STABLE : TRIAL_UNSTABLE;
	if (follows_margin && !too_rough) {
		trial.margin = mode->margin;
	}
	if (!stable) {
		enum margin_kind likely =
			follows_margin ? MARGIN_KIND_EXTERNAL : MARGIN_KIND_INTERNAL;
		trial.kind = mode->kind ? mode->kind : likely;
	}
	return trial;
}

/* The snapshot's error is one of profiles. It grows as they are scaled up, and moves a limit
 * however steeply the margin plunges there, or that of an internal mode: so no slope counts as
 * steeper than the typical. */
double trial_limit_error(struct limit_doubts doubts)
{
	double typical_slope = TYPICAL_POWER * TYPICAL_QUIET_MARGIN / doubts.scale;
	double margin_error = fmax(doubts.own_margin_error, 0) * fmax(doubts.scale, 1);
	double inherited = margin_error / fmin(fabs(doubts.slope), typical_slope);
	double extrapolated = EXTRAPOLATION_SHARE * fabs(doubts.scale - 1);
	double searched = fmax(doubts.search_error, RESOLUTION_SHARE * doubts.scale);
	double error = sqrt(square(inherited) + square(extrapolated) + square(searched));

	/* Past this it would only say, more loudly, that the limit is not known. */
	return fmin(error, fmax(doubts.scale, 1));
}
