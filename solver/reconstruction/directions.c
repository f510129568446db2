#include "solver/reconstruction/directions.h"

#include <string.h>

/* Relative errors in q: of R*Bt when it states none, and from the position of the boundary. */
static const double DEFAULT_FIELD_SIGMA = 0.005, SHAPE_SIGMA = 0.004;

/* The margin is an integral over the plasma, so it follows means of the profiles over zones, and
 * their finer detail averages out. */
static const struct zone {
	enum profile_kind kind;
	double inner_psi_n, outer_psi_n;
} ZONES[DIRECTIONS - 1] = {
	{PROFILE_CURRENT, 0, 0.25},    /* q in the core */
	{PROFILE_PRESSURE, 0, 0.5},    /* the peaking of the pressure */
	{PROFILE_PRESSURE, 0.85, 1},   /* the pedestal */
	{PROFILE_CURRENT, 0.9, 1},     /* the current that drives the edge */
	{PROFILE_CURRENT, 0.25, 0.5},  /* the shear around the core */
	{PROFILE_PRESSURE, 0.5, 0.85}, /* the gradient where ballooning is strongest */
};

static void weigh_zone(const struct model *model, struct zone zone, double weights[AMPLITUDES])
{
	double beyond[AMPLITUDES];
	model_tail_weights(model, zone.kind, zone.inner_psi_n, weights);
	model_tail_weights(model, zone.kind, zone.outer_psi_n, beyond);
	for (int a = 0; a < AMPLITUDES; a++) {
		weights[a] -= beyond[a];
	}
}

/* Residuals larger than the sigmas allow mean that the channels' variances are too small, by this
 * factor. */
static double understatement(const struct channels *channels)
{
	struct channel_misfit magnetic = channels_misfit(channels),
			      mse = channels_mse_misfit(channels);
	int freedom = int_max(magnetic.used - channels->fitted_circuits, 1);
	double worst = fmax(magnetic.chi_squared / freedom, mse.chi_squared / int_max(mse.used, 1));
	return fmax(worst, 1);
}

/* Of the fit's covariance C, the part C B C comes from the belief, whose precision is B, and the
 * rest from the channels. Only the rest is scaled up. */
static void find_covariance(const struct fit *fit, double covariance[AMPLITUDES * AMPLITUDES])
{
	const struct regression *regression = &fit->channels.regression;
	double factor = understatement(&fit->channels);
	for (int a = 0; a < AMPLITUDES; a++) {
		const double *stated = regression->covariance[a];
		double pulled[AMPLITUDES], believed[AMPLITUDES];
		covariance_along((const double *)fit->belief.precision, stated, pulled);
		regression_variance(regression, pulled, believed);
		for (int b = 0; b < AMPLITUDES; b++) {
			covariance[a * AMPLITUDES + b] =
				believed[b] + factor * (stated[b] - believed[b]);
		}
	}
}

/* Relative, from the errors of R*Bt, the plasma current and the shape. */
static double q_sigma(const struct fit *fit, const struct fit_solution *solution,
		      const double *covariance)
{
	double change[AMPLITUDES];
	double ip_variance = covariance_along(covariance, fit->channels.shape_current_a, change);
	struct margin_reading field = fit->magnetics->r_bt_tm;
	double field_sigma = isnan(field.sigma) ? DEFAULT_FIELD_SIGMA : field.sigma / field.value;
	return sqrt(square(field_sigma) + ip_variance / square(solution->ip_a) +
		    square(SHAPE_SIGMA));
}

/* The zone's mean, less what the earlier directions explain of it. */
static void find_gauge(struct direction *directions, int d, const double weights[AMPLITUDES])
{
	double *gauge = directions[d].gauge;
	for (int a = 0; a < AMPLITUDES; a++) {
		gauge[a] = weights[a] / directions[d].sigma;
	}
	for (int earlier = 0; earlier < d; earlier++) {
		double overlap = amplitudes_dot(gauge, directions[earlier].amplitudes);
		for (int a = 0; a < AMPLITUDES; a++) {
			gauge[a] -= overlap * directions[earlier].gauge[a];
		}
	}
}

/* Each direction takes what those before it left of the covariance, so they are independent: it is
 * a Cholesky factorisation in the zones' means, stopped early. */
void directions_find(const struct fit *fit, const struct fit_solution *solution,
		     struct direction directions[DIRECTIONS])
{
	double left[AMPLITUDES * AMPLITUDES];
	find_covariance(fit, left);
	double of_q = q_sigma(fit, solution, left);
	directions[DIRECTIONS - 1] = (struct direction){.log_field = -of_q, .sigma = of_q};
	for (int d = 0; d < DIRECTIONS - 1; d++) {
		double weights[AMPLITUDES], change[AMPLITUDES];
		weigh_zone(&solution->model, ZONES[d], weights);
		double variance = fmax(covariance_along(left, weights, change), 1e-30);
		directions[d] = (struct direction){.sigma = sqrt(variance)};
		for (int a = 0; a < AMPLITUDES; a++) {
			directions[d].amplitudes[a] = change[a] / directions[d].sigma;
			for (int b = 0; b < AMPLITUDES; b++) {
				left[a * AMPLITUDES + b] -= change[a] * change[b] / variance;
			}
		}
		find_gauge(directions, d, weights);
	}
}
