/* With g = |grad psi|^2, P = mu0 p', the Jacobian J and the normal curvature kappa, the energy is
 * the integral over theta of
 *
 *   (1 / g + S^2 g / B^2) X'^2 / J - P (2 J kappa / sqrt(g) + S (F / B^2)') X^2.
 *
 * This form has no terms that cancel, which in a pedestal would need ten times the points. */
#include "solver/checks/ballooning/trace.h"

#include "solver/surfaces/hamada.h"

enum { MARGIN = 2 }; /* points repeated at each end, for the differences */

/* What is constant on the surface. */
struct surface {
	double span, f_tm, jacobian, q_prime, mu0_p_prime;
	double scale;	       /* of the energy */
	double current_weight; /* <1 / g> / <B^2 / g> */
};

/* The field on each ray. Those that are differenced start MARGIN points early. */
struct field {
	double poloidal[LINE_POINTS];
	double tangent_r[LINE_POINTS + 2 * MARGIN], tangent_z[LINE_POINTS + 2 * MARGIN];
	double per_b_squared[LINE_POINTS + 2 * MARGIN];
};

INLINED void wrap(double *values)
{
	for (int k = 0; k < MARGIN; k++) {
		values[k] = values[LINE_POINTS + k];
		values[LINE_POINTS + MARGIN + k] = values[MARGIN + k];
	}
}

/* For each step from ray to ray, to fourth order. */
INLINED double change_at(const double *values, int k)
{
	const double *at = values + MARGIN + k;
	return (8 * (at[1] - at[-1]) - (at[2] - at[-2])) * (1.0 / 12);
}

INLINED void fill_field(const struct surface *on, const struct hamada *chart, struct field *field)
{
#pragma omp simd
	for (int k = 0; k < LINE_POINTS; k++) {
		double speed = sqrt(square(chart->r_theta_m[k]) + square(chart->z_theta_m[k]));
		double per_speed = 1 / speed, poloidal = speed * (1 / on->jacobian);
		double r_squared = square(chart->r_m[k]);
		field->poloidal[k] = poloidal;
		field->tangent_r[MARGIN + k] = chart->r_theta_m[k] * per_speed;
		field->tangent_z[MARGIN + k] = chart->z_theta_m[k] * per_speed;
		field->per_b_squared[MARGIN + k] =
			r_squared / (square(poloidal) * r_squared + square(on->f_tm));
	}
	wrap(field->tangent_r);
	wrap(field->tangent_z);
	wrap(field->per_b_squared);
}

/* Leaves in shear_per_factor its rise over each point. */
INLINED void fill_points(const struct surface *on, const struct fan *fan,
			 const struct contour *contour, const struct hamada *chart,
			 const struct field *field, struct field_line *line)
{
#pragma omp simd
	for (int k = 0; k < LINE_POINTS; k++) {
		double r = chart->r_m[k], per_r = 1 / r, toroidal = on->f_tm * per_r;
		double poloidal = field->poloidal[k], per_gradient = per_r / poloidal;
		double per_g = square(per_gradient),
		       per_b_squared = field->per_b_squared[MARGIN + k];
		double t_r = field->tangent_r[MARGIN + k], t_z = field->tangent_z[MARGIN + k];
		double path =
			on->jacobian * chart->theta_rate[k] * (TAU / LINE_POINTS); /* J dtheta */
		double bending = on->scale / path;

		/* How far the same field line on the next surface is turned round the torus. */
		double slip = chart->theta_prime[k];
		double ray_rate = 1 / (on->span * contour->slope[k]);
		double sideways = ray_rate * (fan->cosine[k] * t_r + fan->sine[k] * t_z) -
				  slip * on->jacobian * poloidal;
		double shear = on->q_prime * chart->theta[k] + chart->nu_prime[k] -
			       slip * chart->nu_theta[k] - sideways * toroidal * per_gradient;

		/* J dtheta kappa, from the surface's bend in its plane and round the torus. */
		double turn =
			t_r * change_at(field->tangent_z, k) - t_z * change_at(field->tangent_r, k);
		double curvature =
			-per_b_squared * (poloidal * turn + path * square(toroidal) * t_z * per_r);

		double pressure = on->mu0_p_prime;
		line->bending[k] = (float)(bending * per_g);
		line->bending_per_s2[k] = (float)(bending * square(r * poloidal) * per_b_squared);
		line->drive[k] = (float)(on->scale * pressure * 2 * curvature * per_gradient);
		line->drive_per_s[k] = (float)(on->scale * pressure * on->f_tm *
					       change_at(field->per_b_squared, k));
		line->shear[k] = (float)shear;
		double b_squared = square(poloidal) + square(toroidal);
		line->shear_per_factor[k] = (float)(path * pressure * on->f_tm * per_g *
						    (1 - on->current_weight * b_squared));
	}
}

static void accumulate(float *rises)
{
	float integral = -rises[0] / 2;
	for (int k = 0; k < LINE_POINTS; k++) {
		float rise = rises[k];
		rises[k] = integral + rise / 2;
		integral += rise;
	}
}

VECTORISED double field_line_trace(const struct equilibrium *equilibrium, const struct fan *fan,
				   struct contour *contour, double rho, struct field_line *line)
{
	if (!contour_move(contour, fan, rho)) {
		return NAN;
	}
	double memory[HAMADA_ARRAYS * LINE_POINTS], psi_n = square(rho);
	struct hamada chart = hamada_chart(equilibrium, fan, contour, memory);
	const double *scalars = chart.scalars;
	struct surface on = {
		.span = equilibrium->psi_span,
		.f_tm = profile_value(&equilibrium->f_tm, psi_n),
		.jacobian = scalars[SCALAR_JACOBIAN],
		.q_prime = scalars[SCALAR_Q_PRIME],
		.mu0_p_prime = profile_slope(&equilibrium->mu0_p, psi_n) / equilibrium->psi_span,
		.scale = scalars[SCALAR_JACOBIAN] * psi_n / scalars[SCALAR_INVERSE_G],
		.current_weight = scalars[SCALAR_INVERSE_G] / scalars[SCALAR_FIELD],
	};
	struct field field;
	fill_field(&on, &chart, &field);
	fill_points(&on, fan, contour, &chart, &field, line);
	accumulate(line->shear_per_factor);
	line->q_prime = on.q_prime;
	line->mercier = hamada_mercier(scalars, psi_n, on.f_tm, on.mu0_p_prime);
	return scalars[SCALAR_Q];
}
