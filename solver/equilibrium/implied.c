#include "solver/equilibrium/implied.h"

#include <lapacke.h>

/* The unknowns are a and b at each knot in turn, so each couples to the next three. */
enum { UNKNOWNS = 2 * IMPLIED_KNOTS, BAND = 4 };

/* Before the map is seen, a correction is expected to be about this share of the current, and to
 * change by the second from one knot to the next. That ties down b near the axis, where R hardly
 * varies, and any knot that a coarse grid has no node for. */
static const double PRIOR_SIZE = 0.2, PRIOR_STEP = 0.02;

/* Half the knots are spread evenly, and half crowd into about this much of psi_N at the edge. */
static const double PEDESTAL_WIDTH = 0.15;

/* The two knots on either side of a surface. */
struct place {
	int knot;
	double weights[2];
};

INLINED struct place place_of(double psi_n)
{
	double inward = 1 - lesser(psi_n > 0 ? psi_n : 0, 1);
	double crowded = inward * (1 + PEDESTAL_WIDTH) / (inward + PEDESTAL_WIDTH);
	double at = (IMPLIED_KNOTS - 1) * (1 - (inward + crowded) / 2);
	int knot = int_clamp((int)at, 0, IMPLIED_KNOTS - 2);
	return (struct place){knot, {1 - (at - knot), at - knot}};
}

/* The normal equations, in LAPACK's lower band storage. */
struct normal {
	double matrix[UNKNOWNS][BAND], right[UNKNOWNS];
};

INLINED void add_node(struct normal *normal, double psi_n, double x, double residual)
{
	struct place place = place_of(psi_n);
	const double row[BAND] = {place.weights[0], place.weights[0] * x, place.weights[1],
				  place.weights[1] * x};
	for (int i = 0; i < BAND; i++) {
		normal->right[2 * place.knot + i] += row[i] * residual;
		for (int j = i; j < BAND; j++) {
			normal->matrix[2 * place.knot + i][j - i] += row[i] * row[j];
		}
	}
}

/* `noise` is a node's error as a share of the current. */
static void add_prior(struct normal *normal, double noise)
{
	double size_weight = square(noise / PRIOR_SIZE), step_weight = square(noise / PRIOR_STEP);
	for (int i = 0; i < UNKNOWNS; i++) {
		normal->matrix[i][0] += size_weight;
		if (i + 2 < UNKNOWNS) {
			normal->matrix[i][0] += step_weight;
			normal->matrix[i + 2][0] += step_weight;
			normal->matrix[i][2] -= step_weight;
		}
	}
}

/* F^2 / 2 on the axis changes by the integral of the correction to F F'. */
static double axis_q_shift(const struct implied *implied, const struct profile *f_tm,
			   double psi_span)
{
	enum { STEPS = 32 };
	double sum = 0;
	for (int i = 0; i < STEPS; i++) {
		sum += implied_correction(implied, (i + 0.5) / STEPS).ff_prime * psi_span / STEPS;
	}
	return fabs(sum) / square(profile_value(f_tm, 0));
}

VECTORISED struct implied implied_fit(const struct balance_nodes *nodes, const struct profile *f_tm,
				      const struct profile *mu0_p, double psi_span)
{
	double mean_r_squared = 0, source = 0, misfit = 0;
	for (int k = 0; k < nodes->count; k++) {
		mean_r_squared += nodes->r_squared[k];
	}
	mean_r_squared /= nodes->count;
	struct normal normal = {0};
	for (int k = 0; k < nodes->count; k++) {
		double psi_n = nodes->psi_n[k], map = psi_span * nodes->delta_star[k];
		double slopes = nodes->r_squared[k] * profile_slope(mu0_p, psi_n) +
				profile_value(f_tm, psi_n) * profile_slope(f_tm, psi_n);
		double residual = map + slopes / psi_span;
		add_node(&normal, psi_n, nodes->r_squared[k] / mean_r_squared - 1, residual);
		source += square(map);
		misfit += square(residual);
	}
	struct implied implied = {.misfit.residual = sqrt(misfit / source)};
	add_prior(&normal, implied.misfit.residual);
	/* It fails only when there is no residual, and so no prior and nothing to correct. */
	if (LAPACKE_dpbsv_work(LAPACK_COL_MAJOR, 'L', UNKNOWNS, BAND - 1, 1, normal.matrix[0], BAND,
			       normal.right, UNKNOWNS) == 0) {
		for (int knot = 0; knot < IMPLIED_KNOTS; knot++) {
			double a = normal.right[2 * knot], b = normal.right[2 * knot + 1];
			implied.knots[knot] = (struct correction){-b / mean_r_squared, b - a};
		}
	}
	implied.misfit.q_shift = axis_q_shift(&implied, f_tm, psi_span);
	return implied;
}

struct correction implied_correction(const struct implied *implied, double psi_n)
{
	struct place place = place_of(psi_n);
	struct correction sum = {0};
	for (int i = 0; i < 2; i++) {
		struct correction at = implied->knots[place.knot + i];
		sum.mu0_p_prime += place.weights[i] * at.mu0_p_prime;
		sum.ff_prime += place.weights[i] * at.ff_prime;
	}
	return sum;
}
