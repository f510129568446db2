#include "solver/reconstruction/directions.h"

#include <string.h>

/* Relative errors in q: of R*Bt when it states none, and from the position of the boundary. */
static const double DEFAULT_FIELD_SIGMA = 0.005, SHAPE_SIGMA = 0.004;

static void add_landmark(struct directions *directions, double value, double near)
{
	directions->landmarks[directions->landmark_count] = value;
	directions->near[directions->landmark_count++] = near;
}

static void weigh_direction(const struct model *model, int direction, double weights[AMPLITUDES])
{
	static const struct {
		bool of_pressure;
		double psi_n;
	} figures[PROFILE_DIRECTIONS] = {
		[AXIS_CURRENT] = {false, 0},  [MID_CURRENT] = {false, 0.35},
		[EDGE_CURRENT] = {false, 1},  [AXIS_PRESSURE] = {true, 0},
		[MID_PRESSURE] = {true, 0.4}, [EDGE_PRESSURE] = {true, 0.85},
	};
	if (!figures[direction].of_pressure) {
		model_current_weights(figures[direction].psi_n, weights);
		return;
	}
	model_pressure_weights(model, figures[direction].psi_n, weights);
	for (int a = 0; a < AMPLITUDES; a++) {
		weights[a] *= model->r0_m / model->j0_a_per_m2;
	}
}

/* Each direction takes what the ones before it left of the covariance, so they are independent. */
static void find_profile_directions(const struct fit *fit, const struct model *model,
				    double inflation, struct directions *directions)
{
	double left[AMPLITUDES * AMPLITUDES];
	memcpy(left, fit->channels.regression.covariance, sizeof left);
	for (int d = 0; d < PROFILE_DIRECTIONS; d++) {
		double weights[AMPLITUDES], change[AMPLITUDES];
		weigh_direction(model, d, weights);
		double variance = fmax(covariance_along(left, weights, change), 1e-30);
		for (int a = 0; a < AMPLITUDES; a++) {
			directions->push[d][a] =
				PUSH_SIGMAS * inflation * change[a] / sqrt(variance);
			for (int b = 0; b < AMPLITUDES; b++) {
				left[a * AMPLITUDES + b] -= change[a] * change[b] / variance;
			}
		}
	}
}

/* Two fits are neighbours when these figures, and how well they are known, are alike. */
static void add_profile_landmarks(const struct fit *fit, const struct model *model,
				  struct directions *directions)
{
	static const struct {
		int direction;
		double sigmas, share;
	} marks[] = {{AXIS_CURRENT, 0.7, 0}, {EDGE_CURRENT, 1.5, 0}, {MID_PRESSURE, 1, 0.08}};
	for (size_t k = 0; k < sizeof marks / sizeof *marks; k++) {
		double weights[AMPLITUDES], change[AMPLITUDES];
		weigh_direction(model, marks[k].direction, weights);
		double value = amplitudes_dot(weights, model->amplitudes);
		double sigma = sqrt(covariance_along(
			(const double *)fit->channels.regression.covariance, weights, change));
		add_landmark(directions, value,
			     marks[k].sigmas * sigma + marks[k].share * fabs(value));
		add_landmark(directions, log(sigma), 0.2);
	}
}

void directions_find(const struct fit *fit, const struct fit_solution *solution,
		     struct directions *directions)
{
	/* Residuals larger than the sigmas allow mean that the sigmas are too small. */
	int used;
	double chi_squared = channels_chi_squared(&fit->channels, &used);
	double inflation =
		sqrt(fmax(1, chi_squared / int_max(used - fit->channels.fitted_circuits, 1)));
	directions->landmark_count = 0;
	find_profile_directions(fit, &solution->model, inflation, directions);
	add_profile_landmarks(fit, &solution->model, directions);
	add_landmark(directions, log(inflation), 0.2);

	const struct plasma *plasma = &solution->picard.plasma;
	const double *per_amplitude = fit->channels.shape_current_a;
	double change[AMPLITUDES], ip = solution->ip_a;
	double ip_variance = covariance_along((const double *)fit->channels.regression.covariance,
					      per_amplitude, change);
	struct margin_reading field = fit->magnetics->r_bt_tm;
	double field_sigma = isnan(field.sigma) ? DEFAULT_FIELD_SIGMA : field.sigma / field.value;
	double q_sigma = sqrt(square(field_sigma) + square(inflation / ip) * ip_variance +
			      square(SHAPE_SIGMA));
	directions->q_push = PUSH_SIGMAS * q_sigma;
	double radius = sqrt(plasma->area_m2 / M_PI);
	add_landmark(directions, log(fabs(field.value) * plasma->area_m2 / ip), 1.5 * q_sigma);
	add_landmark(directions, log(q_sigma), 0.2);
	add_landmark(directions, radius, 0.02 * radius);
	add_landmark(directions, plasma->axis.r_m, 0.04 * radius);
	add_landmark(directions, plasma->axis.z_m, 0.04 * radius);
	add_landmark(directions, plasma->diverted, 0.5);
}
