#include "solver/judging/core_rule.h"

#include "solver/judging/ramp.h"

/* The internal kink reaches beyond q = 1, to where the field lines are bent enough to stop it.
 * Held only inside q = 1, the margin has a hole at q0 = 0.97; held inside 1.05 it has none. */
static const double HELD_Q = 1.05, WIDER_Q = 1.10;

/* A surface counts in full this far below either q, and not at all this far above it. */
static const double SOFTNESS = 0.01;

/* A hold this narrow changes the margin by less than its error's floor. */
static const double RHO_MIN = 0.02;

/* Twice the gain from the wider hold covers the distance to the free margin near the beta limit,
 * where holding is most optimistic. */
static const double OPTIMISM_FACTOR = 2;

/* A crash flattens the pressure in the zone. Machines live with one that reaches two thirds of the
 * minor radius, as at q95 = 2.4, and with a beta_p near 1 in a small zone, as in heated H-modes,
 * but not with both. The product measures the energy set free. Measured sawteeth reach 0.14, and
 * twice that is trusted. No such bound is sharp, so doubt grows to the whole margin before it is
 * reached.
 */
static const struct bound {
	double trusted, doubted, most;
} VOLUME_SHARE = {0.42, 0.5, 0.55}, CRASH = {0.28, 0.36, 0.42};

static const double FLAT_WITHIN = 0.012;   /* in q: what a force-balance error of 1% moves it by */
static const double FLAT_WIDTH_MIN = 0.1;  /* in rho; a sheared rational's zone is narrower */
static const double FLAT_START_MAX = 0.25; /* in rho; further out, q is well known */

static double share_below(double q, double q_limit)
{
	return ramp(q, q_limit + SOFTNESS, q_limit - SOFTNESS);
}

/* The largest rho * share_below(q). Unlike the outermost crossing of q_limit, this does not jump
 * when a flat or hollow q dips through it. */
static double radius_below(struct q_samples samples, double q_limit)
{
	double radius = 0, full_q = q_limit - SOFTNESS;
	for (int i = 0; i + 1 < samples.count; i++) {
		double q = samples.q[i], next_q = samples.q[i + 1];
		radius = fmax(radius, samples.rho[i + 1] * share_below(next_q, q_limit));
		if (q < full_q && next_q > full_q) {
			double width = samples.rho[i + 1] - samples.rho[i];
			radius = fmax(radius, samples.rho[i] + width * ramp(full_q, q, next_q));
		}
	}
	return radius;
}

struct core_zone core_rule_zone(struct q_samples samples)
{
	double rho = radius_below(samples, HELD_Q), q_min = INFINITY;
	if (rho < RHO_MIN) {
		return (struct core_zone){0};
	}
	for (int i = 0; i < samples.count; i++) {
		q_min = fmin(q_min, samples.q[i]);
	}
	return (struct core_zone){
		.rho = rho,
		.wider_rho = radius_below(samples, WIDER_Q),
		.strength = ramp(q_min, HELD_Q + SOFTNESS, HELD_Q - 2 * SOFTNESS),
	};
}

bool core_rule_is_sawtooth(struct core_size size)
{
	return size.volume_share < VOLUME_SHARE.most &&
	       size.volume_share * size.beta_p < CRASH.most;
}

double core_rule_doubt(struct core_zone zone, struct core_size size, struct held_margins margins)
{
	double gain = fmax(margins.held_wider - margins.held, 0);
	double oversize = fmax(ramp(size.volume_share, VOLUME_SHARE.trusted, VOLUME_SHARE.doubted),
			       ramp(size.volume_share * size.beta_p, CRASH.trusted, CRASH.doubted));
	return OPTIMISM_FACTOR * zone.strength * gain + oversize * fmax(margins.held, 0);
}

static bool is_flat(struct q_samples samples, int i, double rational)
{
	return i >= 0 && i < samples.count && fabs(samples.q[i] - rational) < FLAT_WITHIN;
}

double core_rule_flat_zone(struct q_samples samples, double rational, double rho)
{
	int inner = 0;
	while (inner + 1 < samples.count && samples.rho[inner + 1] < rho) {
		inner++;
	}
	if (!is_flat(samples, inner, rational)) {
		return 0;
	}
	int outer = inner;
	while (is_flat(samples, inner - 1, rational)) {
		inner--;
	}
	while (is_flat(samples, outer + 1, rational)) {
		outer++;
	}
	/* On the axis itself there is no shear, however narrow the zone. */
	bool on_axis = inner == 0;
	bool wide_and_central = samples.rho[inner] < FLAT_START_MAX &&
				samples.rho[outer] - samples.rho[inner] > FLAT_WIDTH_MIN;
	return on_axis || wide_and_central ? fmax(samples.rho[outer], rho) : 0;
}
