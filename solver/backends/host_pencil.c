#include "solver/backends/host_pencil.h"

#include "solver/eigen/dense.h"

#include <lapacke.h>
#include <string.h>

enum factor_status host_pencil_factor_last(const struct chain *chain,
					   const struct factoring_request *request)
{
	if (request->last_pivot) {
		block_to_dense(chain->last, chain->last.rows * TILE, request->last_pivot);
		*request->reached_last_pivot = true;
	}
	return chain->kernels->factor(chain->last) ? FACTOR_DONE : FACTOR_INDEFINITE;
}

static enum factor_status factor(void *self, const struct factoring_request *request)
{
	struct host_pencil *host = self;
	const struct chain *chain = &host->chain;
	host->shift = request->shift;
	host->is_indefinite = false;
	enum factor_status status =
		chain_factor(chain, request->shift, request->cut_every, request->deadline);
	return status == FACTOR_DONE ? host_pencil_factor_last(chain, request) : status;
}

static bool factor_indefinite(void *self, const double complex *last_pivot)
{
	struct host_pencil *host = self;
	int size = TILE * host->chain.last.rows;
	memcpy(host->last_factors, last_pivot, (size_t)size * size * sizeof *last_pivot);
	host->is_indefinite = true;
	return dense_factor_indefinite(size, host->last_factors, host->last_swaps) == 1;
}

static void solve_last(const struct host_pencil *host, struct strip *last)
{
	const struct chain *chain = &host->chain;
	if (!host->is_indefinite) {
		chain->kernels->solve(chain->last, last);
		chain->kernels->solve_adjoint(chain->last, last);
		return;
	}
	int size = TILE * chain->last.rows;
	double complex *x = host->last_factors + size * size;
	for (int i = 0; i < size; i++) {
		x[i] = strips_get(last, i);
	}
	LAPACKE_zhetrs_work(LAPACK_COL_MAJOR, 'L', size, 1, host->last_factors, size,
			    host->last_swaps, x, size);
	for (int i = 0; i < size; i++) {
		strips_set(last, i, x[i]);
	}
}

static void write_vector(void *self, const struct strip *values, enum vector to)
{
	const struct host_pencil *host = self;
	memcpy(host->vectors.at[to], values, host->vectors.length * sizeof *values);
}

static void read_vector(void *self, enum vector from, struct strip *values)
{
	const struct host_pencil *host = self;
	memcpy(values, host->vectors.at[from], host->vectors.length * sizeof *values);
}

static void solve(void *self, enum vector from, enum vector to)
{
	const struct host_pencil *host = self;
	const struct chain *chain = &host->chain;
	struct strip *x = host->vectors.at[to];
	struct strip *last = x + chain->elements->nodes[chain->elements->count].offset;
	read_vector(self, from, x);
	chain_forward(chain, x);
	solve_last(host, last);
	chain_backward(chain, x);
}

static void apply_a(void *self, enum vector from, enum vector to)
{
	const struct host_pencil *host = self;
	const struct chain *chain = &host->chain;
	elements_multiply(chain->elements, host->shift, chain->kernels, chain->team, host->scratch,
			  host->vectors.at[from], host->vectors.at[to]);
}

static void apply_b(void *self, enum vector from, enum vector to)
{
	const struct host_pencil *host = self;
	const struct elements *elements = host->chain.elements;
	elements->weigh(elements->source, host->vectors.at[from], host->vectors.at[to]);
}

static void combine(void *self, int count, const struct vector_sum *sums)
{
	host_vectors_combine(&((struct host_pencil *)self)->vectors, count, sums);
}

static void dot(void *self, int count, const struct vector_pair *pairs, double complex *products)
{
	host_vectors_dot(&((struct host_pencil *)self)->vectors, count, pairs, products);
}

static const struct pencil_methods METHODS = {
	.factor = factor,
	.factor_indefinite = factor_indefinite,
	.solve = solve,
	.apply_a = apply_a,
	.apply_b = apply_b,
	.combine = combine,
	.dot = dot,
	.write = write_vector,
	.read = read_vector,
};

bool host_pencil_make(const struct elements *elements, int parts, const struct kernels *kernels,
		      struct team *team, struct arena *arena, struct pencil *pencil)
{
	struct host_pencil *host = arena_take(arena, sizeof *host);
	if (!host || !chain_plan(&host->chain, elements, parts, kernels, team, arena)) {
		return false;
	}
	host->vectors = host_vectors_take(arena, elements->length, host->chain.length, team);
	host->scratch = arena_take(arena, team_size(team) * elements_scratch_bytes(elements));
	int last_size = TILE * host->chain.last.rows;
	host->is_indefinite = false;
	host->last_factors = dense_take(arena, last_size, last_size + 1);
	host->last_swaps = ARENA_ARRAY(arena, int, last_size);
	*pencil = (struct pencil){&METHODS, host, elements->count, elements->length};
	return !arena->exhausted;
}
