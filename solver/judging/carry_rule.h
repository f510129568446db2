/* When a push of an earlier fit may stand for the same push of this one.
 *
 * The slice is still fitted afresh, and its own matrix factored. What is carried over is how far
 * each push moved the margins, and only while no verdict can turn on that: see fit_rule_is_clear().
 */
#ifndef SOLVER_JUDGING_CARRY_RULE_H
#define SOLVER_JUDGING_CARRY_RULE_H

#include "solver/judging/fit_rule.h"

/* The best fit that a push starts from. */
struct push_origin {
	double q95, beta_n, li;
	int mode_count, n[MARGIN_MODES_MAX];
	double margins[MARGIN_MODES_MAX];
};

struct push_origin carry_rule_origin(const struct margin_verdict *verdict);

enum { CARRIED_PUSHES = 9, CARRIED_AMPLITUDES = 27 };

/* All zero: nothing is remembered. */
struct push_memory {
	bool was_clear; /* the last slice, as fit_rule_is_clear() has it */
	struct carried_push {
		int age;
		struct push_origin origin;
		double amplitudes[CARRIED_AMPLITUDES], sigma; /* of the fit, and of its direction */
		double level_moves[MARGIN_MODES_MAX];
	} pushes[CARRIED_PUSHES];
};

/* How a push of this slice compares with the one that is remembered. */
struct push_change {
	int age;	       /* in slices */
	double outward_sigmas; /* how far the best fit has moved the way of the push */
	double growth;	       /* of the standard deviation, as a ratio */
};

bool carry_rule_applies(const struct push_origin *then, const struct push_origin *now,
			struct push_change change);

#endif
