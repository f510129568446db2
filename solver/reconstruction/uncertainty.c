#include "solver/reconstruction/uncertainty.h"

#include "solver/analysis/history.h"

#include <string.h>

/* Push d goes forward along direction d, and push DIRECTIONS + d backward. */
enum { PUSHES = DIRECTIONS + DIRECTIONS_BOTH_WAYS };
_Static_assert(PUSHES == (int)CARRIED_PUSHES && AMPLITUDES == (int)CARRIED_AMPLITUDES,
	       "a history has room for every push");

struct exploration {
	struct pusher *pusher;
	struct best_fit best;
	struct push_origin origin;
	struct push_memory *memory;
	struct push centre, pushes[PUSHES];
	bool made[PUSHES];
	int sketches;
};

static struct push_change change_of(const struct exploration *self, int k)
{
	const struct carried_push *then = &self->memory->pushes[k];
	const struct direction *direction = self->pushes[k].direction;
	double along = amplitudes_dot(direction->gauge, self->best.solution->model.amplitudes) -
		       amplitudes_dot(direction->gauge, then->amplitudes);
	return (struct push_change){.age = then->age,
				    .outward_sigmas = self->pushes[k].sigmas > 0 ? along : -along,
				    .growth = direction->sigma / then->sigma};
}

static bool may_carry(const struct exploration *self, int k)
{
	return self->memory->was_clear && carry_rule_applies(&self->memory->pushes[k].origin,
							     &self->origin, change_of(self, k));
}

/* Of the best fit: as sketched, if it was. */
static double centre_margin(const struct exploration *self, int mode)
{
	if (self->sketches == 0) {
		return self->origin.margins[mode];
	}
	return isnan(self->centre.share) ? NAN : self->centre.margins[mode];
}

static double pushed_margin(const struct exploration *self, int k, int mode)
{
	double centre = centre_margin(self, mode);
	const struct push *push = &self->pushes[k];
	if (!self->made[k]) {
		double move = change_of(self, k).growth * self->memory->pushes[k].level_moves[mode];
		return fit_rule_margin_at(fit_rule_level(centre) + move);
	}
	return push->share == 1 ? push->margins[mode]
				: centre + (push->margins[mode] - centre) / push->share;
}

/* Those that are still to be made: all of them, or only those that cannot be carried. */
static void make_pushes(struct exploration *self, bool all)
{
	struct push *wanted[PUSHES + 1];
	int count = 0;
	for (int k = 0; k < PUSHES; k++) {
		if (!self->made[k] && (all || !may_carry(self, k))) {
			wanted[count++] = &self->pushes[k];
			self->made[k] = true;
		}
	}
	if (count == 0) {
		return;
	}
	if (self->sketches == 0) { /* last, since it is the quickest */
		wanted[count++] = &self->centre;
	}
	pushes_make(self->pusher, self->best, wanted, count);
	self->sketches += count;
}

static void find_spreads(const struct exploration *self,
			 struct fit_spread spreads[MARGIN_MODES_MAX])
{
	for (int m = 0; m < self->origin.mode_count; m++) {
		spreads[m] = (struct fit_spread){0};
		for (int d = 0; d < DIRECTIONS; d++) {
			struct fit_excursion way = {.centre = centre_margin(self, m),
						    .forward = pushed_margin(self, d, m),
						    .both_ways = d < DIRECTIONS_BOTH_WAYS};
			way.backward = way.both_ways ? pushed_margin(self, DIRECTIONS + d, m) : NAN;
			fit_rule_add(&spreads[m], way);
		}
	}
}

static void remember(const struct exploration *self, int k)
{
	struct carried_push *carried = &self->memory->pushes[k];
	*carried = (struct carried_push){.origin = self->origin,
					 .sigma = self->pushes[k].direction->sigma};
	memcpy(carried->amplitudes, self->best.solution->model.amplitudes,
	       sizeof carried->amplitudes);
	for (int m = 0; m < self->origin.mode_count; m++) {
		carried->level_moves[m] = fit_rule_level(pushed_margin(self, k, m)) -
					  fit_rule_level(centre_margin(self, m));
	}
}

int uncertainty_apply(struct pusher *pusher, struct best_fit best, struct margin_history *history,
		      struct margin_verdict *verdict)
{
	struct push_memory blank = {0};
	struct exploration self = {.pusher = pusher,
				   .best = best,
				   .origin = carry_rule_origin(verdict),
				   .memory = history ? &history->pushes : &blank};
	for (int k = 0; k < PUSHES; k++) {
		self.pushes[k].direction = &best.directions[k % DIRECTIONS];
		self.pushes[k].sigmas = k < DIRECTIONS ? FIT_PUSH_SIGMAS : -FIT_PUSH_SIGMAS;
	}
	struct fit_spread spreads[MARGIN_MODES_MAX];
	make_pushes(&self, false);
	find_spreads(&self, spreads);
	if (!fit_rule_is_clear(spreads, verdict)) {
		make_pushes(&self, true);
		find_spreads(&self, spreads);
	}
	if (deadline_passed(&best.fit->deadline)) {
		fit_rule_give_up(verdict);
		return self.sketches;
	}
	self.memory->was_clear = fit_rule_is_clear(spreads, verdict);
	for (int k = 0; k < PUSHES; k++) {
		if (self.made[k]) {
			remember(&self, k);
		}
		self.memory->pushes[k].age++;
	}
	fit_rule_widen(spreads, verdict);
	for (int m = 0; history && m < verdict->mode_count; m++) {
		const struct margin_mode *mode = &verdict->modes[m];
		history->of_fits[mode->n].recollection.rough_error = mode->margin_error;
	}
	return self.sketches;
}
