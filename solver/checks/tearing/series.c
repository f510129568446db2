#include "solver/checks/tearing/series.h"

#include "solver/support/numeric.h"

#include <assert.h>
#include <string.h>

/* The polynomial through values at `count` places: weights[power * count + place]. */
static void fit_powers(int count, const double *places, double *weights)
{
	memset(weights, 0, sizeof *weights * count * count);
	for (int place = 0; place < count; place++) {
		double *lagrange = weights + place; /* grows by one factor at a time */
		lagrange[0] = 1;
		for (int other = 0; other < count; other++) {
			for (int power = count - 1; other != place && power >= 0; power--) {
				double lower = power > 0 ? lagrange[(power - 1) * count] : 0;
				lagrange[power * count] =
					(lower - places[other] * lagrange[power * count]) /
					(places[place] - places[other]);
			}
		}
	}
}

void series_rule_make(struct series_rule *rule, const struct basis *basis)
{
	enum { NODES = WINDOW_ORDER + 1 };
	for (int g = 0; g < WINDOW_ORDER; g++) {
		rule->z[g] = basis->points[g] - 1;
		rule->z[WINDOW_ORDER + g] = basis->points[g];
	}
	fit_powers(WINDOW_POINTS, rule->z, (double *)rule->fit);
	double by_power[NODES][NODES];
	fit_powers(NODES, basis->nodes, (double *)by_power);
	for (int node = 0; node < NODES; node++) {
		for (int power = 0; power < NODES; power++) {
			rule->basis[node][power] = by_power[power][node];
		}
	}
}

struct window window_at(const struct energy *energy, const struct series_rule *rule, int node)
{
	const struct mesh *mesh = &energy->layout->mesh;
	struct band band = mesh->bands[node];
	int first_m = mesh->m_low + TILE * band.first;
	assert(energy->layout->stencil == 1 && band_size(mesh->bands[node - 1]) == band_size(band));
	return (struct window){.energy = energy,
			       .rule = rule,
			       .node = node,
			       .size = band_size(band),
			       .first_m = first_m,
			       .resonant = mesh->resonant_m[node] - first_m};
}

static int first_point(const struct window *window)
{
	return (window->node - 1) * WINDOW_ORDER;
}

/* result -= (the matrix whose lower tiles are those of `lower`, and whose upper ones are the
 * adjoints of those of `upper`) x */
static void apply_whole(const struct kernels *kernels, struct block lower, struct block upper,
			const struct strip *x, struct strip *result)
{
	kernels->apply(lower, x, result);
	kernels->apply_adjoint(upper, x, result);
}

INLINED void scale_strips(int size, const double *factors, const struct strip *from,
			  struct strip *to)
{
	for (int s = 0; s < size; s++) {
		for (int i = 0; i < TILE; i++) {
			to[s].re[i] = factors[TILE * s + i] * from[s].re[i];
			to[s].im[i] = factors[TILE * s + i] * from[s].im[i];
		}
	}
}

/* The density is a form in y' = y_z / d_psi and X = y / k, for each unit of psi. */
INLINED void apply_at(const struct window *window, int place, const struct state *state,
		      struct state *result)
{
	const struct energy *energy = window->energy;
	const struct quadrature_point *point = &energy->layout->points[first_point(window) + place];
	const struct block *parts = energy->densities[point->first_station].parts;
	int size = window->size, resonant = window->resonant;
	double z = window->rule->z[place], x_per_w[MARGIN_HARMONICS_MAX];
	assert(resonant >= 0 && resonant < TILE * size);
	for (int h = 0; h < TILE * size; h++) {
		x_per_w[h] = 1 / (window->first_m + h - point->nq);
	}
	x_per_w[resonant] *= z;

	/* Both are negated, as the kernels subtract. */
	struct strip slope[STRIPS_MAX], x[STRIPS_MAX];
	memset(slope, 0, size * sizeof *slope);
	memset(x, 0, size * sizeof *x);
	for (int s = 0; s < size; s++) {
		strip_add(&slope[s], -1 / point->d_psi, &state->slope[s]);
		strip_add(&x[s], -1, &state->value[s]);
		result->slope[s] = (struct strip){0};
		result->value[s] = (struct strip){0};
		strip_add(&result->value[s], -point->current_slope, &state->value[s]);
	}
	strips_set(result->value, resonant, z * strips_get(result->value, resonant));
	scale_strips(size, x_per_w, x, x);

	const struct kernels *kernels = energy->kernels;
	apply_whole(kernels, parts[DENSITY_SLOPE_SLOPE], parts[DENSITY_SLOPE_SLOPE], slope,
		    result->slope);
	apply_whole(kernels, parts[DENSITY_SLOPE_X], parts[DENSITY_X_SLOPE], x, result->slope);
	apply_whole(kernels, parts[DENSITY_X_SLOPE], parts[DENSITY_SLOPE_X], slope, result->value);
	apply_whole(kernels, parts[DENSITY_X_X], parts[DENSITY_X_X], x, result->value);
	assert(resonant >= 0 && resonant < TILE * size);
	for (int h = 0; h < TILE * size; h++) {
		x_per_w[h] *= point->d_psi;
	}
	scale_strips(size, x_per_w, result->value, result->value);
}

VECTORISED void series_apply(const struct window *window, const struct state *state,
			     struct state terms[SERIES_TERMS])
{
	for (int power = 0; power < SERIES_TERMS; power++) {
		memset(terms[power].slope, 0, window->size * sizeof(struct strip));
		memset(terms[power].value, 0, window->size * sizeof(struct strip));
	}
	for (int place = 0; place < WINDOW_POINTS; place++) {
		struct state there;
		apply_at(window, place, state, &there);
		for (int power = 0; power < SERIES_TERMS; power++) {
			double weight = window->rule->fit[power][place];
			for (int s = 0; s < window->size; s++) {
				strip_add(&terms[power].slope[s], weight, &there.slope[s]);
				strip_add(&terms[power].value[s], weight, &there.value[s]);
			}
		}
	}
}

void series_bending(const struct window *window, struct block bending)
{
	const struct energy *energy = window->energy;
	const struct quadrature_point *points = &energy->layout->points[first_point(window)];
	for (int tile = 0; tile < window->size * (window->size + 1) / 2; tile++) {
		const struct tile *tiles[WINDOW_POINTS];
		double weights[WINDOW_POINTS];
		for (int place = 0; place < WINDOW_POINTS; place++) {
			const struct density *density =
				&energy->densities[points[place].first_station];
			tiles[place] = &density->parts[DENSITY_SLOPE_SLOPE].tiles[tile];
			weights[place] = window->rule->fit[0][place] / points[place].d_psi;
		}
		struct blend blend = {.count = WINDOW_POINTS, .tiles = tiles, .weights = weights};
		energy->kernels->blend(&blend, &bending.tiles[tile]);
	}
}
