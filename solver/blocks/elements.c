#include "solver/blocks/elements.h"

#include "solver/support/numeric.h"

#include <string.h>

struct product {
	const struct elements *elements;
	double shift;
	const struct kernels *kernels;
	char *scratch;
	size_t scratch_bytes;
	const struct strip *x;
	struct strip *y;
	int colour;
};

size_t elements_scratch_bytes(const struct elements *elements)
{
	int widest = 0;
	for (int e = 0; e < elements->count; e++) {
		widest = int_max(widest, elements->nodes[e].size + elements->interiors[e].size +
						 elements->nodes[e + 1].size);
	}
	return block_bytes((struct block){.rows = widest, .lower = true});
}

struct element_blocks elements_make(const struct elements *elements, int e, double shift,
				    struct arena *scratch)
{
	struct span near = elements->nodes[e], far = elements->nodes[e + 1];
	struct span interior = elements->interiors[e];
	struct element_blocks blocks;
	blocks.interior = block_take_lower(scratch, interior.size);
	blocks.near = block_take_lower(scratch, near.size);
	blocks.far = block_take_lower(scratch, far.size);
	blocks.near_interior = block_take(scratch, near.size, interior.size);
	blocks.far_interior = block_take(scratch, far.size, interior.size);
	blocks.far_near = block_take(scratch, far.size, near.size);

	block_clear(blocks.near);
	elements->fill(elements->source, e, shift, true, &blocks);
	return blocks;
}

static void subtract_both_ways(const struct product *product, struct block block, struct span rows,
			       struct span columns)
{
	product->kernels->apply(block, product->x + columns.offset, product->y + rows.offset);
	product->kernels->apply_adjoint(block, product->x + rows.offset,
					product->y + columns.offset);
}

static void subtract_element(void *context, int task, int member)
{
	const struct product *product = context;
	const struct elements *elements = product->elements;
	int e = 2 * task + product->colour;
	struct span near = elements->nodes[e], far = elements->nodes[e + 1];
	struct span interior = elements->interiors[e];
	struct arena scratch = {.base = product->scratch + member * product->scratch_bytes,
				.size = product->scratch_bytes};
	struct element_blocks blocks = elements_make(elements, e, product->shift, &scratch);
	subtract_both_ways(product, blocks.interior, interior, interior);
	subtract_both_ways(product, blocks.near, near, near);
	subtract_both_ways(product, blocks.far, far, far);
	subtract_both_ways(product, blocks.near_interior, near, interior);
	subtract_both_ways(product, blocks.far_interior, far, interior);
	subtract_both_ways(product, blocks.far_near, far, near);
}

void elements_multiply(const struct elements *elements, double shift, const struct kernels *kernels,
		       struct team *team, char *scratch, const struct strip *x, struct strip *y)
{
	struct product product = {
		.elements = elements,
		.shift = shift,
		.kernels = kernels,
		.scratch = scratch,
		.scratch_bytes = elements_scratch_bytes(elements),
		.x = x,
		.y = y,
	};
	memset(y, 0, elements->length * sizeof *y);
	for (; product.colour < 2; product.colour++) {
		team_run(team, (elements->count + 1 - product.colour) / 2, subtract_element,
			 &product);
	}
	for (int i = 0; i < elements->length * TILE; i++) {
		strips_set(y, i, -strips_get(y, i));
	}
}
