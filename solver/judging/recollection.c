#include "solver/judging/recollection.h"

#include <math.h>
#include <stddef.h>

/* Plasmas are alike within about twice the noise of a real-time reconstruction: shares of q and li,
 * beta_N itself, and rho. A resonance needs a few percent of q to come into play. */
static const double Q_SHARE = 0.02, LI_SHARE = 0.03, BETA_N_STEP = 0.15;
static const double HELD_RHO_STEP = 0.08, CUT_RHO_STEP = 0.005;

/* Fits to sensors differ by this many steps from noise alone. Their meshes then differ too, which
 * the wander of the offset takes in. */
static const double ROUGH_STEPS = 6;

/* A plasma that drifts is checked again at twice those distances, and still counts as the same. */
static const double SAME_PLASMA = 2.5;

/* Snapshots between checks, at most. n is added, so that the checks of several n fall apart. */
enum { AGE_MAX = 24 };

/* The offset's wander is taken to be at least the offset itself, and at first the share
 * of 1 + |margin| that measured H-modes show. Older evidence fades at each new check. */
static const double WANDER_AT_FIRST = 0.012, FADING = 0.92;

/* In units of the steps above. */
static double distance_between(struct likeness a, struct likeness b)
{
	double q = fmax(fmax(fabs(a.q0 / b.q0 - 1), fabs(a.q_min / b.q_min - 1)),
			fabs(a.q95 / b.q95 - 1));
	double profiles =
		fmax(fabs(a.li / b.li - 1) / LI_SHARE, fabs(a.beta_n - b.beta_n) / BETA_N_STEP);
	double zones = fmax(fabs(a.held_rho - b.held_rho) / HELD_RHO_STEP,
			    fabs(a.cut_rho - b.cut_rho) / CUT_RHO_STEP);
	return fmax(q / Q_SHARE, fmax(profiles, zones)) / (a.rough ? ROUGH_STEPS : 1);
}

static bool have_same_mesh(struct likeness a, struct likeness b)
{
	return (a.rationals == b.rationals && a.elements == b.elements) || a.rough;
}

/* However small a held core is, it brings a doubt that a free one does not show. */
bool likeness_matches(struct likeness then, struct likeness now)
{
	bool same_core = (then.held_rho > 0) == (now.held_rho > 0);
	return same_core && have_same_mesh(then, now) && distance_between(then, now) < 1;
}

double likeness_q_moved(struct likeness then, struct likeness now)
{
	return now.rough ? 0 : fabs(now.q95 / then.q95 - 1);
}

void recollection_grow_older(struct recollection *memory)
{
	for (int i = 0; i < memory->count; i++) {
		memory->checks[i].age++;
	}
}

const struct cross_check *recollection_nearest(const struct recollection *memory,
					       struct likeness now)
{
	const struct cross_check *nearest = NULL;
	for (int i = 0; i < memory->count; i++) {
		const struct cross_check *check = &memory->checks[i];
		if (check->age > AGE_MAX + now.n || !likeness_matches(check->likeness, now)) {
			continue;
		}
		if (now.rough || isnan(cross_check_offset(*check))) {
			return nearest ? nearest : check;
		}
		if (!nearest || likeness_q_moved(check->likeness, now) <
					likeness_q_moved(nearest->likeness, now)) {
			nearest = check;
		}
	}
	return nearest;
}

const struct cross_check *recollection_last_search(const struct recollection *memory,
						   struct likeness now)
{
	for (int i = 0; i < memory->count; i++) {
		const struct cross_check *check = &memory->checks[i];
		if (check->sought_mode && likeness_matches(check->likeness, now)) {
			return check;
		}
	}
	return NULL;
}

static bool is_sound(struct cross_check check)
{
	bool has_margin = !isnan(check.first.margin);
	return !check.discredits && check.judgement.reason != MARGIN_REASON_UNRESOLVED &&
	       has_margin == !isnan(check.finest.margin) &&
	       !(has_margin && isnan(check.resolution_error));
}

/* A check that kept a stable mode cannot see another fall past it, as the last search may have. */
static double lambda_moved_by(struct cross_check check, const struct recollection *before)
{
	double moved = fabs(check.finest.lambda - check.first.lambda);
	const struct cross_check *search = recollection_last_search(before, check.likeness);
	if (check.sought_mode || !check.first.definite || !search) {
		return moved;
	}
	return fmax(moved, recollection_worst_since(before, search).lambda_moved);
}

struct recollection recollection_add(struct recollection before, struct cross_check check)
{
	bool is_overtaken = check.turn < before.turn;
	if (!is_sound(check)) {
		return (struct recollection){.turn = is_overtaken ? before.turn : check.turn};
	}
	if (is_overtaken) {
		return before;
	}
	check.lambda_moved = lambda_moved_by(check, &before);
	double miss =
		estimate_rule_miss(check.first, check.likeness.lambda_per_margin, check.doubts);
	double own_doubt = fabs(cross_check_offset(check));
	struct recollection memory = {
		.turn = check.turn,
		.count = 1,
		.checks = {check},
		.imbalance = {.doubt = fmax(check.doubts.of_balance,
					    FADING * before.imbalance.doubt),
			      .miss = fmax(miss, FADING * before.imbalance.miss)},
		.offset_doubt = fmax(own_doubt, WANDER_AT_FIRST * (1 + fabs(check.finest.margin)))};
	const struct cross_check *last = &before.checks[0];
	if (before.count > 0 && distance_between(last->likeness, check.likeness) < SAME_PLASMA) {
		double change = fabs(cross_check_offset(check) - cross_check_offset(*last));
		memory.offset_doubt = fmax(fmax(change, own_doubt), FADING * before.offset_doubt);
		for (; memory.count <= before.count && memory.count < CHECKS_KEPT; memory.count++) {
			memory.checks[memory.count] = before.checks[memory.count - 1];
		}
	}
	return memory;
}

struct findings recollection_worst_since(const struct recollection *memory,
					 const struct cross_check *oldest)
{
	struct findings worst = {.took_two_rungs = true};
	for (const struct cross_check *check = memory->checks; check <= oldest; check++) {
		worst.lambda_moved = fmax(worst.lambda_moved, check->lambda_moved);
		worst.resolution_error = fmax(worst.resolution_error, check->resolution_error);
		worst.took_two_rungs &= check->took_two_rungs;
	}
	return worst;
}
