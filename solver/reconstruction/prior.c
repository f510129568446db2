#include "solver/reconstruction/prior.h"

#include "solver/judging/ramp.h"
#include "solver/support/numeric.h"

#include <lapacke.h>

/* Every width is one standard deviation. T's are in units of the mean current density, in which T
 * is about 2.3 on the axis. P's are shares of the pressure's size: the bulk amplitude that would
 * store the same energy. */

/* Two of these span li from 0.7 to 1.5, and pressures from an H-mode's to a peaked L-mode's. */
static const double PEAKING_SIGMA[PROFILES] = {0.6, 0.45};

/* An inductive current diffuses inwards until q on the axis is about 1. If the mean q over the
 * inner half of the flux is well above that, the current is still on its way or is driven off the
 * axis. It is then about as often hollow as not, and a hollow one often has a barrier in its
 * pressure. The means are those of an unrelaxed current; a relaxed one keeps a share of the widths.
 */
static const double RELAXED_Q = 1.3, UNRELAXED_Q = 1.7, RELAXED_SHARE = 0.2;
static const double HOLLOW_MEAN[PROFILES] = {0.35, 0.15}, HOLLOW_SIGMA[PROFILES] = {0.35, 0.2};
static const double HOLLOW_PSI_N = 0.18; /* where the term changes sign; it peaks at 0.3 */

/* A relaxed current follows the conductivity, and so the temperature. The pressure is then tied to
 * it, has no barrier, and is flattened by sawteeth. It keeps this share of its widths: on the axis,
 * from 2.3 to 3.7 times its mean. */
static const double RELAXED_PRESSURE_SHARE = 0.6;

/* A pedestal takes the last tenth of the flux. Its height runs from none in an L-mode to 1 or 1.3
 * in an H-mode, where it holds two fifths of the energy. */
static const double PEDESTAL_PSI_N = 0.935, PEDESTAL_HALF_WIDTH = 0.08;
static const double PEDESTAL_MEAN = 0.5, PEDESTAL_SIGMA = 0.4, PEDESTAL_PLACE_SIGMA = 0.2;

/* H-modes are rare on a limiter. With no X-point inside this psi_N, no pedestal is expected and its
 * widths shrink to this share. */
static const double LIMITED_SADDLE_PSI_N = 1.1, LIMITED_SHARE = 0.5;

/* The pedestal's gradient drives a bootstrap current of about sqrt(r / R) R p', which is this share
 * of P. Collisions lessen it. */
static const double BOOTSTRAP_SHARE = 0.55, BOOTSTRAP_SIGMA = 0.15;

/* What is left is a random function with a Matern 5/2 covariance. It is widest on the axis, where
 * sawteeth and current drive act, and narrow at the cold edge. */
static const double RIPPLE_AXIS_SIGMA = 0.35, RIPPLE_EDGE_SIGMA = 0.08;
static const double RIPPLE_LENGTH = 0.25; /* of correlation, in psi_N */

/* A pressure smaller than this, at a beta_p of 0.03, is lost in the sensors' noise. */
static const double LEAST_PRESSURE_SIZE = 0.1;
static const double BULK_SIGMA = 10;	/* wide enough to say nothing */
static const double SHIFT_SIGMA = 0.03; /* of the plasma's radius */

static double knot_psi_n(int knot)
{
	return (double)knot / PROFILE_BANDS;
}

static double ripple_sigma(double psi_n)
{
	return RIPPLE_AXIS_SIGMA + (RIPPLE_EDGE_SIGMA - RIPPLE_AXIS_SIGMA) * psi_n;
}

static double ripple_covariance(double x, double y)
{
	double distance = sqrt(5) * fabs(x - y) / RIPPLE_LENGTH;
	double correlation = (1 + distance + square(distance) / 3) * exp(-distance);
	return ripple_sigma(x) * ripple_sigma(y) * correlation;
}

/* The leading terms of the Karhunen-Loeve expansion, scaled to amplitudes of unit variance. */
static bool tabulate_ripples(struct prior *prior)
{
	double modes[PROFILE_KNOTS][PROFILE_KNOTS], variances[PROFILE_KNOTS];
	for (int a = 0; a < PROFILE_KNOTS; a++) {
		for (int b = 0; b < PROFILE_KNOTS; b++) {
			modes[a][b] = ripple_covariance(knot_psi_n(a), knot_psi_n(b));
		}
	}
	if (LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', PROFILE_KNOTS, modes[0], PROFILE_KNOTS,
			  variances) != 0) {
		return false;
	}
	for (int term = TERM_RIPPLE; term < PROFILE_TERMS; term++) {
		int mode = PROFILE_KNOTS - 1 - (term - TERM_RIPPLE); /* LAPACK's order is rising */
		for (int knot = 0; knot < PROFILE_KNOTS; knot++) {
			prior->term[term][knot] = sqrt(variances[mode]) * modes[mode][knot];
		}
	}
	return true;
}

static void tabulate_named_terms(struct prior *prior)
{
	for (int knot = 0; knot < PROFILE_KNOTS; knot++) {
		double x = knot_psi_n(knot), off_axis = square(x / HOLLOW_PSI_N);
		double across = (x - PEDESTAL_PSI_N) / PEDESTAL_HALF_WIDTH;
		double bump = fabs(across) < 1 ? square(cos(M_PI / 2 * across)) : 0;
		prior->term[TERM_BULK][knot] = 1 - x;
		prior->term[TERM_PEAKING][knot] = (1 - x) * (1 - 2 * x);
		prior->term[TERM_HOLLOW][knot] = (off_axis - 1) * exp(-off_axis / 2);
		prior->term[TERM_PEDESTAL][knot] = bump;
		prior->term[TERM_PEDESTAL_PLACE][knot] = M_PI * across * bump;
	}
}

bool prior_tabulate(struct prior *prior)
{
	const double bulk_energy = 1.0 / 6; /* the mean of (1 - psi_N)^2 / 2 */
	tabulate_named_terms(prior);
	if (!tabulate_ripples(prior)) {
		return false;
	}
	for (int t = 0; t < PROFILE_TERMS; t++) {
		const double *term = prior->term[t];
		double *tail = prior->tail[t], energy = 0;
		tail[PROFILE_BANDS] = 0;
		for (int k = PROFILE_BANDS - 1; k >= 0; k--) {
			tail[k] = tail[k + 1] + (term[k] + term[k + 1]) / (2 * PROFILE_BANDS);
			energy += (tail[k] + tail[k + 1]) / (2 * PROFILE_BANDS);
		}
		prior->size[t] = energy / bulk_energy;
	}
	return true;
}

static double pressure_size(const struct prior *prior, const double amplitudes[AMPLITUDES])
{
	double size = 0;
	for (int term = 0; term < PROFILE_TERMS; term++) {
		size += prior->size[term] * amplitudes[amplitude_of(PROFILE_PRESSURE, term)];
	}
	return hypot(size, LEAST_PRESSURE_SIZE);
}

/* From 0 for a current that has relaxed to 1 for one that cannot have. */
static double unrelaxed_share(const struct prior *prior, struct prior_guide guide)
{
	double core_current = 0; /* the mean of T over the inner half of the flux */
	for (int term = 0; term < PROFILE_TERMS; term++) {
		double mean = 2 * (prior->tail[term][0] - prior->tail[term][PROFILE_BANDS / 2]);
		core_current += mean * guide.amplitudes[amplitude_of(PROFILE_CURRENT, term)];
	}
	return core_current > 0 ? ramp(guide.unit_q_current / core_current, RELAXED_Q, UNRELAXED_Q)
				: 0;
}

/* Adds that a term of P is this share of the pressure's size, +- sigma. */
static void believe_share(const struct prior *prior, int term, double share, double sigma,
			  struct belief *belief)
{
	double excess[AMPLITUDES] = {0};
	for (int other = 0; other < PROFILE_TERMS; other++) {
		excess[amplitude_of(PROFILE_PRESSURE, other)] = -share * prior->size[other];
	}
	excess[amplitude_of(PROFILE_PRESSURE, term)] += 1;
	belief_add(belief, excess, 0, sigma);
}

static void believe_in_bootstrap(int term, double sigma, struct belief *belief)
{
	double excess[AMPLITUDES] = {0};
	excess[amplitude_of(PROFILE_CURRENT, term)] = 1;
	excess[amplitude_of(PROFILE_PRESSURE, term)] = -BOOTSTRAP_SHARE;
	belief_add(belief, excess, 0, sigma);
}

static void believe_in_pedestal(const struct prior *prior, double diverted, double pressure_unit,
				struct belief *belief)
{
	double unit = pressure_unit * (LIMITED_SHARE + (1 - LIMITED_SHARE) * diverted);
	believe_share(prior, TERM_PEDESTAL, diverted * PEDESTAL_MEAN, PEDESTAL_SIGMA * unit,
		      belief);
	believe_in_bootstrap(TERM_PEDESTAL, BOOTSTRAP_SIGMA * unit, belief);
	double place_sigma = PEDESTAL_PLACE_SIGMA * unit;
	believe_share(prior, TERM_PEDESTAL_PLACE, 0, place_sigma, belief);
	believe_in_bootstrap(TERM_PEDESTAL_PLACE, BOOTSTRAP_SIGMA * place_sigma, belief);
}

static void believe_in_hollow(const struct prior *prior, double unrelaxed,
			      const double units[PROFILES], struct belief *belief)
{
	double share = RELAXED_SHARE + (1 - RELAXED_SHARE) * unrelaxed;
	double current[AMPLITUDES] = {0};
	current[amplitude_of(PROFILE_CURRENT, TERM_HOLLOW)] = 1;
	belief_add(belief, current, unrelaxed * HOLLOW_MEAN[PROFILE_CURRENT],
		   share * HOLLOW_SIGMA[PROFILE_CURRENT] * units[PROFILE_CURRENT]);
	believe_share(prior, TERM_HOLLOW, unrelaxed * HOLLOW_MEAN[PROFILE_PRESSURE],
		      share * HOLLOW_SIGMA[PROFILE_PRESSURE] * units[PROFILE_PRESSURE], belief);
}

void prior_believe(const struct prior *prior, struct prior_guide guide, struct belief *belief)
{
	const double units[PROFILES] = {
		[PROFILE_CURRENT] = 1 / guide.firmness,
		[PROFILE_PRESSURE] = pressure_size(prior, guide.amplitudes) / guide.firmness};
	double unrelaxed = unrelaxed_share(prior, guide);
	const double shares[PROFILES] = {[PROFILE_CURRENT] = 1,
					 [PROFILE_PRESSURE] =
						 RELAXED_PRESSURE_SHARE +
						 (1 - RELAXED_PRESSURE_SHARE) * unrelaxed};
	for (enum profile_kind kind = 0; kind < PROFILES; kind++) {
		double unit = shares[kind] * units[kind];
		belief_hold(belief, amplitude_of(kind, TERM_BULK), BULK_SIGMA);
		belief_hold(belief, amplitude_of(kind, TERM_PEAKING), PEAKING_SIGMA[kind] * unit);
		for (int term = TERM_RIPPLE; term < PROFILE_TERMS; term++) {
			belief_hold(belief, amplitude_of(kind, term), unit);
		}
	}
	believe_in_hollow(prior, unrelaxed, units, belief);
	believe_in_pedestal(prior, ramp(guide.saddle_psi_n, LIMITED_SADDLE_PSI_N, 1),
			    units[PROFILE_PRESSURE], belief);
	belief_hold(belief, SHIFT_AMPLITUDE, SHIFT_SIGMA);
}
