#include "solver/backends/mpi/portion.h"

#include <string.h>

_Static_assert(2 * PENCIL_DOTS_MAX <= RANKS_SUMS_MAX, "an iteration's products are one reduction");

static struct host_pencil *host_of(const struct portion *portion)
{
	return portion->local.self;
}

struct strip *portion_vector(const struct portion *portion, enum vector which)
{
	return host_of(portion)->vectors.at[which];
}

static const struct chain *plan_own(struct portion *portion, struct arena *arena)
{
	const struct slice *slice = portion->slice;
	portion->densities = ARENA_ARRAY(arena, struct density, slice->layout.station_count);
	portion->energy = (struct energy){.layout = &slice->layout,
					  .edge = &slice->edge,
					  .densities = portion->densities,
					  .kernels = kernels_supported(0)};
	portion->elements = energy_elements(&portion->energy);
	if (!slice->outermost) {
		portion->elements.count--;
		portion->elements.goes_on = true;
	}
	int parts = slice->cyclic ? portion->elements.count : team_size(portion->team);
	return host_pencil_make(&portion->elements, parts, portion->energy.kernels, portion->team,
				arena, &portion->local)
		       ? &host_of(portion)->chain
		       : NULL;
}

bool portion_plan(struct portion *portion, int active, const struct slice *slice,
		  struct arena *arena)
{
	portion->active = active;
	portion->slice = slice;
	portion->readiness = FACTOR_FAILED;
	return interface_plan(&portion->interface, portion->ranks, active,
			      slice ? plan_own(portion, arena) : NULL, arena);
}

void portion_make_densities(struct portion *portion, const struct deadline *deadline,
			    struct arena *arena)
{
	const struct layout *layout = &portion->slice->layout;
	portion->readiness = density_make(layout, 0, layout->station_count, portion->energy.kernels,
					  portion->team, deadline, arena, portion->densities);
}

enum factor_status portion_factor(struct portion *portion, const struct order *order,
				  const struct deadline *deadline)
{
	struct host_pencil *host = host_of(portion);
	host->shift = order->factoring.shift;
	portion->energy.pin = order->factoring.pin;
	portion->energy.pin.elements -= portion->slice->first_element;

	/* The locally complete LU is complete within each rank. */
	int cut_every = order->factoring.cut_every;
	if (cut_every > 1 && portion->active > 1) {
		cut_every = portion->elements.count;
	}
	enum factor_status status = portion->readiness;
	if (status == FACTOR_DONE) {
		status = chain_factor(&host->chain, host->shift, cut_every, deadline);
	}
	return interface_factor(&portion->interface, status);
}

static void solve(const struct portion *portion, enum vector from, enum vector to)
{
	const struct chain *chain = &host_of(portion)->chain;
	struct strip *x = portion_vector(portion, to);
	portion->local.methods->read(portion->local.self, from, x);
	memset(x, 0, chain->first.rows * sizeof *x);
	chain_forward(chain, x);
	interface_solve(&portion->interface, x);
	chain_backward(chain, x);
}

/* Each neighbour has its own elements' share of a product on the node between them. Even ranks turn
 * outwards first and odd ones inwards, so that all the pairs are done in two rounds. */
static void exchange_halos(const struct portion *portion, struct strip *y)
{
	struct ranks *ranks = portion->ranks;
	int rank = ranks->place.rank;
	struct span inner = portion->elements.nodes[0];
	struct span outer = portion->elements.nodes[portion->elements.count];
	for (int round = 0; round < 2; round++) {
		bool outwards = rank % 2 == round;
		if (outwards && rank + 1 < portion->active) {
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

void portion_work_on_vectors(const struct portion *portion, const struct order *order)
{
	const struct pencil_methods *methods = portion->local.methods;
	if (order->kind == ORDER_SOLVE) {
		solve(portion, order->from, order->to);
	} else if (order->kind == ORDER_COMBINE) {
		methods->combine(portion->local.self, order->count, order->sums);
	} else {
		(order->kind == ORDER_APPLY_A ? methods->apply_a : methods->apply_b)(
			portion->local.self, order->from, order->to);
		exchange_halos(portion, portion_vector(portion, order->to));
	}
}

void portion_dot(const struct portion *portion, const struct order *order, double complex *products)
{
	struct host_vectors owned = host_of(portion)->vectors;
	int neighbours = portion->elements.nodes[0].size;
	owned.length -= neighbours;
	for (int v = 0; v < VECTOR_COUNT; v++) {
		owned.at[v] += neighbours;
	}
	host_vectors_dot(&owned, order->count, order->pairs, products);
	ranks_sum(portion->ranks, portion->active, 2 * order->count, (double *)products);
}
