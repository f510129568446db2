#include "solver/blocks/chain.h"

struct factoring {
	const struct chain *chain;
	double shift;
	int cut_every;
	const struct deadline *deadline;
	atomic_bool late, indefinite;
};

static bool stopped(struct factoring *factoring)
{
	if (deadline_passed(factoring->deadline)) {
		factoring->late = true;
	}
	return factoring->late || factoring->indefinite;
}

/* One step of block Cholesky: pivot = L L^H, each side S becomes S L^-H, and the Schur complement
 * takes S_i S_j^H from the block that joins sides i and j. */
static void eliminate(struct factoring *factoring, const struct step *step)
{
	const struct kernels *kernels = factoring->chain->kernels;
	if (step->pivot.rows == 0 && step->bridge_exists) {
		return;
	}
	if (!kernels->factor(step->pivot)) {
		factoring->indefinite = true;
		return;
	}
	for (int side = 0; side < 2; side++) {
		kernels->divide(step->sides[side], step->pivot);
		kernels->subtract(step->onward[side], step->sides[side], step->sides[side], true);
	}
	kernels->subtract(step->bridge, step->sides[0], step->sides[1], step->bridge_exists);
}

/* Makes an element in the storage of the step that removes its interior, and takes that step. */
static void condense(struct factoring *factoring, int element, bool outward,
		     const struct step *step)
{
	const struct elements *elements = factoring->chain->elements;
	struct element_blocks blocks = {
		.interior = step->pivot,
		.far = step->onward[0],
		.near = step->onward[1],
		.far_interior = step->sides[0],
		.near_interior = step->sides[1],
		.far_near = step->bridge,
	};
	elements->fill(elements->source, element, factoring->shift, outward, &blocks);
	eliminate(factoring, step);
	bool ends_a_run = factoring->cut_every > 0 && (element + 1) % factoring->cut_every == 0;
	bool ends_the_matrix = element + 1 == elements->count && !elements->goes_on;
	if (ends_a_run && !ends_the_matrix) {
		block_clear(step->bridge);
	}
}

static void sweep(void *context, int task, int member)
{
	(void)member;
	struct factoring *factoring = context;
	const struct part *part = &factoring->chain->parts[task];
	if (stopped(factoring)) {
		return;
	}
	block_clear(part->steps[0].onward[1]);
	condense(factoring, part->first_element, part->direction < 0, &part->steps[0]);
	for (int i = 1; i < part->count && !stopped(factoring); i++) {
		condense(factoring, part->first_element + i * part->direction, part->direction > 0,
			 &part->steps[2 * i - 1]);
		eliminate(factoring, &part->steps[2 * i]);
	}
}

static void merge_colours(void *context, int task, int member)
{
	(void)member;
	const struct factoring *factoring = context;
	const struct joint *joint = &factoring->chain->joints[task + 1];
	block_add(joint->red, joint->black);
}

static void remove_joint(void *context, const struct joint *joint)
{
	if (!stopped(context)) {
		eliminate(context, &joint->step);
	}
}

enum factor_status chain_factor(const struct chain *chain, double shift, int cut_every,
				const struct deadline *deadline)
{
	struct factoring factoring = {
		.chain = chain, .shift = shift, .cut_every = cut_every, .deadline = deadline};
	team_run(chain->team, chain->part_count, sweep, &factoring);
	if (!stopped(&factoring)) {
		team_run(chain->team, chain->part_count - 1, merge_colours, &factoring);
	}
	for (int stride = 1; stride < chain->part_count && !stopped(&factoring); stride *= 2) {
		chain_run_level(chain, stride, remove_joint, &factoring);
	}
	/* A part that gave up leaves its blocks unfinished, so lateness comes first. */
	if (factoring.late) {
		return FACTOR_LATE;
	}
	return factoring.indefinite ? FACTOR_INDEFINITE : FACTOR_DONE;
}
