#include "solver/blocks/chain.h"

#include "solver/blocks/cost.h"
#include "solver/support/numeric.h"

#include <assert.h>
#include <limits.h>

/* Making one tile of an element takes about as long as this many tile products. */
static const double FILL_COST = 1.5;

/* They place the budget within 1 / 16,384 of the whole cost. */
enum { BISECTIONS = 14 };

/* In tile products, for an element swept with an anchor of the given size. */
static double element_cost(const struct elements *elements, int e, double anchor)
{
	double node = (elements->nodes[e].size + elements->nodes[e + 1].size) / 2.0;
	double interior = elements->interiors[e].size;
	return cost_of_step(interior, 2 * node) + cost_of_step(node, node + anchor) +
	       FILL_COST * square(interior + 2 * node) / 2;
}

/* Gives each part but the last about `budget`, and returns the last one's cost. */
static double place_joints(const struct elements *elements, const double *extra_costs, int parts,
			   double budget, int *nodes)
{
	int e = 0;
	double cost = 0;
	for (int p = 0; p < parts; p++) {
		bool last = p == parts - 1;
		int anchor = elements->nodes[last ? elements->count : e].size;
		int end = elements->count - (parts - 1 - p);
		nodes[p] = e;
		for (cost = 0; e < end; e++) {
			double next = element_cost(elements, e, anchor) +
				      (extra_costs ? extra_costs[e] : 0);
			if (!last && e > nodes[p] && cost + next / 2 > budget) {
				break;
			}
			cost += next;
		}
	}
	nodes[parts] = elements->count;
	return cost;
}

void chain_divide(const struct elements *elements, const double *extra_costs, int parts, int *nodes)
{
	assert(parts >= 1 && parts <= elements->count);
	double low = 0, high = place_joints(elements, extra_costs, parts, 0, nodes);
	for (int i = 0; i < BISECTIONS; i++) {
		double budget = (low + high) / 2;
		if (place_joints(elements, extra_costs, parts, budget, nodes) > budget) {
			low = budget;
		} else {
			high = budget;
		}
	}
}

static struct span joint_span(const struct chain *chain, int joint)
{
	return chain->elements->nodes[chain->joints[joint].node];
}

static bool is_end(const struct chain *chain, int joint)
{
	return joint == 0 || joint == chain->part_count;
}

/* The stride at which cyclic reduction removes a joint: its lowest set bit. The ends stay. */
static int removal_stride(const struct chain *chain, int joint)
{
	return is_end(chain, joint) ? INT_MAX : joint & -joint;
}

/* Whether joint a is still there when joint b is removed. Of the ends, the smaller counts as the
 * survivor, since a small anchor is cheap to carry. */
static bool outlives(const struct chain *chain, int a, int b)
{
	int level_a = removal_stride(chain, a);
	int level_b = removal_stride(chain, b);
	if (level_a != level_b) {
		return level_a > level_b;
	}
	int size_a = joint_span(chain, a).size, size_b = joint_span(chain, b).size;
	return size_a != size_b ? size_a < size_b : a < b;
}

/* The coupling between two joints, kept with the one that goes first. */
static struct block take_link(struct chain *chain, int survivor, int other, struct arena *arena)
{
	struct block link =
		block_take(arena, joint_span(chain, survivor).size, joint_span(chain, other).size);
	chain->joints[other].links[survivor > other] = link;
	if (is_end(chain, survivor) && is_end(chain, other)) {
		chain->coupling = link;
	}
	return link;
}

/* A node as a step sees it. */
struct side {
	struct span span;
	int sum_at;
	struct block diagonal;
};

static struct side joint_side(const struct chain *chain, int index, bool black)
{
	const struct joint *joint = &chain->joints[index];
	struct span span = joint_span(chain, index);
	return black ? (struct side){span, joint->black_at, joint->black}
		     : (struct side){span, span.offset, joint->red};
}

static struct step make_step(struct side removed, struct side a, struct side b)
{
	return (struct step){
		.pivot = removed.diagonal,
		.at = removed.span.offset,
		.side_at = {a.span.offset, b.span.offset},
		.side_sum_at = {a.sum_at, b.sum_at},
		.onward = {a.diagonal, b.diagonal},
	};
}

static struct side take_side(struct span span, struct arena *arena)
{
	return (struct side){span, span.offset, block_take_lower(arena, span.size)};
}

static struct step take_interior_step(struct span span, struct side far, struct side near,
				      struct block far_near, struct arena *arena)
{
	struct step step = make_step(take_side(span, arena), far, near);
	step.sides[0] = block_take(arena, far.span.size, span.size);
	step.sides[1] = block_take(arena, near.span.size, span.size);
	step.bridge = far_near;
	step.bridge_exists = true;
	return step;
}

/* A spike is the coupling between the anchor and the front of the sweep. */
static void plan_part(struct chain *chain, int p, struct arena *arena)
{
	const struct elements *elements = chain->elements;
	struct part *part = &chain->parts[p];
	bool outward = outlives(chain, p, p + 1);
	int from = outward ? p : p + 1, to = outward ? p + 1 : p;
	int node = chain->joints[from].node;
	part->direction = outward ? 1 : -1;
	part->first_element = outward ? node : node - 1;
	part->count = chain->joints[p + 1].node - chain->joints[p].node;
	part->steps = ARENA_ARRAY(arena, struct step, 2 * part->count - 1);
	if (!part->steps) {
		return;
	}
	struct side anchor = joint_side(chain, from, p % 2), near = anchor;
	struct block spike = {0};
	struct step *step = part->steps;
	for (int i = 0; i < part->count; i++) {
		bool last = i == part->count - 1;
		struct span interior =
			elements->interiors[part->first_element + i * part->direction];
		node += part->direction;
		struct side far = last ? joint_side(chain, to, p % 2)
				       : take_side(elements->nodes[node], arena);
		struct block next_spike = last ? take_link(chain, from, to, arena)
					       : block_take(arena, anchor.span.size, far.span.size);
		if (i == 0) {
			/* Seen from its other end, so that its coupling is the first spike. */
			*step++ = take_interior_step(interior, anchor, far, next_spike, arena);
		} else {
			struct block far_near = block_take(arena, far.span.size, near.span.size);
			*step++ = take_interior_step(interior, far, near, far_near, arena);
			*step = make_step(near, anchor, far);
			step->sides[0] = spike;
			step->sides[1] = far_near;
			step++->bridge = next_spike;
		}
		near = far;
		spike = next_spike;
	}
	assert(step == part->steps + 2 * part->count - 1);
}

static void plan_reduction(struct chain *chain, struct arena *arena)
{
	for (int stride = 1; stride < chain->part_count; stride *= 2) {
		for (int j = stride; j < chain->part_count; j += 2 * stride) {
			struct joint *joint = &chain->joints[j];
			int left = j - stride, right = int_min(j + stride, chain->part_count);
			bool swap = outlives(chain, right, left);
			int survivor = swap ? right : left, other = swap ? left : right;
			joint->step = make_step(joint_side(chain, j, false),
						joint_side(chain, survivor, false),
						joint_side(chain, other, false));
			joint->step.sides[0] = joint->links[swap];
			joint->step.sides[1] = joint->links[!swap];
			joint->step.bridge = take_link(chain, survivor, other, arena);
		}
	}
}

bool chain_plan(struct chain *chain, const struct elements *elements, int parts,
		const struct kernels *kernels, struct team *team, struct arena *arena)
{
	parts = int_clamp(parts, 1, elements->count);
	*chain = (struct chain){.elements = elements,
				.kernels = kernels,
				.team = team,
				.part_count = parts,
				.length = elements->length};
	chain->parts = ARENA_ARRAY(arena, struct part, parts);
	chain->joints = ARENA_ARRAY(arena, struct joint, parts + 1);
	int *nodes = ARENA_ARRAY(arena, int, parts + 1);
	if (arena->exhausted) {
		return false;
	}
	chain_divide(elements, NULL, parts, nodes);
	for (int j = 0; j <= parts; j++) {
		struct joint *joint = &chain->joints[j];
		joint->node = nodes[j];
		struct span span = joint_span(chain, j);
		bool shared = !is_end(chain, j);
		joint->red = block_take_lower(arena, span.size);
		joint->black = shared ? block_take_lower(arena, span.size) : joint->red;
		joint->black_at = shared ? chain->length : span.offset;
		chain->length += shared ? span.size : 0;
	}
	for (int p = 0; p < parts; p++) {
		plan_part(chain, p, arena);
	}
	if (arena->exhausted) {
		return false;
	}
	plan_reduction(chain, arena);
	chain->first = chain->joints[0].red;
	chain->last = chain->joints[parts].red;
	return !arena->exhausted;
}

struct level {
	const struct chain *chain;
	int first, spacing;
	joint_task *task;
	void *context;
};

static void run_joint(void *context, int task, int member)
{
	(void)member;
	const struct level *level = context;
	level->task(level->context, &level->chain->joints[level->first + task * level->spacing]);
}

void chain_run_level(const struct chain *chain, int stride, joint_task *task, void *context)
{
	struct level level = {chain, stride, 4 * stride, task, context};
	for (; level.first < level.spacing; level.first += 2 * stride) {
		int count = (chain->part_count - level.first + level.spacing - 1) / level.spacing;
		team_run(chain->team, count, run_joint, &level);
	}
}
