#include "solver/analysis/history.h"

#include "solver/margin.h"

#include <stdlib.h>

struct margin_history *margin_history_create(void)
{
	struct margin_history *history = malloc(sizeof *history);
	if (history) {
		*history = (struct margin_history){.lock = PTHREAD_MUTEX_INITIALIZER};
	}
	return history;
}

void margin_history_destroy(struct margin_history *history)
{
	free(history);
}

/* The margin is W over W_v, and lambda is W over the mode's weight. */
static double lambda_per_margin(const struct rung *rung)
{
	struct edge_form vacuum = rung->edge.vacuum;
	double complex y[MARGIN_HARMONICS_MAX];
	mode_shape_at((struct mode_shape){&rung->layout, rung->deciding.mode}, rung->cut.rho,
		      vacuum.m_low, vacuum.size, y);
	return edge_vacuum_energy(&rung->edge, y) / rung->peak.weight;
}

static struct likeness likeness_of(const struct analysis *analysis, const struct rung *rung)
{
	const struct margin_equilibrium *figures = &analysis->verdict->equilibrium;
	const struct mesh *mesh = &rung->layout.mesh;
	struct likeness likeness = {.n = mesh->n,
				    .q0 = figures->q0,
				    .q_min = figures->q_min,
				    .q95 = figures->q95,
				    .beta_n = figures->beta_n,
				    .li = figures->li,
				    .held_rho = analysis->zones.core.rho,
				    .rough = analysis->skip_refinement,
				    .cut_rho = rung->cut.rho,
				    .lambda = rung->deciding.eigenvalue.lambda,
				    .peak_rho = rung->peak.rho,
				    .lambda_per_margin = lambda_per_margin(rung),
				    .elements = mesh->count};
	for (int node = 1; node < mesh->count; node++) {
		likeness.rationals += mesh->resonant_m[node] != 0;
	}
	return likeness;
}

static struct doubts estimate_doubts(const struct analysis *analysis, const struct rung *first,
				     struct likeness now, double held_gain)
{
	struct estimate estimate = rung_estimate(first);
	struct held_margins held = {estimate.margin, estimate.margin + held_gain};
	struct arena scratch = analysis->kept;
	struct mesh implied = first->layout.mesh;
	implied.surfaces = surfaces_implied(implied.surfaces, &scratch);
	bool interchange = !implied.surfaces || rung_has_interchange(analysis, &implied);
	struct readings_compared readings = rung_readings(analysis, first, scratch);
	readings.implied = interchange ? NAN
				       : estimate_rule_implied(estimate, now.lambda_per_margin,
							       readings.lambda_change);
	return analysis_doubts(analysis, held, readings);
}

static struct mode_history *kept_for(struct margin_history *history, struct likeness now)
{
	return now.rough ? &history->of_fits[now.n] : &history->of_maps[now.n];
}

/* A copy, since another solve of the stream may be under way. */
static struct mode_history read_history(struct margin_history *history, struct rung *first,
					struct likeness now, bool is_new_snapshot)
{
	pthread_mutex_lock(&history->lock);
	struct mode_history *kept = kept_for(history, now);
	if (is_new_snapshot) {
		first->turn = ++history->turns;
		recollection_grow_older(&kept->recollection);
	}
	struct mode_history copy = *kept;
	pthread_mutex_unlock(&history->lock);
	return copy;
}

bool history_recall(struct analysis *analysis, struct rung *first, const struct doubts *doubts)
{
	if (!analysis->history || first->level != RESOLUTION_USUAL) {
		return false;
	}
	struct likeness now = likeness_of(analysis, first);
	struct mode_history history = read_history(analysis->history, first, now, !doubts);
	if (!recall_rule_applies(&history.recollection, now)) {
		return false;
	}
	const struct other_cores *cores = &history.cores[now.held_rho > 0];
	struct doubts known =
		doubts ? *doubts : estimate_doubts(analysis, first, now, cores->held_gain);
	first->recall =
		recall_rule_judge(&history.recollection, now, rung_estimate(first), known, !doubts);
	if (first->recall.stands && !first->counterpart.exists) {
		first->counterpart = cores->counterpart;
	}
	return first->recall.stands;
}

bool history_keep_mode(const struct analysis *analysis, const struct rung *guide, struct rung *rung)
{
	if (!analysis->history) {
		return false;
	}
	struct likeness coarse = likeness_of(analysis, guide);
	if (recall_rule_may_miss_mode(coarse)) {
		return false;
	}
	pthread_mutex_lock(&analysis->history->lock);
	const struct recollection *memory = &kept_for(analysis->history, coarse)->recollection;
	bool is_vouched_for =
		guide->level == RESOLUTION_USUAL && recall_rule_vouches_for_mode(memory, coarse);
	pthread_mutex_unlock(&analysis->history->lock);
	double lambda = recall_rule_lambda(rung_estimate(guide), coarse.lambda_per_margin,
					   rung_estimate(rung), rung->doubts, is_vouched_for);
	if (isnan(lambda)) {
		return false;
	}
	rung->deciding.eigenvalue =
		(struct lowest){.lambda = lambda, .lower = rung->deciding.definite ? 0 : NAN};
	return true;
}

void history_remember(const struct analysis *analysis, const struct rung *first,
		      const struct rung *finest, struct judgement judgement, struct doubts doubts)
{
	if (!analysis->history) {
		return;
	}
	/* A flat q is told apart only on the finer rungs, and an estimate may miss a cliff. It is
	 * no cliff where the margin shows the fall as well. */
	double margin = first->deciding.margin;
	bool margin_shows_it = doubts.balance_lowers && doubts.of_balance > margin;
	bool by_cliff = doubts.may_be_internal && !isnan(margin) && !margin_shows_it;
	struct cross_check check = {
		.turn = first->turn,
		.discredits = first->level != RESOLUTION_USUAL || finest->flat.m || by_cliff,
		.likeness = likeness_of(analysis, first),
		.first = rung_estimate(first),
		.finest = rung_estimate(finest),
		.judgement = judgement,
		.took_two_rungs = finest->level == first->level + 1,
		.sought_mode = finest->deciding.eigenvalue.iterations > 0,
		.resolution_error = judgement.margin_error -
				    judgement_error_of(doubts, finest->deciding.margin),
		.doubts = doubts,
	};
	const struct solution *counterpart = rung_counterpart(first, finest);
	struct other_cores cores = {
		.held_gain = first->held_wider.margin - first->deciding.margin,
		.counterpart = {.exists = counterpart->exists,
				.definite = counterpart->definite,
				.margin = counterpart->margin},
	};
	pthread_mutex_lock(&analysis->history->lock);
	struct mode_history *kept = kept_for(analysis->history, check.likeness);
	kept->recollection = recollection_add(kept->recollection, check);
	if (kept->recollection.turn == check.turn) {
		kept->cores[check.likeness.held_rho > 0] = cores;
	}
	pthread_mutex_unlock(&analysis->history->lock);
}
