#include "solver/judging/carry_rule.h"

#include <math.h>

/* Fits are alike within about three times their noise: shares of q95 and li, and beta_N itself. */
static const double Q95_SHARE = 0.06, LI_SHARE = 0.1, BETA_N_STEP = 0.35;

/* A margin grows more sensitive as it falls, by about a fifth over this step of its level.
 * Below the second level it runs away, and all are alike. */
static const double LEVEL_STEP = 0.2, RUNAWAY_LEVEL = -0.5;

/* A cliff can lie just beyond where a push ended, so a push that would end further out than this is
 * made anew, unless no n has a margin left to lose. One that would end far short belongs to another
 * plasma. */
static const double FURTHER_SIGMAS = 0.75, SHORTER_SIGMAS = 3;

/* More than this, either way, and sensors have come or gone. */
static const double GROWTH_MAX = 1.35;

enum { AGE_MAX = 25 };

struct push_origin carry_rule_origin(const struct margin_verdict *verdict)
{
	const struct margin_equilibrium *figures = &verdict->equilibrium;
	struct push_origin origin = {.q95 = figures->q95,
				     .beta_n = figures->beta_n,
				     .li = figures->li,
				     .mode_count = verdict->mode_count};
	for (int m = 0; m < verdict->mode_count; m++) {
		origin.n[m] = verdict->modes[m].n;
		origin.margins[m] = verdict->modes[m].margin;
	}
	return origin;
}

static bool are_alike(const struct push_origin *a, const struct push_origin *b)
{
	bool alike = a->mode_count == b->mode_count && fabs(a->q95 / b->q95 - 1) < Q95_SHARE &&
		     fabs(a->li / b->li - 1) < LI_SHARE &&
		     fabs(a->beta_n - b->beta_n) < BETA_N_STEP;
	for (int m = 0; alike && m < a->mode_count; m++) {
		double step = fmax(fit_rule_level(a->margins[m]), RUNAWAY_LEVEL) -
			      fmax(fit_rule_level(b->margins[m]), RUNAWAY_LEVEL);
		alike = a->n[m] == b->n[m] && fabs(step) < LEVEL_STEP;
	}
	return alike;
}

static bool is_past_every_limit(const struct push_origin *origin)
{
	bool past = true;
	for (int m = 0; m < origin->mode_count; m++) {
		past &= !(origin->margins[m] >= 0);
	}
	return past;
}

bool carry_rule_applies(const struct push_origin *then, const struct push_origin *now,
			struct push_change change)
{
	double further = change.outward_sigmas + FIT_PUSH_SIGMAS * (1 - 1 / change.growth);
	double further_most = is_past_every_limit(now) ? SHORTER_SIGMAS : FURTHER_SIGMAS;
	return change.age <= AGE_MAX && further < further_most && further > -SHORTER_SIGMAS &&
	       fmax(change.growth, 1 / change.growth) < GROWTH_MAX && are_alike(then, now);
}
