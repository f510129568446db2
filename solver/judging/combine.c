/* From the verdicts of the single n to that of the snapshot. */
#include "solver/verdict.h"

#include <math.h>

static void combine_outcomes(struct margin_verdict *verdict)
{
	verdict->verdict = verdict->mode_count > 0 ? MARGIN_STABLE : MARGIN_UNKNOWN;
	verdict->reason = verdict->mode_count > 0 ? MARGIN_REASON_NONE : MARGIN_REASON_UNRESOLVED;
	for (int i = 0; i < verdict->mode_count; i++) {
		const struct margin_mode *mode = &verdict->modes[i];
		bool first_doubt =
			mode->verdict == MARGIN_UNKNOWN && verdict->verdict == MARGIN_STABLE;
		if (mode->verdict == MARGIN_UNSTABLE || first_doubt) {
			verdict->verdict = mode->verdict;
			verdict->reason = mode->reason;
		}
	}
}

static void combine_margins(struct margin_verdict *verdict)
{
	double least = NAN, least_assured = NAN;
	bool errors_known = true;
	for (int i = 0; i < verdict->mode_count; i++) {
		const struct margin_mode *mode = &verdict->modes[i];
		if (mode->verdict == MARGIN_UNSTABLE && !(mode->margin <= 0)) {
			least = NAN; /* another n's margin would only mislead */
			break;
		}
		least = fmin(least, mode->margin);
		least_assured = fmin(least_assured, mode->margin - mode->margin_error);
		errors_known &= isnan(mode->margin) || !isnan(mode->margin_error);
	}
	verdict->margin = least;
	verdict->margin_error = errors_known ? least - least_assured : NAN;
}

void margin_verdict_combine(struct margin_verdict *verdict)
{
	combine_outcomes(verdict);
	combine_margins(verdict);
}
