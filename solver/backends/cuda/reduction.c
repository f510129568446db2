#include "solver/backends/cuda/reduction.h"

#include "solver/support/numeric.h"

#include <limits.h>

_Static_assert(1 << (REDUCTION_LEVELS_MAX - 2) > MARGIN_ELEMENTS_MAX, "too few levels");

struct node {
	struct device_block diagonal;
	struct device_block links[2]; /* to the neighbours that it has when it is removed */
};

struct planning {
	struct reduction *reduction;
	struct gpu *gpu;
	const struct span *spans;
	struct node *nodes;
	int last_node;
	struct device_step *steps, *on_device;
	int step_count;
};

/* Nodes are removed in rising order of this. */
static int lifetime(const struct planning *planning, int node)
{
	if (node == planning->last_node) {
		return INT_MAX;
	}
	int lowest_bit = node & -node;
	return node == 0 ? INT_MAX - 1 : lowest_bit;
}

/* Adds a step that removes `span`, with room for its inverse and its bridge. The bridge will be a
 * side of whichever of the two nodes goes first, so that one gives it its columns. */
static struct device_step *add_step(struct planning *planning, struct span span, int inner,
				    int outer)
{
	const int ends[2] = {inner, outer};
	int rows = lifetime(planning, outer) > lifetime(planning, inner);
	struct device_step *step = &planning->steps[planning->step_count++];
	*step = (struct device_step){
		.inverse = gpu_take_block(planning->gpu, span.size, span.size),
		.onward = {planning->nodes[inner].diagonal, planning->nodes[outer].diagonal},
		.bridge = gpu_take_block(planning->gpu, planning->spans[ends[rows]].size,
					 planning->spans[ends[!rows]].size),
		.bridge_rows = rows,
		.at = span.offset,
		.side_at = {planning->spans[inner].offset, planning->spans[outer].offset},
	};
	planning->nodes[ends[!rows]].links[rows] = step->bridge;
	return step;
}

static void add_level(struct planning *planning, int first, int end, bool bridges_exist)
{
	struct device_level level = {.steps = planning->on_device + first,
				     .count = end - first,
				     .chained = true,
				     .bridges_exist = bridges_exist};
	for (const struct device_step *step = planning->steps + first; step < planning->steps + end;
	     step++) {
		level.pivot_size = int_max(level.pivot_size, step->pivot.rows);
		level.side_size =
			int_max(level.side_size, int_max(step->sides[0].rows, step->sides[1].rows));
	}
	planning->reduction->levels[planning->reduction->level_count++] = level;
}

static void plan_elements(struct planning *planning, const struct layout *layout)
{
	for (int e = 0; e < planning->last_node; e++) {
		struct span interior = layout->interiors[e];
		struct device_step *step = add_step(planning, interior, e, e + 1);
		step->pivot = gpu_take_lower(planning->gpu, interior.size);
		for (int side = 0; side < 2; side++) {
			step->sides[side] = gpu_take_block(
				planning->gpu, planning->spans[e + side].size, interior.size);
		}
	}
	add_level(planning, 0, layout->mesh.order > 1 ? layout->mesh.count : 0, true);
}

static void plan_nodes(struct planning *planning)
{
	int last = planning->last_node;
	for (int stride = 1; stride < last; stride *= 2) {
		int first = planning->step_count;
		for (int j = stride; j < last; j += 2 * stride) {
			struct device_step *step = add_step(planning, planning->spans[j],
							    j - stride, int_min(j + stride, last));
			step->pivot = planning->nodes[j].diagonal;
			step->sides[0] = planning->nodes[j].links[0];
			step->sides[1] = planning->nodes[j].links[1];
		}
		add_level(planning, first, planning->step_count, false);
	}
	/* The probes have nothing left beside them but the axis, which is empty. */
	add_step(planning, planning->spans[last], 0, 0)->pivot = planning->nodes[last].diagonal;
	add_level(planning, planning->step_count - 1, planning->step_count, false);
}

bool reduction_plan(struct reduction *reduction, const struct layout *layout, struct gpu *gpu,
		    struct arena scratch)
{
	int last = layout->mesh.count + 1;
	struct planning planning = {
		.reduction = reduction,
		.gpu = gpu,
		.spans = layout->nodes,
		.nodes = ARENA_ARRAY(&scratch, struct node, last + 1),
		.last_node = last,
		.steps = ARENA_ARRAY(&scratch, struct device_step, 2 * last),
		.on_device = ARENA_ARRAY(&gpu->memory, struct device_step, 2 * last),
	};
	if (scratch.exhausted || gpu->memory.exhausted) {
		return false;
	}
	for (int node = 0; node <= last; node++) {
		planning.nodes[node].diagonal = gpu_take_lower(gpu, layout->nodes[node].size);
	}
	*reduction = (struct reduction){.element_steps = planning.on_device,
					.last = planning.nodes[last].diagonal};
	plan_elements(&planning, layout);
	plan_nodes(&planning);
	gpu->methods->upload(gpu->device, planning.on_device, planning.steps,
			     planning.step_count * sizeof *planning.steps);
	return !gpu->memory.exhausted;
}
