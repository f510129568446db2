#include "solver/reconstruction/prior.h"

#include "solver/judging/ramp.h"
#include "solver/support/numeric.h"

#include <lapacke.h>

/* Every width is one standard deviation. T's are in units of the mean current density, in which T
 * is about 2.3 on the axis. P's are shares of the pressure's size: the bulk amplitude that would
 * store the same energy. */

/* Two of these span li from 0.7 to 1.5, and pressures from a broad H-mode's to a peaked L-mode's.
 */
static const double PEAKING_SIGMA[PROFILES] = {0.6, 0.45};

/* What is left is a random function with a Matern 5/2 covariance (Rasmussen and Williams, Gaussian
 * Processes for Machine Learning, eq. 4.17). It is widest on the axis, where sawteeth, current
 * drive and barriers act, and narrow at the cold edge, which can carry little of either. */
struct ripple {
	double axis_sigma, edge_sigma;
	double length; /* of correlation, in psi_N */
};
static const struct ripple RIPPLES[PROFILES] = {{0.35, 0.08, 0.3}, {0.35, 0.08, 0.3}};

/* An inductive current diffuses inwards until q on the axis is about 1. One whose mean q in the
 * core is much higher is still on its way or is driven off the axis. It may well be hollow, and
 * then often has a barrier in its pressure, so both ripples are wider. */
static const double RELAXED_Q = 1.5;
static const double UNRELAXED_Q = 2.0;
static const double UNRELAXED_WIDENING = 2;

/* A pedestal takes the last tenth of the flux. Its height runs from none in an L-mode to about 1 in
 * an H-mode, where it holds two fifths of the energy. */
static const double PEDESTAL_PSI_N = 0.935;
static const double PEDESTAL_HALF_WIDTH = 0.08;
static const double PEDESTAL_MEAN = 0.5;
static const double PEDESTAL_SIGMA = 0.5;
static const double PEDESTAL_PLACE_SIGMA = 0.2;

/* The pedestal's gradient drives a bootstrap current of about sqrt(r / R) R p', which is this share
 * of P. Collisions lessen it. */
static const double BOOTSTRAP_SHARE = 0.55;
static const double BOOTSTRAP_SIGMA = 0.15;

/* A pressure smaller than this, at a beta_p of 0.03, is lost in the sensors' noise. */
static const double LEAST_PRESSURE_SIZE = 0.1;
static const double BULK_SIGMA = 10;	/* wide enough to say nothing */
static const double SHIFT_SIGMA = 0.03; /* of the plasma's radius */

static double knot_psi_n(int knot)
{
	return (double)knot / PROFILE_BANDS;
}

static double ripple_covariance(struct ripple ripple, double x, double y)
{
	double slope = ripple.edge_sigma - ripple.axis_sigma;
	double sigma_x = ripple.axis_sigma + slope * x, sigma_y = ripple.axis_sigma + slope * y;
	double distance = sqrt(5) * fabs(x - y) / ripple.length;
	return sigma_x * sigma_y * (1 + distance + square(distance) / 3) * exp(-distance);
}

/* The leading terms of the Karhunen-Loeve expansion, scaled to amplitudes of unit variance. */
static bool tabulate_ripples(struct ripple ripple, double (*terms)[PROFILE_KNOTS])
{
	double modes[PROFILE_KNOTS][PROFILE_KNOTS], variances[PROFILE_KNOTS];
	for (int a = 0; a < PROFILE_KNOTS; a++) {
		for (int b = 0; b < PROFILE_KNOTS; b++) {
			modes[a][b] = ripple_covariance(ripple, knot_psi_n(a), knot_psi_n(b));
		}
	}
	if (LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', PROFILE_KNOTS, modes[0], PROFILE_KNOTS,
			  variances) != 0) {
		return false;
	}
	for (int term = TERM_RIPPLE, mode = PROFILE_KNOTS - 1; term < PROFILE_TERMS;
	     term++, mode--) {
		for (int knot = 0; knot < PROFILE_KNOTS; knot++) {
			terms[term][knot] = sqrt(variances[mode]) * modes[mode][knot];
		}
	}
	return true;
}

static void tabulate_named_terms(double (*terms)[PROFILE_KNOTS])
{
	for (int knot = 0; knot < PROFILE_KNOTS; knot++) {
		double x = knot_psi_n(knot), across = (x - PEDESTAL_PSI_N) / PEDESTAL_HALF_WIDTH;
		double bump = fabs(across) < 1 ? square(cos(M_PI / 2 * across)) : 0;
		terms[TERM_BULK][knot] = 1 - x;
		terms[TERM_PEAKING][knot] = (1 - x) * (1 - 2 * x);
		terms[TERM_PEDESTAL][knot] = bump;
		terms[TERM_PEDESTAL_PLACE][knot] = M_PI * across * bump;
	}
}

bool prior_tabulate(struct prior *prior)
{
	for (int kind = 0; kind < PROFILES; kind++) {
		double(*terms)[PROFILE_KNOTS] = prior->term + kind * PROFILE_TERMS;
		tabulate_named_terms(terms);
		if (!tabulate_ripples(RIPPLES[kind], terms)) {
			return false;
		}
	}
	for (int a = 0; a < SHIFT_AMPLITUDE; a++) {
		const double *term = prior->term[a];
		double *tail = prior->tail[a];
		tail[PROFILE_BANDS] = 0;
		for (int knot = PROFILE_BANDS - 1; knot >= 0; knot--) {
			tail[knot] = tail[knot + 1] +
				     (term[knot] + term[knot + 1]) / (2 * PROFILE_BANDS);
		}
	}
	return true;
}

/* The weights of the amplitudes in the pressure's size. */
static void weigh_pressure_size(const struct prior *prior, double weights[AMPLITUDES])
{
	const double bulk_energy = 1.0 / 6; /* the mean of (1 - psi_N)^2 / 2 */
	for (int a = 0; a < AMPLITUDES; a++) {
		bool of_pressure = a / PROFILE_TERMS == PROFILE_PRESSURE;
		double sum = 0;
		for (int knot = 0; of_pressure && knot < PROFILE_BANDS; knot++) {
			sum += (prior->tail[a][knot] + prior->tail[a][knot + 1]) / 2;
		}
		weights[a] = sum / (PROFILE_BANDS * bulk_energy);
	}
}

static void believe_in_pedestal(const double size_weights[AMPLITUDES], double size,
				struct belief *belief)
{
	double height[AMPLITUDES];
	for (int a = 0; a < AMPLITUDES; a++) {
		height[a] = -PEDESTAL_MEAN * size_weights[a];
	}
	height[PROFILE_TERMS + TERM_PEDESTAL] += 1;
	belief_add(belief, height, 0, PEDESTAL_SIGMA * size);
	belief_hold(belief, PROFILE_TERMS + TERM_PEDESTAL_PLACE, PEDESTAL_PLACE_SIGMA * size);

	for (int term = TERM_PEDESTAL; term <= TERM_PEDESTAL_PLACE; term++) {
		double excess[AMPLITUDES] = {0};
		excess[term] = 1;
		excess[PROFILE_TERMS + term] = -BOOTSTRAP_SHARE;
		double share = term == TERM_PEDESTAL ? 1 : PEDESTAL_PLACE_SIGMA;
		belief_add(belief, excess, 0, BOOTSTRAP_SIGMA * share * size);
	}
}

/* From 0 for a current that has relaxed to 1 for one that cannot have. */
static double unrelaxed_share(const struct prior *prior, const double amplitudes[AMPLITUDES],
			      double unit_q_current)
{
	double core_current = 0; /* the mean of T over the inner half of the flux */
	for (int term = 0; term < PROFILE_TERMS; term++) {
		const double *tail = prior->tail[term];
		core_current += amplitudes[term] * 2 * (tail[0] - tail[PROFILE_BANDS / 2]);
	}
	return core_current > 0 ? ramp(unit_q_current / core_current, RELAXED_Q, UNRELAXED_Q) : 0;
}

void prior_believe(const struct prior *prior, const double amplitudes[AMPLITUDES],
		   double unit_q_current, double firmness, struct belief *belief)
{
	double unrelaxed = unrelaxed_share(prior, amplitudes, unit_q_current);
	double widening = 1 + (UNRELAXED_WIDENING - 1) * unrelaxed;
	double size_weights[AMPLITUDES];
	weigh_pressure_size(prior, size_weights);
	double size = hypot(amplitudes_dot(size_weights, amplitudes), LEAST_PRESSURE_SIZE);
	const double units[PROFILES] = {1 / firmness, size / firmness};
	for (int kind = 0; kind < PROFILES; kind++) {
		int first = kind * PROFILE_TERMS;
		belief_hold(belief, first + TERM_BULK, BULK_SIGMA);
		belief_hold(belief, first + TERM_PEAKING, PEAKING_SIGMA[kind] * units[kind]);
		for (int term = TERM_RIPPLE; term < PROFILE_TERMS; term++) {
			belief_hold(belief, first + term, widening * units[kind]);
		}
	}
	believe_in_pedestal(size_weights, units[PROFILE_PRESSURE], belief);
	belief_hold(belief, SHIFT_AMPLITUDE, SHIFT_SIGMA);
}
