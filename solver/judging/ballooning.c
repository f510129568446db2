#include "solver/judging/ballooning.h"

/* Mercier's criterion fails wherever q is near or below 1, and sawteeth keep that zone in check. */
static const double SAWTOOTH_BELOW_Q = 1.05;

/* Near the axis the shear vanishes, and the least error in q or p' then makes an interchange. */
static const double AXIS_WITHIN_PSI_N = 0.1;

/* A pedestal steepens until it balloons, so it sits at that limit. Few reach further in. */
static const double PEDESTAL_BEYOND_PSI_N = 0.85;

/* A narrower band holds no mode of a low enough n to escape the ions' finite orbits, and noise in a
 * measured profile makes such bands. */
static const double CORE_WIDTH_LEAST_PSI_N = 0.05;

bool ballooning_is_in_core(double psi_n, double q)
{
	return q > SAWTOOTH_BELOW_Q && psi_n > AXIS_WITHIN_PSI_N && psi_n < PEDESTAL_BEYOND_PSI_N;
}

bool ballooning_core_is_unstable(double unstable_width_psi_n)
{
	return unstable_width_psi_n > CORE_WIDTH_LEAST_PSI_N;
}
