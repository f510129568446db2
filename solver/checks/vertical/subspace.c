#include "solver/checks/vertical/subspace.h"

#include <assert.h>
#include <cblas.h>
#include <string.h>

enum { CIRCUITS_MAX = 2 * MARGIN_GROUP_MAX };

bool subspace_make(struct subspace *subspace, const struct conductors *conductors,
		   const struct response *response, struct arena *arena)
{
	int cells = response->count, circuits = conductors->tables.circuit_count;
	*subspace = (struct subspace){
		.conductors = conductors,
		.response = response,
		.modes = &conductors->held,
		.patterns = ARENA_ARRAY(arena, float, PATTERNS_MAX *cells),
		.own_flux = ARENA_ARRAY(arena, float, PATTERNS_MAX *cells),
		.seen = ARENA_ARRAY(arena, float, PATTERNS_MAX *circuits),
		.linked = ARENA_ARRAY(arena, float, PATTERNS_MAX *circuits),
		.mode_seen = ARENA_ARRAY(arena, double, PATTERNS_MAX *circuits),
		.mode_linked = ARENA_ARRAY(arena, double, PATTERNS_MAX *circuits),
		.map_current = ARENA_ARRAY(arena, double, LATTICE_NODES),
		.map_flux = ARENA_ARRAY(arena, double, LATTICE_NODES),
	};
	if (arena->exhausted) {
		return false;
	}
	memset(subspace->map_current, 0, LATTICE_NODES * sizeof(double));
	return true;
}

VECTORISED static void express_in_modes(const struct subspace *subspace, int pattern)
{
	const struct decay_modes *modes = subspace->modes;
	int start = pattern * subspace->conductors->tables.circuit_count + modes->first;
	const float *seen = subspace->seen + start, *linked = subspace->linked + start;
	for (int mode = 0; mode < modes->count; mode++) {
		const double *currents = modes->currents + mode * modes->count;
		double seen_sum = 0, linked_sum = 0;
#pragma omp simd reduction(+ : seen_sum, linked_sum)
		for (int circuit = 0; circuit < modes->count; circuit++) {
			seen_sum += currents[circuit] * seen[circuit];
			linked_sum += currents[circuit] * linked[circuit];
		}
		subspace->mode_seen[pattern * modes->count + mode] = seen_sum;
		subspace->mode_linked[pattern * modes->count + mode] = linked_sum;
	}
}

void subspace_use_modes(struct subspace *subspace, const struct decay_modes *modes)
{
	subspace->modes = modes;
	for (int pattern = 0; pattern < subspace->count; pattern++) {
		express_in_modes(subspace, pattern);
	}
}

double subspace_remove_known(const struct subspace *subspace, float *flux)
{
	int cells = subspace->response->count;
	/* Twice, since in single precision once leaves a small rest far from orthogonal. */
	for (int step = 0; step < 2 * subspace->count; step++) {
		const float *pattern = subspace->patterns + step % subspace->count * cells;
		cblas_saxpy(cells, -cblas_sdot(cells, pattern, 1, flux, 1), pattern, 1, flux, 1);
	}
	return sqrtf(cblas_sdot(cells, flux, 1, flux, 1));
}

/* The cells from this one on that are neighbours on the lattice, and so in the table of flux. */
static int run_length(const struct response *response, int first)
{
	int length = 1;
	while (first + length < response->count &&
	       response->node[first + length] == response->node[first] + length) {
		length++;
	}
	return length;
}

/* For each circuit, the sum over the cells of its flux times a weight. */
static void weigh_circuits(const struct subspace *subspace, const float *weights, float *sums)
{
	const struct response *response = subspace->response;
	int circuits = subspace->conductors->tables.circuit_count;
	memset(sums, 0, circuits * sizeof *sums);
	for (int cell = 0, length; cell < response->count; cell += length) {
		length = run_length(response, cell);
		cblas_sgemv(CblasColMajor, CblasNoTrans, circuits, length, 1,
			    subspace->conductors->flux + response->node[cell] * circuits, circuits,
			    weights + cell, 1, 1, sums, 1);
	}
}

static void find_own_flux(const struct subspace *subspace, const float *current_a, float *flux)
{
	const struct response *response = subspace->response;
	for (int cell = 0; cell < response->count; cell++) {
		subspace->map_current[response->node[cell]] = current_a[cell];
	}
	poisson_solve(subspace->conductors->tables.poisson, subspace->map_current,
		      subspace->map_flux);
	for (int cell = 0; cell < response->count; cell++) {
		flux[cell] = (float)subspace->map_flux[response->node[cell]];
	}
}

void subspace_add(struct subspace *subspace, const float *rest, double size)
{
	assert(subspace->count < PATTERNS_MAX);
	int cells = subspace->response->count, added = subspace->count++;
	int circuits = subspace->conductors->tables.circuit_count;
	float *pattern = subspace->patterns + added * cells;
	float *own_flux = subspace->own_flux + added * cells, current_a[LATTICE_NODES];
	memcpy(pattern, rest, cells * sizeof *rest);
	cblas_sscal(cells, (float)(1 / size), pattern, 1);
	response_current(subspace->response, pattern, current_a);
	find_own_flux(subspace, current_a, own_flux);
	for (int other = 0; other <= added; other++) {
		subspace->own[other][added] =
			cblas_sdot(cells, subspace->patterns + other * cells, 1, own_flux, 1);
		subspace->own[added][other] =
			cblas_sdot(cells, pattern, 1, subspace->own_flux + other * cells, 1);
	}
	weigh_circuits(subspace, pattern, subspace->seen + added * circuits);
	weigh_circuits(subspace, current_a, subspace->linked + added * circuits);
	express_in_modes(subspace, added);
}

void subspace_flux(const struct subspace *subspace, const double *mix, const double *mode_currents,
		   float *flux)
{
	const struct response *response = subspace->response;
	const struct decay_modes *modes = subspace->modes;
	int cells = response->count, circuits = subspace->conductors->tables.circuit_count;
	double exact_a[CIRCUITS_MAX];
	float currents_a[CIRCUITS_MAX];
	cblas_dgemv(CblasColMajor, CblasNoTrans, modes->count, modes->count, 1, modes->currents,
		    modes->count, mode_currents, 1, 0, exact_a, 1);
	for (int circuit = 0; circuit < modes->count; circuit++) {
		currents_a[circuit] = (float)exact_a[circuit];
	}
	memset(flux, 0, cells * sizeof *flux);
	for (int cell = 0, length; cell < cells; cell += length) {
		length = run_length(response, cell);
		const float *table = subspace->conductors->flux + response->node[cell] * circuits;
		cblas_sgemv(CblasColMajor, CblasTrans, modes->count, length, 1,
			    table + modes->first, circuits, currents_a, 1, 1, flux + cell, 1);
	}
	for (int pattern = 0; pattern < subspace->count; pattern++) {
		cblas_saxpy(cells, (float)mix[pattern], subspace->own_flux + pattern * cells, 1,
			    flux, 1);
	}
}
