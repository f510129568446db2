#include "solver/judging/tearing.h"

#include <math.h>

/* Further out, Delta' tells more of where the plasma was cut than of the plasma. */
static const double DIVERTED_OUTER_PSI_N = 0.95, LIMITED_CLEARANCE_PSI_N = 0.005;

/* As D_I nears -1 the large solution's second term outgrows the small solution. As it nears 0 the
 * two solutions become one. */
static const double MERCIER_LEAST = -0.8, MERCIER_MOST = -0.02;

/* These cover the change with the window's width on measured plasmas, and the distance from STRIDE.
 */
static const double ERROR_LEAST = 0.1, ERROR_SHARE = 0.02, RIPPLE_WEIGHT = 4;

/* With more error than this from the surface alone, not even the sign is worth having. */
static const double USELESS_SHARE = 0.3, USELESS_BEYOND = 5;

double tearing_outer_psi_n(bool diverted, double cut_psi_n)
{
	return diverted ? DIVERTED_OUTER_PSI_N : cut_psi_n - LIMITED_CLEARANCE_PSI_N;
}

double tearing_error(struct tearing_evidence evidence)
{
	double size = fabs(evidence.delta_prime);
	double local = ERROR_LEAST + ERROR_SHARE * size + evidence.unresolved +
		       RIPPLE_WEIGHT * evidence.ripple;
	if (!(evidence.mercier > MERCIER_LEAST && evidence.mercier < MERCIER_MOST &&
	      local < USELESS_SHARE * size + USELESS_BEYOND)) {
		return NAN;
	}
	/* Near the ideal limit Delta' goes as 1 / margin. */
	return local + size * evidence.margin_error / fabs(evidence.margin);
}
