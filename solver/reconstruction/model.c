#include "solver/reconstruction/model.h"

#include "solver/support/numeric.h"

#include <string.h>

/* The terms of each cubic: the value on the axis, the value at the edge, a bulge and a twist. */
#define TERMS_AT(x) \
	{ \
		1 - (x), (x), 4 * (x) * (1 - (x)), 10 * (x) * (1 - (x)) * (1 - 2 * (x)) \
	}

/* The prior: each term's mean and standard deviation. T is in units of the mean current density,
 * and P's later terms are shares of P's own size. The sensors see little more than one moment of
 * each profile, so these widths are most of the uncertainty in the core. The means describe a
 * current that is a little flatter than linear near the axis, and a pressure near (1 - psi_N)^1.5.
 */
struct term_prior {
	double mean, sigma;
};
static const struct term_prior CURRENT_PRIOR[] = {{0, 10}, {0, 0.1}, {0.08, 0.35}, {0.05, 0.09}};
static const struct term_prior BROAD_PRIOR[] = {{0, 10}, {0.6, 0.5}, {0.5, 0.5}, {0, 0.15}};
static const struct term_prior PRESSURE_PRIOR[] = {{0, 10}, {0.1, 0.15}, {0.4, 0.3}, {0, 0.1}};
static const double SHIFT_SIGMA = 0.03; /* of the plasma's radius */

VECTORISED void model_draw(struct model *model, const struct plasma *restrict plasma, double ip_a,
			   struct shapes *restrict shapes)
{
	model->j0_a_per_m2 = ip_a / plasma->area_m2;
	model->r0_m = plasma->axis.r_m;
	float j0 = (float)model->j0_a_per_m2, per_r0 = (float)(1 / model->r0_m);
	float radius = (float)sqrt(plasma->area_m2 / M_PI);
	shapes->cell_count = plasma->cell_count;
	memcpy(shapes->node, plasma->node, plasma->cell_count * sizeof *shapes->node);
	for (int cell = 0; cell < plasma->cell_count; cell++) {
		float x = plasma->psi_n[cell], current = j0 * plasma->cell_area_m2[cell];
		float outward = plasma->r_m[cell] * per_r0, inward = 1 / outward;
		float terms[PROFILE_TERMS] = TERMS_AT(x);
		for (int k = 0; k < PROFILE_TERMS; k++) {
			shapes->current_a[CURRENT_TERM + k][cell] = current * inward * terms[k];
			shapes->current_a[PRESSURE_TERM + k][cell] =
				current * (outward - inward) * terms[k];
		}
		/* Moves a peaked current up by the amplitude times the plasma's radius. */
		shapes->current_a[SHIFT_TERM][cell] =
			current * (4 - 3 * x) * radius * plasma->psi_n_per_m_z[cell];
	}
}

void model_believe(const struct model *model, double firmness, struct belief *belief)
{
	const struct term_prior *prior = model->broad ? BROAD_PRIOR : CURRENT_PRIOR;
	const double *p = model->amplitudes + PRESSURE_TERM;
	double pressure_size = hypot(p[0] + p[1] + p[2], 0.1);
	for (int k = 0; k < PROFILE_TERMS; k++) {
		double current[AMPLITUDES] = {0};
		current[CURRENT_TERM + k] = 1;
		belief_add(belief, current, prior[k].mean, prior[k].sigma / firmness);
		double pressure[AMPLITUDES] = {[PRESSURE_TERM] = -PRESSURE_PRIOR[k].mean};
		pressure[PRESSURE_TERM + k] = 1;
		belief_add(belief, pressure, 0,
			   PRESSURE_PRIOR[k].sigma / firmness * (k == 0 ? 1 : pressure_size));
	}
	belief->precision[SHIFT_TERM][SHIFT_TERM] += 1 / square(SHIFT_SIGMA);
}

static void weigh(const double terms[PROFILE_TERMS], double current, double pressure,
		  double weights[AMPLITUDES])
{
	for (int k = 0; k < PROFILE_TERMS; k++) {
		weights[CURRENT_TERM + k] = current * terms[k];
		weights[PRESSURE_TERM + k] = pressure * terms[k];
	}
	weights[SHIFT_TERM] = 0;
}

/* From psi_n to the edge, by Simpson's rule, which is exact for cubics. */
static void weigh_integral(double psi_n, double current, double pressure,
			   double weights[AMPLITUDES])
{
	double halfway = (psi_n + 1) / 2, integrals[PROFILE_TERMS];
	const double inner[] = TERMS_AT(psi_n), middle[] = TERMS_AT(halfway),
		     edge[] = TERMS_AT(1.0);
	for (int k = 0; k < PROFILE_TERMS; k++) {
		integrals[k] = (1 - psi_n) * (inner[k] + 4 * middle[k] + edge[k]) / 6;
	}
	weigh(integrals, current, pressure, weights);
}

void model_current_weights(double psi_n, double weights[AMPLITUDES])
{
	weigh((const double[])TERMS_AT(psi_n), 1, 0, weights);
}

void model_pressure_weights(const struct model *model, double psi_n, double weights[AMPLITUDES])
{
	weigh_integral(psi_n, 0, model->j0_a_per_m2 / model->r0_m, weights);
}

void model_field_weights(const struct model *model, double psi_n, double weights[AMPLITUDES])
{
	double scale = MU0 * model->j0_a_per_m2 * model->r0_m;
	weigh_integral(psi_n, scale, -scale, weights);
}

/* Hildreth's method: each bound in turn pushes as hard as it must, and never pulls. */
bool model_keep_pressure_positive(const struct model *model, struct regression *regression)
{
	enum { BOUNDS = 12, SWEEPS = 200 };
	double weights[BOUNDS][AMPLITUDES], change[BOUNDS][AMPLITUDES], variance[BOUNDS];
	double *x = regression->amplitudes, force[BOUNDS] = {0};
	for (int b = 0; b < BOUNDS; b++) {
		model_pressure_weights(model, 0.995 * b / (BOUNDS - 1), weights[b]);
		variance[b] =
			covariance_along((double *)regression->covariance, weights[b], change[b]);
	}
	for (int sweep = 0; sweep < SWEEPS; sweep++) {
		bool moved = false;
		for (int b = 0; b < BOUNDS; b++) {
			double push = -amplitudes_dot(weights[b], x) / variance[b];
			push = push > -force[b] ? push : -force[b];
			force[b] += push;
			for (int a = 0; push != 0 && a < AMPLITUDES; a++) {
				x[a] += push * change[b][a];
			}
			moved |= square(push) * variance[b] > 1e-8;
		}
		if (!moved) {
			return sweep > 0;
		}
	}
	return true;
}

void model_sample(const struct model *model, struct sources *sources)
{
	const double *x = model->amplitudes;
	for (int k = 0; k < SOURCE_POINTS; k++) {
		double psi_n = (double)k / (SOURCE_POINTS - 1), current = 0, pressure = 0;
		const double terms[] = TERMS_AT(psi_n);
		for (int t = 0; t < PROFILE_TERMS; t++) {
			current += x[CURRENT_TERM + t] * terms[t];
			pressure += x[PRESSURE_TERM + t] * terms[t];
		}
		sources_set(sources, k, model->j0_a_per_m2 * current, model->j0_a_per_m2 * pressure,
			    model->r0_m);
	}
}
