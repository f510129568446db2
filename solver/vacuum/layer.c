#include "solver/vacuum/layer.h"

#include "solver/vacuum/green.h"

#include <assert.h>

enum { CORRECTED = 10, BATCH = 128, DIAGONALS_PER_TASK = 16 };

/* The trapezoidal rule for -log|t| f(t) is corrected by the sum of w_j (f(j) + f(-j)), where the
 * sum of w_j j^(2 l) is -zeta'(-2 l) for l = 0 to 10: Wu and Martinsson's zeta correction. Unlike
 * Kress's rule it needs the logarithm's coefficient only nearby; far away that grows as exp(n). */
static const double ZETA_WEIGHT[CORRECTED + 1] = {
	0.86565897758717306,	0.064710947538099713,	-0.014713216245694561,
	0.0042443135710226826,	-0.0012197460912636138, 0.00031561549213363501,
	-6.8908006545695796e-5, 1.1956563364798573e-5,	-1.5294598200497021e-6,
	1.2742317260288417e-7,	-5.1669698312970372e-9,
};

struct layer {
	const struct vacuum_edge *edge;
	int n;
	double *potential, *flux;
};

/* Pairs each of `count` points from `first` with the one `apart` further on. One Green's function
 * serves both directions. */
VECTORISED static void fill_pairs(const struct layer *layer, int apart, int first, int count)
{
	const struct vacuum_edge *edge = layer->edge;
	const double *r = edge->r + first, *z = edge->z + first;
	const double *dr = edge->dr + first, *dz = edge->dz + first;
	double inverse[BATCH], excess[BATCH], value[BATCH], below[BATCH], back[BATCH], forth[BATCH];
	int n = layer->n, size = edge->count;
	assert(count > 0 && count <= BATCH);
	for (int i = 0; i < count; i++) {
		inverse[i] = 1 / (r[i] * r[i + apart]);
		excess[i] = 0.5 * inverse[i] *
			    (square(r[i] - r[i + apart]) + square(z[i] - z[i + apart]));
	}
	green_legendre_q(n, count, excess, value, below);
	if (apart <= CORRECTED) {
		green_legendre_p(n, count, excess, back, forth);
		for (int i = 0; i < count; i++) {
			value[i] += ZETA_WEIGHT[apart] * back[i];
			below[i] += ZETA_WEIGHT[apart] * forth[i];
		}
	}
	for (int i = 0; i < count; i++) {
		int j = i + apart;
		double scale = sqrt(inverse[i]) * (1 / TAU);
		double slope = green_slope(n, excess[i], value[i], below[i]);
		double across_r = (r[i] - r[j]) * inverse[i], across_z = (z[i] - z[j]) * inverse[i];
		back[i] = scale * green_flux(excess[i], value[i], slope,
					     r[i] * (across_r * dz[i] - across_z * dr[i]), dz[i]);
		forth[i] = scale * green_flux(excess[i], value[i], slope,
					      r[j] * (across_z * dr[j] - across_r * dz[j]), dz[j]);
		value[i] *= scale;
	}
	for (int k = 0; k < count; k++) {
		int i = first + k, j = i + apart < size ? i + apart : i + apart - size;
		layer->potential[i + j * size] = layer->potential[j + i * size] = value[k];
		layer->flux[i + j * size] = back[k];
		layer->flux[j + i * size] = forth[k];
	}
}

static void fill_diagonals(void *context, int task, int member)
{
	(void)member;
	const struct layer *layer = context;
	int size = layer->edge->count;
	int last = int_min((task + 1) * DIAGONALS_PER_TASK, size / 2);
	for (int apart = task * DIAGONALS_PER_TASK + 1; apart <= last; apart++) {
		int pairs = 2 * apart == size ? apart : size;
		for (int first = 0; first < pairs; first += BATCH) {
			fill_pairs(layer, apart, first, int_min(BATCH, pairs - first));
		}
	}
}

bool layer_matrices(const struct vacuum_edge *edge, int n, struct team *team,
		    const struct deadline *deadline, double *potential, double *flux)
{
	struct layer layer = {edge, n, potential, flux};
	int size = edge->count;
	int tasks = (size / 2 + DIAGONALS_PER_TASK - 1) / DIAGONALS_PER_TASK;
	if (!team_run_until(team, tasks, fill_diagonals, &layer, deadline)) {
		return false;
	}
	/* A point's own terms: the limit Q -> log(8 R / distance) + finite part, the curvature's
	 * share of the flux, and the layer's jump of one half. */
	double constant = green_finite_part(n) + 2 * ZETA_WEIGHT[0];
	for (int i = 0; i < size; i++) {
		double r = edge->r[i], normal_r = edge->dz[i];
		double own = (log(8 * r / edge->arc[i]) + constant) / (TAU * r);
		potential[i + i * size] = own;
		flux[i + i * size] =
			(normal_r / r - edge->turn[i]) / (2 * TAU) - 0.5 * own * normal_r - 0.5;
	}
	return true;
}
