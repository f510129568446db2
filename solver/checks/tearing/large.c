#include "solver/checks/tearing/large.h"

#include "solver/support/numeric.h"

#include <string.h>

static void clear_state(struct state *state, int size)
{
	memset(state->slope, 0, size * sizeof *state->slope);
	memset(state->value, 0, size * sizeof *state->value);
}

/* With F the matrix of y_z, the leading order is F slope + coupling = momentum unit, and its force
 * must be (e - 1) momentum. That is the indicial equation. Leaves the slope in large->power. */
static bool solve_leading_order(struct large *large, const struct window *window)
{
	const struct kernels *kernels = window->energy->kernels;
	int size = window->size;
	struct state *state = &large->power.state;
	clear_state(state, size);
	strips_set(state->value, window->resonant, 1);
	series_apply(window, state, large->power.terms);
	struct state *on_surface = &large->power.terms[0];
	struct strip unit[STRIPS_MAX], *coupling = on_surface->slope;
	memcpy(unit, state->value, size * sizeof *unit);
	kernels->solve(large->factor, unit);
	kernels->solve(large->factor, coupling);

	double yielding = strips_dot(size, unit, unit), mixed = strips_dot(size, unit, coupling);
	double well = creal(strips_get(on_surface->value, window->resonant)) -
		      strips_dot(size, coupling, coupling);
	large->root = sqrt(square(mixed + 0.5) + yielding * well);
	large->exponent = 0.5 - large->root;
	large->bending = 1 / yielding;
	large->momentum = (large->exponent + mixed) / yielding;
	for (int s = 0; s < size; s++) {
		strip_add(&state->slope[s], large->momentum, &unit[s]);
		strip_add(&state->slope[s], -1, &coupling[s]);
	}
	kernels->solve_adjoint(large->factor, state->slope);
	strips_set(state->slope, window->resonant, large->exponent);
	return large->root > 0;
}

bool large_make(struct large *large, const struct window *window, struct arena *arena)
{
	int size = window->size;
	large->factor = block_take_lower(arena, size);
	if (arena->exhausted) {
		return false;
	}
	series_bending(window, large->factor);
	if (!window->energy->kernels->factor(large->factor) ||
	    !solve_leading_order(large, window)) {
		return false;
	}
	struct state *resonant = &large->resonant.state, *others = &large->others.state;
	clear_state(resonant, size);
	strips_set(resonant->slope, window->resonant, 1);
	strips_set(resonant->value, window->resonant, 1);
	clear_state(others, size);
	memcpy(others->value, large->power.state.slope, size * sizeof *others->value);
	strips_set(others->value, window->resonant, 0);

	series_apply(window, &large->power.state, large->power.terms);
	series_apply(window, resonant, large->resonant.terms);
	series_apply(window, others, large->others.terms);

	/* These are a total derivative, which is integrated apart. */
	memset(large->power.terms[0].slope, 0, size * sizeof(struct strip));
	strips_set(large->power.terms[0].value, window->resonant, 0);
	return true;
}

/* The integrals from 0 to 1 of t^p, t^p l and t^p l^2. The one power that makes the first diverge
 * as 1 / e comes with opposite signs on the two sides, so it is left out. */
static double moment(double exponent, int power)
{
	return power == -1 ? 0 : 1 / (exponent + power + 1);
}

static double log_moment(double e, double p)
{
	return -1 / ((p + 1) * (p + 1 + e));
}

static double log_squared_moment(double e, double p)
{
	return 2 / ((p + 1) * (p + 1 + e) * (p + 1 + 2 * e));
}

static double product(int size, const struct part_of_large *left, const struct part_of_large *right,
		      int power)
{
	return strips_dot(size, left->state.slope, right->terms[power].slope) +
	       strips_dot(size, left->state.value, right->terms[power].value);
}

double large_energy(const struct large *large, const struct window *window)
{
	const struct part_of_large *a = &large->power, *b = &large->resonant, *c = &large->others;
	double e = large->exponent;
	int size = window->size;
	double one_side = -large->momentum; /* from the total derivative */
	for (int j = 0; j < SERIES_TERMS; j += 2) {
		one_side += product(size, b, b, j) * moment(0, j) +
			    product(size, c, c, j) * log_squared_moment(e, j) +
			    product(size, a, a, j) * moment(2 * e, j - 2) -
			    2 * product(size, b, a, j) * moment(e, j - 1);
	}
	for (int j = 1; j < SERIES_TERMS; j += 2) {
		one_side += 2 * product(size, c, a, j) * log_moment(e, e + j - 1) -
			    2 * product(size, b, c, j) * log_moment(e, j);
	}
	return 2 * one_side;
}

/* The integrals over one side of each part's function of z, times z^j, times a polynomial in t that
 * starts from t^lowest. */
struct weights {
	double power, resonant, others;
};

static struct weights weigh(double e, int side, int j, const double *polynomial, int lowest)
{
	struct weights sum = {0};
	for (int k = 0; k <= WINDOW_ORDER; k++) {
		int p = j + k + lowest;
		if (k + lowest >= 0) {
			sum.power += polynomial[k] * moment(e, p - 1);
			sum.resonant -= polynomial[k] * moment(0, p);
			sum.others += polynomial[k] * log_moment(e, p);
		}
	}
	int sign = j % 2 ? side : 1;
	return (struct weights){sign * side * sum.power, sign * side * sum.resonant,
				sign * sum.others};
}

static void add_weighed(int size, struct weights weights, const struct strip *power,
			const struct strip *resonant, const struct strip *others, struct strip *sum)
{
	for (int s = 0; s < size; s++) {
		strip_add(&sum[s], weights.power, &power[s]);
		strip_add(&sum[s], weights.resonant, &resonant[s]);
		strip_add(&sum[s], weights.others, &others[s]);
	}
}

/* Against the basis function of one node, counted from the surface, on the side -1 or 1. */
static void find_load(const struct large *large, const struct window *window, int side, int node,
		      struct strip *load)
{
	const double *basis = window->rule->basis[node];
	double e = large->exponent, slope[WINDOW_ORDER + 1];
	for (int k = 0; k <= WINDOW_ORDER; k++) {
		slope[k] = side * k * basis[k];
	}
	int size = window->size, at = window->resonant;
	struct strip on_value[STRIPS_MAX];
	memset(on_value, 0, size * sizeof *on_value);
	memset(load, 0, size * sizeof *load);
	double complex on_resonant = node == WINDOW_ORDER ? large->momentum : 0;
	for (int j = 0; j < SERIES_TERMS; j++) {
		const struct state *a = &large->power.terms[j], *b = &large->resonant.terms[j];
		const struct state *c = &large->others.terms[j];
		add_weighed(size, weigh(e, side, j, slope, -1), a->slope, b->slope, c->slope, load);
		add_weighed(size, weigh(e, side, j, basis, 0), a->value, b->value, c->value,
			    on_value);
		struct weights over_t = weigh(e, side, j, basis, -1);
		on_resonant += side * (over_t.power * strips_get(a->value, at) +
				       over_t.resonant * strips_get(b->value, at) +
				       over_t.others * strips_get(c->value, at));
	}
	strips_set(on_value, at, on_resonant);
	for (int s = 0; s < size; s++) {
		strip_add(&load[s], 1, &on_value[s]);
	}
}

void large_add_load(const struct large *large, const struct window *window, struct strip *load)
{
	const struct layout *layout = window->energy->layout;
	int first_tile = layout->mesh.bands[window->node].first;
	for (int side = -1; side <= 1; side += 2) {
		int element = side < 0 ? window->node - 1 : window->node;
		for (int node = 0; node <= WINDOW_ORDER; node++) {
			struct strip own[STRIPS_MAX];
			find_load(large, window, side, node, own);
			struct local_node local =
				layout_node(layout, element, side < 0 ? WINDOW_ORDER - node : node);
			for (int s = 0; s < band_size(local.band); s++) {
				strip_add(&load[local.offset + s], 1,
					  &own[local.band.first - first_tile + s]);
			}
		}
	}
	layout_clear_held(layout, window->energy->pin, window->node - 1, load);
	layout_clear_held(layout, window->energy->pin, window->node, load);
}

/* The slope that is lacking is F^-1 times the part in l of the momentum less the force's integral.
 * Muentz's formula gives the squared distance of l from the polynomials that the elements have. */
double large_energy_unresolved(const struct large *large, const struct window *window)
{
	double e = large->exponent;
	const struct state *a = large->power.terms, *c = large->others.terms;
	struct strip lacking[STRIPS_MAX];
	for (int s = 0; s < window->size; s++) {
		lacking[s] = c[0].slope[s];
		strip_add(&lacking[s], e, &a[1].slope[s]);
		strip_add(&lacking[s], -1, &a[0].value[s]);
	}
	int at = window->resonant;
	strips_set(lacking, at, strips_get(lacking, at) - strips_get(a[1].value, at));
	window->energy->kernels->solve(large->factor, lacking);

	double distance = 1 / (1 + e);
	for (int k = 1; k < WINDOW_ORDER; k++) {
		distance *= (k - e) / (k + 1 + e);
	}
	return 2 * strips_dot(window->size, lacking, lacking) * square(distance) / (1 + 2 * e);
}

/* z^j is within 2^(1 - j) of a polynomial of lower degree (Chebyshev). */
double large_ripple(const struct large *large, const struct window *window)
{
	double ripple = 0;
	for (int j = SERIES_TERMS - 2; j < SERIES_TERMS; j++) {
		ripple += ldexp(cabs(strips_get(large->power.terms[j].value, window->resonant)),
				1 - j);
	}
	return ripple;
}
