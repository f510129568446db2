#include "solver/limit/bracket.h"

#include <assert.h>
#include <math.h>
#include <stddef.h>

/* Shares of the scale. A root is trusted this near to a trial, as its error goes as the square. */
static const double ROOT_REACH = 0.03, BISECTED_WIDTH = 0.01, FAILURE_WIDTH = 0.06;
static const double MARGIN_NEAR_ZERO = 0.12, FIT_REACH = 0.15; /* of that trial, and the next */

/* Trials aim just below the root: only a stable one shows that nothing else sets in sooner, and a
 * verdict on the root itself is slow to settle. */
static const double AIM = 0.988;

/* With one margin to go by, it is taken to fall from this value as the scale to this power. */
static const double TYPICAL_QUIET_MARGIN = 1.25, TYPICAL_POWER = 1.5;

enum { FITTED = 3 };

static void find_sides(const struct bracket *bracket, struct bracket_step *step)
{
	bool rising = bracket->trials[0].result == TRIAL_STABLE;
	for (int i = 0; i < bracket->count; i++) {
		const struct trial *trial = &bracket->trials[i];
		if (trial->result == TRIAL_STABLE && !rising && trial->scale < 1 &&
		    (!step->stable || trial->scale > step->stable->scale)) {
			step->stable = trial;
		}
	}
	double base = rising ? 1 : step->stable ? step->stable->scale : 0;
	for (int i = 0; i < bracket->count; i++) {
		const struct trial *trial = &bracket->trials[i];
		if (trial->result != TRIAL_STABLE && trial->scale > base &&
		    (!step->above || trial->scale < step->above->scale)) {
			step->above = trial;
		}
	}
	for (int i = 0; rising && i < bracket->count; i++) {
		const struct trial *trial = &bracket->trials[i];
		if (trial->result == TRIAL_STABLE &&
		    (!step->above || trial->scale < step->above->scale) &&
		    (!step->stable || trial->scale > step->stable->scale)) {
			step->stable = trial;
		}
	}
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
 * three points are fitted with a ratio of linear functions. NaN if there are none. */
static double estimate_root(const struct trial *const points[FITTED], int count)
{
	if (count == 0) {
		return NAN;
	}
	double x0 = points[0]->scale, y0 = points[0]->margin;
	if (count == 1) {
		return x0 *
		       pow(TYPICAL_QUIET_MARGIN / (TYPICAL_QUIET_MARGIN - y0), 1 / TYPICAL_POWER);
	}
	double y1 = points[1]->margin, slope = (y1 - y0) / (points[1]->scale - x0);
	if (count > 2) {
		double y2 = points[2]->margin, far_slope = (y2 - y0) / (points[2]->scale - x0);
		double at_root = (slope * y2 - far_slope * y1) / (y2 - y1);
		slope = at_root < 0 ? at_root : slope;
	}
	return slope < 0 ? x0 - y0 / slope : NAN;
}

static bool root_is_beside(const struct trial *trial, double root)
{
	return trial && fabs(trial->margin) < MARGIN_NEAR_ZERO &&
	       fabs(root - trial->scale) <= ROOT_REACH * root;
}

static bool fit_is_near(const struct trial *const points[FITTED], double root)
{
	return fmax(fabs(points[0]->scale - root), fabs(points[1]->scale - root)) <
	       FIT_REACH * root;
}

static void finish(struct bracket_step *step, enum margin_limit_outcome outcome, double scale)
{
	step->finished = true;
	step->outcome = outcome;
	step->scale = scale;
	step->kind = step->above ? step->above->kind : MARGIN_KIND_NONE;
}

static void step_down(const struct bracket *bracket, double root, struct bracket_step *step)
{
	double high = step->above->scale;
	if (high <= bracket->floor) {
		bool unstable = step->above->result == TRIAL_UNSTABLE;
		finish(step, unstable ? MARGIN_LIMIT_ALWAYS_UNSTABLE : MARGIN_LIMIT_UNKNOWN, NAN);
		return;
	}
	bool aimed = root < high && root > high / 4 && !isnan(step->above->margin);
	step->scale = aimed ? root * AIM : high > 0.6 ? 0.7 * high : high / 3;
	step->scale = fmax(step->scale, bracket->floor);
}

static void step_up(const struct bracket *bracket, double root, struct bracket_step *step)
{
	double low = step->stable->scale;
	if (low >= bracket->ceiling) {
		finish(step, MARGIN_LIMIT_NONE, NAN);
		return;
	}
	double longest = fmin(low + fmax(bracket->stride, 0.4 * low), bracket->ceiling);
	step->scale =
		root > low ? fmin(fmax(root * AIM, low * (1 + ROOT_REACH / 2)), longest) : longest;
}

static void step_between(double root, bool trusted, struct bracket_step *step)
{
	double low = step->stable->scale, high = step->above->scale, width = high - low;
	bool unstable = step->above->result == TRIAL_UNSTABLE;
	if (width <= (unstable ? BISECTED_WIDTH : FAILURE_WIDTH) * high) {
		bool ends = step->above->result == TRIAL_NO_EQUILIBRIUM;
		finish(step,
		       unstable ? MARGIN_LIMIT_FOUND
		       : ends	? MARGIN_LIMIT_NONE
				: MARGIN_LIMIT_UNKNOWN,
		       unstable ? low + width / 2 : NAN);
		return;
	}
	double least =
		width * (trusted ? 0.1 : 0.25); /* so that a poor fit cannot stall the search */
	bool inside = root > low && root < high;
	double aim = fmax(root * AIM, root - (root - low) / 8);
	step->scale = inside ? fmin(fmax(aim, low + least), high - least) : low + width / 2;
}

struct bracket_step bracket_next(const struct bracket *bracket)
{
	struct bracket_step step = {.scale = 1};
	if (bracket->count == 0) {
		return step;
	}
	find_sides(bracket, &step);
	assert(step.stable || step.above);
	const struct trial *points[FITTED] = {0};
	int count = nearest_margins(bracket, &step, points);
	double root = estimate_root(points, count);
	bool inside = step.stable && root >= step.stable->scale &&
		      (!step.above || root <= step.above->scale);
	bool trusted = count >= 2 && fit_is_near(points, root);
	if (bracket->trials[0].result < TRIAL_STABLE) {
		finish(&step, MARGIN_LIMIT_UNKNOWN, NAN);
	} else if (inside && trusted &&
		   (root_is_beside(step.stable, root) || root_is_beside(step.above, root))) {
		finish(&step, MARGIN_LIMIT_FOUND, root);
		bool named_nearby =
			root_is_beside(step.above, root) || step.kind == MARGIN_KIND_SAWTOOTH;
		step.kind = named_nearby ? step.kind : MARGIN_KIND_EXTERNAL;
	} else if (!step.stable) {
		step_down(bracket, root, &step);
	} else if (!step.above) {
		step_up(bracket, root, &step);
	} else {
		step_between(root, trusted, &step);
	}
	if (!step.finished && bracket->count == BRACKET_TRIALS_MAX) {
		finish(&step, MARGIN_LIMIT_UNKNOWN, NAN);
	}
	return step;
}
