#include "solver/limit/bracket.h"

#include <assert.h>
#include <math.h>
#include <stddef.h>

/* A root is trusted when one trial is within the first share of it, with a margin below the second
 * figure, and another within the third: the fit's error goes as the product of the distances. */
static const double ROOT_REACH = 0.03, MARGIN_NEAR_ZERO = 0.12, FIT_REACH = 0.15;

/* Bisection ends at these shares of the scale: for a limit, and for where the trials fail. */
static const double BISECTED_WIDTH = 0.01, FAILURE_WIDTH = 0.06;

/* Trials aim just below the root: only a stable one shows that nothing else sets in sooner. */
static const double AIM = 0.988;

/* A step up may always be this share of the scale, so that a very high limit is soon reached. */
static const double STRIDE_SHARE = 0.4;

/* With nothing to aim by, steps down are short at first, as most plasmas are just past a limit. */
static const double SHORT_STEP_DOWN = 0.7, SHORT_STEPS_END = 0.6, LONG_STEP_DOWN = 1.0 / 3;

/* A trial inside the bracket keeps this share of its width from either end, so that a poor fit
 * cannot stall the search. */
static const double CLEARANCE_TRUSTED = 0.1, CLEARANCE_UNTRUSTED = 0.25;

enum { FITTED = 3 };

/* Where the margin crosses zero. Both are NaN when that is not known. */
struct root {
	double scale, slope;
	bool trusted;
};

static const struct trial *highest_stable(const struct bracket *bracket, double below)
{
	const struct trial *highest = NULL;
	for (const struct trial *trial = bracket->trials; trial < bracket->trials + bracket->count;
	     trial++) {
		if (trial->result == TRIAL_STABLE && trial->scale < below &&
		    (!highest || trial->scale > highest->scale)) {
			highest = trial;
		}
	}
	return highest;
}

static const struct trial *lowest_not_stable(const struct bracket *bracket, double above)
{
	const struct trial *lowest = NULL;
	for (const struct trial *trial = bracket->trials; trial < bracket->trials + bracket->count;
	     trial++) {
		if (trial->result != TRIAL_STABLE && trial->scale > above &&
		    (!lowest || trial->scale < lowest->scale)) {
			lowest = trial;
		}
	}
	return lowest;
}

static void find_sides(const struct bracket *bracket, struct bracket_step *step)
{
	if (bracket->trials[0].result == TRIAL_STABLE) {
		step->above = lowest_not_stable(bracket, 1);
		step->stable = highest_stable(bracket, step->above ? step->above->scale : INFINITY);
	} else {
		step->stable = highest_stable(bracket, 1);
		step->above = lowest_not_stable(bracket, step->stable ? step->stable->scale : 0);
	}
	assert(step->stable || step->above);
}

/* The trials with a margin that lie nearest to the bracket, nearest first. Returns how many. */
static int nearest_margins(const struct bracket *bracket, const struct bracket_step *step,
			   const struct trial *nearest[FITTED])
{
	double low = (step->stable ? step->stable : step->above)->scale;
	double high = (step->above ? step->above : step->stable)->scale;
	double distances[FITTED + 1];
	const struct trial *sorted[FITTED + 1];
	int count = 0;
	for (int i = 0; i < bracket->count; i++) {
		const struct trial *trial = &bracket->trials[i];
		if (isnan(trial->margin)) {
			continue;
		}
		double distance = fmax(low - trial->scale, trial->scale - high);
		int place = count;
		for (; place > 0 && distances[place - 1] > distance; place--) {
			distances[place] = distances[place - 1];
			sorted[place] = sorted[place - 1];
		}
		distances[place] = distance;
		sorted[place] = trial;
		count += count < FITTED;
	}
	for (int i = 0; i < count; i++) {
		nearest[i] = sorted[i];
	}
	return count;
}

/* A margin falls ever faster, to a pole where the plasma is unstable with its edge held still, so
 * three points are fitted with a ratio of linear functions. The
 * slope of the chord from the first point is then linear in the margin at the chord's other end. */
static struct root estimate_root(const struct bracket *bracket, const struct bracket_step *step)
{
	const struct trial *points[FITTED] = {0};
	int count = nearest_margins(bracket, step, points);
	struct root root = {.scale = NAN, .slope = NAN};
	if (count == 0) {
		return root;
	}
	double x0 = points[0]->scale, y0 = points[0]->margin;
	if (count == 1) {
		double fallen_share = 1 - y0 / TYPICAL_QUIET_MARGIN;
		root.scale = x0 / pow(fallen_share, 1 / TYPICAL_POWER);
		return root;
	}
	double x1 = points[1]->scale, y1 = points[1]->margin, slope = (y1 - y0) / (x1 - x0);
	if (count > 2) {
		double y2 = points[2]->margin, far_slope = (y2 - y0) / (points[2]->scale - x0);
		double to_root = (slope * y2 - far_slope * y1) / (y2 - y1);
		slope = to_root < 0 ? to_root : slope;
	}
	if (slope < 0) {
		root.scale = x0 - y0 / slope;
		root.slope = slope;
		double farther = fmax(fabs(x0 - root.scale), fabs(x1 - root.scale));
		root.trusted = farther < FIT_REACH * root.scale;
	}
	return root;
}

/* How wide a bracket at this scale may stay. */
static double width_enough(const struct bracket *bracket, double scale)
{
	return fmax(BISECTED_WIDTH * scale, bracket->slack * fabs(scale - 1));
}

static bool is_beside(const struct trial *trial, struct root root)
{
	return trial && fabs(trial->margin) < MARGIN_NEAR_ZERO &&
	       fabs(root.scale - trial->scale) <= ROOT_REACH * root.scale;
}

static void finish(struct bracket_step *step, enum margin_limit_outcome outcome, double scale)
{
	step->finished = true;
	step->outcome = outcome;
	step->scale = scale;
	step->kind = step->above ? step->above->kind : MARGIN_KIND_NONE;
}

static void finish_on_root(struct root root, struct bracket_step *step)
{
	finish(step, MARGIN_LIMIT_FOUND, root.scale);
	bool above_is_near = is_beside(step->above, root);
	const struct trial *near = above_is_near ? step->above : step->stable;
	step->slope = root.slope;
	step->error = fmax(near->margin_error, 0) / -root.slope;

	/* A trial far above the root may fail by another mode than the one that sets in first. */
	if (!above_is_near && step->kind != MARGIN_KIND_SAWTOOTH) {
		step->kind = MARGIN_KIND_EXTERNAL;
	}
}

static void step_down(const struct bracket *bracket, struct root root, struct bracket_step *step)
{
	double high = step->above->scale;
	if (high <= bracket->floor) {
		bool unstable = step->above->result == TRIAL_UNSTABLE;
		finish(step, unstable ? MARGIN_LIMIT_ALWAYS_UNSTABLE : MARGIN_LIMIT_UNKNOWN, NAN);
		return;
	}
	double blind = high * (high > SHORT_STEPS_END ? SHORT_STEP_DOWN : LONG_STEP_DOWN);
	bool aimed = !isnan(step->above->margin) && root.scale < high &&
		     root.scale > LONG_STEP_DOWN * high;
	step->scale = fmax(aimed ? AIM * root.scale : blind, bracket->floor);
}

/* Two trials close about the hint end the search, if it is right. NaN once both are passed. */
static double next_beside_hint(const struct bracket *bracket, double low)
{
	double reach = 0.49 * width_enough(bracket, bracket->hint); /* together, just within it */
	if (low < bracket->hint - reach) {
		return bracket->hint - reach;
	}
	return low < bracket->hint ? bracket->hint + reach : NAN;
}

static void step_up(const struct bracket *bracket, struct root root, struct bracket_step *step)
{
	double low = step->stable->scale;
	if (low >= bracket->ceiling) {
		finish(step, MARGIN_LIMIT_NONE, NAN);
		return;
	}
	double aim = next_beside_hint(bracket, low);
	if (isnan(aim) && root.scale > low) {
		aim = fmax(AIM * root.scale, low * (1 + ROOT_REACH / 2));
	}
	double stride = fmax(bracket->stride, STRIDE_SHARE * low);
	step->scale = fmin(aim, fmin(low + stride, bracket->ceiling));
}

/* The bracket is as narrow as it need be. */
static void finish_between(struct root root, struct bracket_step *step)
{
	double low = step->stable->scale, high = step->above->scale;
	if (step->above->result != TRIAL_UNSTABLE) {
		bool ends = step->above->result == TRIAL_NO_EQUILIBRIUM;
		finish(step, ends ? MARGIN_LIMIT_NONE : MARGIN_LIMIT_UNKNOWN, NAN);
		return;
	}
	bool by_margin = !isnan(step->above->margin) && root.scale > low && root.scale <= high;
	finish(step, MARGIN_LIMIT_FOUND, by_margin ? root.scale : (low + high) / 2);
	step->slope = by_margin ? root.slope : NAN;
	step->error = fmax((high - low) / 2, step->above->margin_error / -step->slope);
}

static void step_between(const struct bracket *bracket, struct root root, struct bracket_step *step)
{
	double low = step->stable->scale, high = step->above->scale, width = high - low;
	double enough = width_enough(bracket, high);
	if (step->above->result != TRIAL_UNSTABLE) {
		enough = fmax(enough, FAILURE_WIDTH * high);
	}
	if (width <= enough) {
		finish_between(root, step);
	} else if (root.scale > low && root.scale < high) {
		double clearance = width * (root.trusted ? CLEARANCE_TRUSTED : CLEARANCE_UNTRUSTED);
		double aim = fmax(AIM * root.scale, root.scale - (root.scale - low) / 8);
		step->scale = fmin(fmax(aim, low + clearance), high - clearance);
	} else {
		step->scale = low + width / 2;
	}
}

struct bracket_step bracket_next(const struct bracket *bracket)
{
	struct bracket_step step = {.scale = 1, .error = NAN, .slope = NAN};
	if (bracket->count == 0) {
		return step;
	}
	assert(bracket->trials[0].scale == 1);
	find_sides(bracket, &step);
	struct root root = estimate_root(bracket, &step);
	bool inside = step.stable && root.scale >= step.stable->scale &&
		      (!step.above || root.scale <= step.above->scale);
	if (bracket->trials[0].result < TRIAL_STABLE) {
		finish(&step, MARGIN_LIMIT_UNKNOWN, NAN);
	} else if (inside && root.trusted &&
		   (is_beside(step.stable, root) || is_beside(step.above, root))) {
		finish_on_root(root, &step);
	} else if (!step.stable) {
		step_down(bracket, root, &step);
	} else if (!step.above) {
		step_up(bracket, root, &step);
	} else {
		step_between(bracket, root, &step);
	}
	if (!step.finished && bracket->count == BRACKET_TRIALS_MAX) {
		finish(&step, MARGIN_LIMIT_UNKNOWN, NAN);
	}
	return step;
}
