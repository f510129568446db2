#include "solver/blocks/chain.h"

#include <string.h>

struct solving {
	const struct chain *chain;
	struct strip *x;
};

static void step_forward(const struct solving *solving, const struct step *step)
{
	const struct kernels *kernels = solving->chain->kernels;
	struct strip *x = solving->x;
	if (step->pivot.rows == 0) {
		return;
	}
	kernels->solve(step->pivot, x + step->at);
	for (int side = 0; side < 2; side++) {
		kernels->apply(step->sides[side], x + step->at, x + step->side_sum_at[side]);
	}
}

static struct block followed_by(struct block block, struct block next)
{
	block.next = next.tiles;
	return block;
}

/* `later` is a step of like size that is still to come, or this one. */
static void step_backward(const struct solving *solving, const struct step *step,
			  const struct step *later)
{
	const struct kernels *kernels = solving->chain->kernels;
	struct strip *x = solving->x;
	for (int side = 0; side < 2; side++) {
		if (step->sides[side].rows > 0) {
			kernels->apply_adjoint(followed_by(step->sides[side], later->sides[side]),
					       x + step->side_at[side], x + step->at);
		}
	}
	kernels->solve_adjoint(followed_by(step->pivot, later->pivot), x + step->at);
}

static void part_forward(void *context, int task, int member)
{
	(void)member;
	const struct solving *solving = context;
	const struct part *part = &solving->chain->parts[task];
	for (int i = 0; i < 2 * part->count - 1; i++) {
		step_forward(solving, &part->steps[i]);
	}
}

static void part_backward(void *context, int task, int member)
{
	(void)member;
	const struct solving *solving = context;
	const struct part *part = &solving->chain->parts[task];
	for (int i = 2 * part->count - 2; i >= 0; i--) {
		step_backward(solving, &part->steps[i], &part->steps[i < 2 ? i : i - 2]);
	}
}

static void joint_forward(void *context, const struct joint *joint)
{
	step_forward(context, &joint->step);
}

static void joint_backward(void *context, const struct joint *joint)
{
	step_backward(context, &joint->step, &joint->step);
}

void chain_forward(const struct chain *chain, struct strip *x)
{
	struct solving solving = {chain, x};
	int length = chain->elements->length;
	memset(x + length, 0, (chain->length - length) * sizeof *x);
	team_run(chain->team, chain->part_count, part_forward, &solving);
	for (int j = 1; j < chain->part_count; j++) {
		const struct joint *joint = &chain->joints[j];
		for (int i = 0; i < joint->red.rows; i++) {
			strip_add(&x[joint->step.at + i], 1, &x[joint->black_at + i]);
		}
	}
	for (int stride = 1; stride < chain->part_count; stride *= 2) {
		chain_run_level(chain, stride, joint_forward, &solving);
	}
}

void chain_backward(const struct chain *chain, struct strip *x)
{
	struct solving solving = {chain, x};
	int stride = 1;
	while (stride < chain->part_count) {
		stride *= 2;
	}
	for (stride /= 2; stride > 0; stride /= 2) {
		chain_run_level(chain, stride, joint_backward, &solving);
	}
	team_run(chain->team, chain->part_count, part_backward, &solving);
}
