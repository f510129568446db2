#include "solver/judging/tearing.h"

#include "solver/judging/ramp.h"

#include <math.h>

/* Further out, Delta' tells more of where the plasma was cut than of the plasma. */
static const double DIVERTED_OUTER_PSI_N = 0.95, LIMITED_CLEARANCE_PSI_N = 0.005;

/* As D_I nears -1 the large solution's second term outgrows the small solution. As it nears 0 the
 * two solutions become one. */
static const double MERCIER_LEAST = -0.8, MERCIER_MOST = -0.02;

/* These cover the change with the window's width on measured plasmas, and the distance from STRIDE.
 */
static const double ERROR_LEAST = 0.1, ERROR_SHARE = 0.02, RIPPLE_WEIGHT = 4;

/* At high q the field of a surface spreads over more harmonics than are kept. This share covers the
 * change with twice as many on NSTX, which is the worst of the measured plasmas by far. */
static const double SPREAD_SHARE = 0.1, SPREAD_FROM_Q = 3, SPREAD_TO_Q = 8;

/* The two rungs' margins may differ by this share, which Delta' then does near its pole. */
static const double RUNGS_AGREE_WITHIN = 0.05;

/* With more error than this from the surface alone, not even the sign is worth having. */
static const double USELESS_SHARE = 0.3, USELESS_BEYOND = 5;

/* A free core that adds up to this much counts in full. At twice as much it does not count: the
 * gain is then the pole of the internal kink, which a sawtoothing plasma crosses all the time. */
static const double CORE_GAIN_SHARE = 0.3, CORE_GAIN_BEYOND = 3;

double tearing_outer_psi_n(bool diverted, double cut_psi_n)
{
	return diverted ? DIVERTED_OUTER_PSI_N : cut_psi_n - LIMITED_CLEARANCE_PSI_N;
}

bool tearing_is_well_posed(double mercier)
{
	return mercier > MERCIER_LEAST && mercier < MERCIER_MOST;
}

/* Whoever fixes the cut is comparing with another code, and gets the finest. */
bool tearing_first_rung_serves(struct tearing_rungs rungs)
{
	double difference = fabs(rungs.first_margin - rungs.finest_margin);
	return !rungs.hurried && !rungs.edge_is_given &&
	       difference < RUNGS_AGREE_WITHIN * rungs.finest_margin;
}

struct tearing_figure tearing_judge(struct tearing_evidence evidence)
{
	double size = fabs(evidence.delta_prime);
	double local = ERROR_LEAST + ERROR_SHARE * size + evidence.unresolved +
		       RIPPLE_WEIGHT * evidence.ripple;
	/* Near the ideal limit Delta' goes as 1 / margin. */
	double margin_doubt = evidence.margin_error + fabs(evidence.margin - evidence.rung_margin);
	double spread = SPREAD_SHARE * ramp(evidence.q, SPREAD_FROM_Q, SPREAD_TO_Q);
	double global = size * (margin_doubt / fabs(evidence.margin) + spread);
	if (!(tearing_is_well_posed(evidence.mercier) && isfinite(global) &&
	      local < USELESS_SHARE * size + USELESS_BEYOND)) {
		return (struct tearing_figure){NAN, NAN};
	}
	double gain = fmax(evidence.core_gain, 0);
	double trusted = CORE_GAIN_SHARE * size + CORE_GAIN_BEYOND;
	double counted = gain * ramp(gain, 2 * trusted, trusted);
	/* The error reaches both the held value and the free one. */
	return (struct tearing_figure){evidence.delta_prime + counted,
				       local + global + fmax(counted, gain - counted)};
}
