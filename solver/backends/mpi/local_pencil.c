#include "solver/backends/mpi/local_pencil.h"

#include <string.h>

_Static_assert(2 * PENCIL_DOTS_MAX <= RANKS_SUMS_MAX, "an iteration's products are one reduction");

static struct host_pencil *host_of(const struct local_pencil *local)
{
	return local->local.self;
}

struct strip *local_pencil_vector(const struct local_pencil *local, enum vector which)
{
	return host_of(local)->vectors.at[which];
}

static const struct chain *plan_own(struct local_pencil *local, struct arena *arena)
{
	const struct rank_slice *slice = local->slice;
	local->densities = ARENA_ARRAY(arena, struct density, slice->layout.station_count);
	local->energy = (struct energy){.layout = &slice->layout,
					.edge = &slice->edge,
					.densities = local->densities,
					.kernels = kernels_supported(0)};
	local->elements = energy_elements(&local->energy);
	if (!slice->outermost) {
		local->elements.count--;
		local->elements.goes_on = true;
	}
	int parts = slice->cyclic ? local->elements.count : team_size(local->team);
	return host_pencil_make(&local->elements, parts, local->energy.kernels, local->team, arena,
				&local->local)
		       ? &host_of(local)->chain
		       : NULL;
}

bool local_pencil_plan(struct local_pencil *local, int active, const struct rank_slice *slice,
		       struct arena *arena)
{
	local->active = active;
	local->slice = slice;
	local->readiness = FACTOR_FAILED;
	return interface_plan(&local->interface, local->ranks, active,
			      slice ? plan_own(local, arena) : NULL, arena);
}

void local_pencil_make_densities(struct local_pencil *local, const struct deadline *deadline,
				 struct arena *arena)
{
	const struct layout *layout = &local->slice->layout;
	local->readiness = density_make(layout, 0, layout->station_count, local->energy.kernels,
					local->team, deadline, arena, local->densities);
}

enum factor_status local_pencil_factor(struct local_pencil *local, const struct order *order,
				       const struct deadline *deadline)
{
	struct host_pencil *host = host_of(local);
	host->shift = order->factoring.shift;
	local->energy.pin = order->factoring.pin;
	local->energy.pin.elements -= local->slice->first_element;

	/* The locally complete LU is complete within each rank. */
	int cut_every = order->factoring.cut_every;
	if (cut_every > 1 && local->active > 1) {
		cut_every = local->elements.count;
	}
	enum factor_status status = local->readiness;
	if (status == FACTOR_DONE) {
		status = chain_factor(&host->chain, host->shift, cut_every, deadline);
	}
	return interface_factor(&local->interface, status);
}

static void solve(const struct local_pencil *local, enum vector from, enum vector to)
{
	const struct chain *chain = &host_of(local)->chain;
	struct strip *x = local_pencil_vector(local, to);
	local->local.methods->read(local->local.self, from, x);
	memset(x, 0, chain->first.rows * sizeof *x);
	chain_forward(chain, x);
	interface_solve(&local->interface, x);
	chain_backward(chain, x);
}

/* Each neighbour has its own elements' share of a product on the node between them. Even ranks turn
 * outwards first and odd ones inwards, so that all the pairs are done in two rounds. */
static void exchange_halos(const struct local_pencil *local, struct strip *y)
{
	struct ranks *ranks = local->ranks;
	int rank = ranks->place.rank;
	struct span inner = local->elements.nodes[0];
	struct span outer = local->elements.nodes[local->elements.count];
	for (int round = 0; round < 2; round++) {
		bool outwards = rank % 2 == round;
		if (outwards && rank + 1 < local->active) {
			struct strip share[STRIPS_MAX];
			ranks_receive(ranks, rank + 1, share, outer.size * sizeof *y);
			for (int s = 0; s < outer.size && !ranks->broken; s++) {
				strip_add(&y[outer.offset + s], 1, &share[s]);
			}
			ranks_send(ranks, rank + 1, y + outer.offset, outer.size * sizeof *y);
		} else if (!outwards && rank > 0) {
			ranks_send(ranks, rank - 1, y, inner.size * sizeof *y);
			ranks_receive(ranks, rank - 1, y, inner.size * sizeof *y);
		}
	}
}

void local_pencil_work_on_vectors(const struct local_pencil *local, const struct order *order)
{
	const struct pencil_methods *methods = local->local.methods;
	if (order->kind == ORDER_SOLVE) {
		solve(local, order->from, order->to);
	} else if (order->kind == ORDER_COMBINE) {
		methods->combine(local->local.self, order->count, order->sums);
	} else {
		(order->kind == ORDER_APPLY_A ? methods->apply_a : methods->apply_b)(
			local->local.self, order->from, order->to);
		exchange_halos(local, local_pencil_vector(local, order->to));
	}
}

void local_pencil_dot(const struct local_pencil *local, const struct order *order,
		      double complex *products)
{
	struct host_vectors owned = host_of(local)->vectors;
	int neighbours = local->elements.nodes[0].size;
	owned.length -= neighbours;
	for (int v = 0; v < VECTOR_COUNT; v++) {
		owned.at[v] += neighbours;
	}
	host_vectors_dot(&owned, order->count, order->pairs, products);
	ranks_sum(local->ranks, local->active, 2 * order->count, (double *)products);
}
