#include "solver/backends/mpi/interface.h"

#include <string.h>

/* As a chain leaves them. */
struct ends {
	struct block first, last, coupling;
};

struct merge {
	int child;
	struct ends
		halves[2]; /* the inner is borrowed from the chain below; the outer is received */
	struct span nodes[3], interiors[2];
	struct elements elements;
	struct chain chain;
	struct strip *x;
};

static struct ends ends_of(const struct chain *chain)
{
	return (struct ends){chain->first, chain->last, chain->coupling};
}

static void copy_adjoint(struct block to, struct block from)
{
	for (int row = 0; row < to.rows; row++) {
		for (int column = 0; column < to.columns; column++) {
			tile_adjoint(&block_row(from, column)[row], &block_row(to, row)[column]);
		}
	}
}

static void fill_half(const void *source, int element, double shift, bool outward,
		      const struct element_blocks *blocks)
{
	(void)shift;
	const struct ends *half = &((const struct merge *)source)->halves[element];
	struct block far = outward ? half->last : half->first;
	block_add(blocks->near, outward ? half->first : half->last);
	memcpy(blocks->far.tiles, far.tiles, block_bytes(far));
	bool rows_are_last = half->last.rows < half->first.rows;
	if (rows_are_last == outward) {
		memcpy(blocks->far_near.tiles, half->coupling.tiles, block_bytes(half->coupling));
	} else {
		copy_adjoint(blocks->far_near, half->coupling);
	}
}

static struct merge *plan_merge(const struct chain *below, int child, int outer_size,
				struct arena *arena)
{
	struct merge *merge = arena_take(arena, sizeof *merge);
	if (!merge) {
		return NULL;
	}
	int inner = below->first.rows, middle = below->last.rows;
	int length = inner + middle + outer_size;
	*merge = (struct merge){
		.child = child,
		.halves = {ends_of(below)},
		.nodes = {{0, inner}, {inner, middle}, {inner + middle, outer_size}},
		.elements = {.count = 2,
			     .nodes = merge->nodes,
			     .interiors = merge->interiors,
			     .length = length,
			     .fill = fill_half,
			     .source = merge},
		.x = ARENA_ARRAY(arena, struct strip, length),
	};
	struct ends *outer = &merge->halves[1];
	outer->first = block_take_lower(arena, middle);
	outer->last = block_take_lower(arena, outer_size);
	outer->coupling = outer_size < middle ? block_take(arena, outer_size, middle)
					      : block_take(arena, middle, outer_size);
	return chain_plan(&merge->chain, &merge->elements, 1, below->kernels, NULL, arena) ? merge
											   : NULL;
}

bool interface_plan(struct interface *interface, struct ranks *ranks, int active,
		    const struct chain *own, struct arena *arena)
{
	enum { UNPLANNED = -1 };
	*interface = (struct interface){.ranks = ranks,
					.merge_count = ranks_child_count(ranks, active),
					.own = own,
					.top = own};
	for (int i = 0; i < interface->merge_count; i++) {
		int child = ranks_child(ranks, i), outer_size = UNPLANNED;
		ranks_receive(ranks, child, &outer_size, sizeof outer_size);
		interface->merges[i] =
			interface->top && outer_size != UNPLANNED
				? plan_merge(interface->top, child, outer_size, arena)
				: NULL;
		interface->top = interface->merges[i] ? &interface->merges[i]->chain : NULL;
	}
	int outer_size = interface->top ? interface->top->last.rows : UNPLANNED;
	if (ranks->place.rank > 0) {
		ranks_send(ranks, ranks_parent(ranks), &outer_size, sizeof outer_size);
	}
	return interface->top;
}

static enum factor_status receive_ends(struct ranks *ranks, int from, struct ends ends)
{
	enum factor_status status = FACTOR_FAILED;
	ranks_receive(ranks, from, &status, sizeof status);
	const struct block blocks[] = {ends.first, ends.last, ends.coupling};
	for (int b = 0; b < 3 && status == FACTOR_DONE; b++) {
		ranks_receive(ranks, from, blocks[b].tiles, block_bytes(blocks[b]));
	}
	return ranks->broken ? FACTOR_FAILED : status;
}

static void send_ends(struct ranks *ranks, int to, enum factor_status status, struct ends ends)
{
	ranks_send(ranks, to, &status, sizeof status);
	const struct block blocks[] = {ends.first, ends.last, ends.coupling};
	for (int b = 0; b < 3 && status == FACTOR_DONE; b++) {
		ranks_send(ranks, to, blocks[b].tiles, block_bytes(blocks[b]));
	}
}

enum factor_status interface_factor(const struct interface *interface, enum factor_status status)
{
	struct ranks *ranks = interface->ranks;
	const struct deadline never = {0};
	for (int i = 0; i < interface->merge_count; i++) {
		const struct merge *merge = interface->merges[i];
		enum factor_status outer = receive_ends(ranks, merge->child, merge->halves[1]);
		status = outer < status ? outer : status;
		if (status == FACTOR_DONE) {
			status = chain_factor(&merge->chain, 0, 0, &never);
		}
	}
	if (ranks->place.rank > 0) {
		send_ends(ranks, ranks_parent(ranks), status, ends_of(interface->top));
	}
	return status;
}

/* The end nodes of a chain, within a vector. */
struct end_values {
	struct strip *first, *last;
	size_t first_bytes, last_bytes;
};

static struct end_values end_values(struct strip *x, struct span first, struct span last)
{
	return (struct end_values){x + first.offset, x + last.offset, first.size * sizeof *x,
				   last.size * sizeof *x};
}

static struct end_values merge_values(const struct merge *merge, int first, int last)
{
	return end_values(merge->x, merge->nodes[first], merge->nodes[last]);
}

static void send_values(struct ranks *ranks, int to, struct end_values values)
{
	ranks_send(ranks, to, values.first, values.first_bytes);
	ranks_send(ranks, to, values.last, values.last_bytes);
}

static void receive_values(struct ranks *ranks, int from, struct end_values values)
{
	ranks_receive(ranks, from, values.first, values.first_bytes);
	ranks_receive(ranks, from, values.last, values.last_bytes);
}

static void merge_forward(struct ranks *ranks, const struct merge *merge, struct end_values below)
{
	struct end_values outer = merge_values(merge, 1, 2);
	receive_values(ranks, merge->child, outer);
	memcpy(merge->x, below.first, below.first_bytes);
	for (int s = 0; s < merge->nodes[1].size; s++) {
		strip_add(&outer.first[s], 1, &below.last[s]);
	}
	chain_forward(&merge->chain, merge->x);
}

static void merge_backward(struct ranks *ranks, const struct merge *merge, struct end_values below)
{
	struct end_values inner = merge_values(merge, 0, 1);
	chain_backward(&merge->chain, merge->x);
	send_values(ranks, merge->child, merge_values(merge, 1, 2));
	memcpy(below.first, inner.first, inner.first_bytes);
	memcpy(below.last, inner.last, inner.last_bytes);
}

void interface_solve(const struct interface *interface, struct strip *x)
{
	struct ranks *ranks = interface->ranks;
	const struct elements *own = interface->own->elements;
	struct end_values levels[RANKS_CHILDREN_MAX + 1];
	levels[0] = end_values(x, own->nodes[0], own->nodes[own->count]);
	int level = 0;
	for (; level < interface->merge_count; level++) {
		merge_forward(ranks, interface->merges[level], levels[level]);
		levels[level + 1] = merge_values(interface->merges[level], 0, 2);
	}
	if (ranks->place.rank > 0) {
		send_values(ranks, ranks_parent(ranks), levels[level]);
		receive_values(ranks, ranks_parent(ranks), levels[level]);
	} else {
		const struct chain *top = interface->top;
		top->kernels->solve(top->last, levels[level].last);
		top->kernels->solve_adjoint(top->last, levels[level].last);
	}
	while (level-- > 0) {
		merge_backward(ranks, interface->merges[level], levels[level]);
	}
}
