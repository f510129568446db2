#include "solver/reconstruction/bounds.h"

enum { SAWTOOTH_BOUND, PRESSURE_BOUND, PRESSURE_BOUNDS = 17 };
enum { BOUNDS = PRESSURE_BOUND + PRESSURE_BOUNDS, SWEEPS_MAX = 200 };

/* Sawteeth flatten the current whenever q on the axis sinks below 1, and it is measured between
 * 0.75 and 1.05 in plasmas that have them. Below the first figure, the second is its prior's width.
 */
static const double SAWTOOTH_Q = 0.95;
static const double SAWTOOTH_Q_SIGMA = 0.1;

static const double SETTLED_SIGMAS = 1e-4;

/* The weighted sum of the amplitudes is at least `least`, or falls short at the cost of a
 * measurement whose sigma is `give`. */
struct bound {
	double weights[AMPLITUDES], least, give;
	double change[AMPLITUDES], variance; /* as regression_variance() gives them */
	double force;
};

static struct bound sawtooth_bound(const struct model *model)
{
	double most_current = model->unit_q_current / SAWTOOTH_Q;
	struct bound bound = {.least = -most_current, .give = SAWTOOTH_Q_SIGMA * most_current};
	model_profile_weights(model, PROFILE_CURRENT, 0, bound.weights);
	for (int a = 0; a < AMPLITUDES; a++) {
		bound.weights[a] = -bound.weights[a];
	}
	return bound;
}

/* A pressure that rises outwards is an interchange wherever q is above 1 and the shear is weak, so
 * it does not last. The bounds crowd at the edge, where the terms are narrow. */
static struct bound pressure_bound(const struct model *model, int index)
{
	struct bound bound = {0};
	double psi_n = 1 - pow(1 - index / (PRESSURE_BOUNDS - 1.0), 1.5);
	model_profile_weights(model, PROFILE_PRESSURE, psi_n, bound.weights);
	return bound;
}

/* One step of Hildreth's method: the bound pushes as hard as it must, and never pulls. True when
 * that moved the amplitudes. */
static bool relax(struct bound *bound, double amplitudes[AMPLITUDES])
{
	double shortfall = bound->least - amplitudes_dot(bound->weights, amplitudes);
	double needed = (shortfall - square(bound->give) * bound->force) /
			(bound->variance + square(bound->give));
	double push = fmax(needed, -bound->force);
	bound->force += push;
	for (int a = 0; push != 0 && a < AMPLITUDES; a++) {
		amplitudes[a] += push * bound->change[a];
	}
	return square(push) * bound->variance > square(SETTLED_SIGMAS);
}

bool bounds_enforce(const struct model *model, bool pressure_falls, struct regression *regression)
{
	struct bound bounds[BOUNDS];
	int count = pressure_falls ? BOUNDS : PRESSURE_BOUND;
	for (int b = 0; b < count; b++) {
		bounds[b] = b == SAWTOOTH_BOUND ? sawtooth_bound(model)
						: pressure_bound(model, b - PRESSURE_BOUND);
		bounds[b].variance =
			regression_variance(regression, bounds[b].weights, bounds[b].change);
	}
	bool moved = true;
	for (int sweep = 0; moved && sweep < SWEEPS_MAX; sweep++) {
		moved = false;
		for (int b = 0; b < count; b++) {
			moved |= relax(&bounds[b], regression->amplitudes);
		}
	}
	bool pressure_held = false;
	for (int b = PRESSURE_BOUND; b < count; b++) {
		pressure_held |= bounds[b].force > 0;
	}
	return pressure_held;
}
