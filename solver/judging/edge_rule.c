#include "solver/judging/edge_rule.h"

#include "solver/judging/ramp.h"

#include <float.h>

/* A limited plasma has a real edge. A diverted one is cut outside most of its pedestal, but inside
 * the corner of the separatrix, which no grid resolves. */
static const double LIMITED_PSI_N = 0.99, DIVERTED_PSI_N = 0.995;

/* A plasma turns from limited to diverted as its X-point moves from the first to the second. */
static const double LIMITED_SADDLE = 1.025, DIVERTED_SADDLE = 1.005;

/* Only a plasma with hardly any current has a q this high. It has no pedestal either, so its cut
 * comes in through the outermost layer, which spares half of its hundreds of harmonics. */
static const double STARTUP_Q = 20;

/* The pit has not begun at this k, which is where DCON's users cut a diverted plasma. */
static const double CLEAR_K = 0.8;

/* The pressure hardly matters to a kink below the first, and can drive one at the second. */
static const double COLD_BETA_N = 1, HOT_BETA_N = 2.5;

/* The cut stays this far, in n q, from a rational surface, where the energy is singular. */
static const double GAP = 0.004;

/* Shielding comes in over this much of n q. Outside a diverted plasma's cut the surface really
 * lies in plasma, so it comes before the surface reaches the cut. A limited plasma gains it only
 * after the surface has really entered, so that its margin errs low; the cut lags meanwhile. */
static const double DIVERTED_WIDTH = 0.45, LIMITED_WIDTH = 0.3;

/* The kinks that resonate at q = 2 and below are global, and disrupt. */
static const double DISRUPTIVE_Q = 2;

/* In a cylinder the harmonic's margin is 2 (1 - current_ratio / k): Wesson, Nucl. Fusion 18, 87.
 * A current this broad is unstable in most of each interval, not in a pit, and gets no relief. */
static const double PEAKED_CURRENT = 0.6, BROAD_CURRENT = 0.8;

/* The harmonic's own stiffness is one to two vacuum energies. Shielding of STIFFNESS t^2 / (1 - t)
 * then moves the margin evenly with t. */
static const double STIFFNESS = 1.5;

/* Kinks at the beta limit have up to 0.3 of their weight in the layer, the modes of a pedestal from
 * 0.6 at n = 3, and a peeling mode over 0.9. */
static const double LAYER_SHARE_MIN = 0.6;
static const double NEXT_MARGIN_MIN = 0.1; /* the default warning margin */

static double diverted_share(double saddle_psi_n)
{
	return ramp(saddle_psi_n, LIMITED_SADDLE, DIVERTED_SADDLE);
}

double edge_rule_psi_n(double saddle_psi_n)
{
	return LIMITED_PSI_N + diverted_share(saddle_psi_n) * (DIVERTED_PSI_N - LIMITED_PSI_N);
}

double edge_rule_usual_q(double q_outer, double q_layer)
{
	return fmin(q_outer, fmax(STARTUP_Q, q_layer));
}

/* How far the rule applies to the surface q = m / n: 0 leaves ideal MHD as it is. */
static double share_for(struct edge_facts facts, int m)
{
	if (m <= DISRUPTIVE_Q * facts.n) {
		return 0;
	}
	double peaked = ramp(facts.current_ratio, BROAD_CURRENT, PEAKED_CURRENT);
	return fmax(diverted_share(facts.saddle_psi_n), peaked);
}

/* By how much, in n q, the cut lags behind the usual one while it crosses the surface m. */
static double lag_for(struct edge_facts facts, int m)
{
	double limited = 1 - diverted_share(facts.saddle_psi_n);
	double room = facts.n * (facts.q_cut - facts.q_layer) - 2 * GAP;
	return limited * share_for(facts, m) * fmax(fmin(LIMITED_WIDTH, room), 0);
}

/* The cut waits as the edge nears the surface, keeps its distance while it crosses the surface
 * itself, and then catches up. */
static double lag_at(struct edge_facts facts, int m)
{
	double lag = lag_for(facts, m), past = facts.n * facts.q_cut - m;
	return lag > 0 ? lag * fmin(ramp(past, -lag, 0), ramp(past, 2 * lag, lag)) : 0;
}

/* With a power of 1 this leaves the current a level drive of 1 / CLEAR_K, which suits a kink of one
 * harmonic. A kink that the pressure couples to others would gain up to 0.1 of margin beyond the
 * step, and so would any in the narrow pit of a diverted plasma. They get a power of 1.5. */
static double relief_at(double k, struct edge_facts facts)
{
	double coupled = ramp(facts.beta_n, COLD_BETA_N, HOT_BETA_N);
	double power = 1 + fmax(coupled, diverted_share(facts.saddle_psi_n)) / 2;
	return pow(ramp(k, CLEAR_K, 0), power) / k;
}

struct edge_cut edge_rule_cut(struct edge_facts facts)
{
	double usual_nq = facts.n * facts.q_cut, diverted = diverted_share(facts.saddle_psi_n);
	int inside = (int)floor(usual_nq);
	double nq = usual_nq - fmax(lag_at(facts, inside), lag_at(facts, inside + 1));
	int m = (int)floor(nq - GAP) + 1;
	if (share_for(facts, m) == 0) {
		m = (int)floor(nq) + 1;
	}
	double share = share_for(facts, m);
	if (share == 0) {
		return (struct edge_cut){.q = facts.q_cut};
	}
	double width = diverted * DIVERTED_WIDTH + lag_for(facts, m);
	double progress = ramp(nq, m - width - GAP, m + GAP);
	double k = fmax(m - nq, GAP), usual_k = m - usual_nq;
	double relief = share * relief_at(k, facts), drive_left = 1 / k - relief;
	bool pit_is_real = diverted == 0 && usual_k > 0;
	return (struct edge_cut){
		.q = (m - k) / facts.n,
		.m = m,
		.relief = relief,
		.shielding = STIFFNESS * progress * progress / fmax(1 - progress, FLT_EPSILON),
		.real_drive = pit_is_real ? fmax(1 / usual_k - drive_left, 0) : 0,
	};
}

struct edge_pit edge_rule_hidden_pit(struct edge_facts facts, struct edge_doubt doubt)
{
	double nq = facts.n * edge_rule_cut(facts).q;
	int m = (int)floor(nq) + 1;
	double k = fmax(m - nq, GAP), nearer_k = fmax(k - nq * doubt.q, GAP);
	double drive = (1 - share_for(facts, m)) / k;
	facts.current_ratio += doubt.current_ratio;
	return (struct edge_pit){m, (1 - share_for(facts, m)) / nearer_k - drive};
}

bool edge_rule_is_layer_mode(struct edge_mode mode)
{
	return mode.q_cut > DISRUPTIVE_Q && mode.current_ratio < BROAD_CURRENT &&
	       mode.layer_share > LAYER_SHARE_MIN && mode.next_margin > NEXT_MARGIN_MIN;
}
