/* Block Cholesky factorisation of a chain of elements, down to its two end nodes.
 *
 * The chain is cut into parts, which are swept side by side. A sweep is a wavefront: it makes one
 * element, eliminates it while it is in cache and moves on, so only the factor reaches memory.
 * Parts alternate red and black. Each colour has its own copy of the joints between parts, and
 * parts of one colour share no joint, so nothing is locked. The joints are then summed and removed
 * by cyclic reduction. With one part for each element this is block cyclic reduction. */
#ifndef SOLVER_BLOCKS_CHAIN_H
#define SOLVER_BLOCKS_CHAIN_H

#include "solver/blocks/elements.h"
#include "solver/support/clock.h"

enum factor_status { FACTOR_FAILED, FACTOR_LATE, FACTOR_INDEFINITE, FACTOR_DONE };

/* The removal of one group of unknowns, and its couplings to the two groups that it touches. */
struct step {
	struct block pivot, sides[2];
	int at, side_at[2];	/* offsets in a vector */
	int side_sum_at[2];	/* where the forward pass sums: a black part has its own copy */
	struct block onward[2]; /* the diagonal blocks of the two sides */
	struct block bridge;	/* their coupling: rows side 0, columns side 1 */
	bool bridge_exists;	/* whether it held anything before this step */
};

struct joint {
	int node;
	struct block red, black;
	int black_at;
	struct block links[2]; /* columns this joint, rows the neighbours that outlive it */
	struct step step;
};

/* Sweeps from its anchor, which stays coupled to the front throughout, to its other end. */
struct part {
	int first_element, direction, count;
	struct step
		*steps; /* for each element its interior, then (but for the first) its near node */
};

struct chain {
	const struct elements *elements;
	const struct kernels *kernels;
	struct team *team;
	int part_count;
	struct part *parts;
	struct joint *joints; /* part_count + 1 */
	int length;	      /* of a vector together with the black copies, in strips */

	/* What a factorisation leaves: the Schur complement on the end nodes. The rows of
	 * `coupling` are the smaller end's, or the first's if they are equal. */
	struct block first, last, coupling;
};

/* Writes the parts + 1 nodes that cut the elements into sweeps of equal cost, none of them empty.
 * extra_costs, which may be NULL, is other work that goes with each element: see cost.h. */
void chain_divide(const struct elements *elements, const double *extra_costs, int parts,
		  int *nodes);

/* Lays out the steps and their storage. False when the arena is too small. */
bool chain_plan(struct chain *chain, const struct elements *elements, int parts,
		const struct kernels *kernels, struct team *team, struct arena *arena);

/* Dropping the couplings through some elements leaves an incomplete factorisation: those whose
 * index is one below a multiple of cut_every, if that is above 0. The last is not cut unless the
 * matrix goes on. */
enum factor_status chain_factor(const struct chain *chain, double shift, int cut_every,
				const struct deadline *deadline);

/* The two halves of a solve, in place, on chain->length strips. Between them the caller solves for
 * the end nodes. */
void chain_forward(const struct chain *chain, struct strip *x);
void chain_backward(const struct chain *chain, struct strip *x);

/* Runs task on every joint of one level of the cyclic reduction, red ones and then black. A level
 * removes the odd multiples of `stride`. */
typedef void joint_task(void *context, const struct joint *joint);
void chain_run_level(const struct chain *chain, int stride, joint_task *task, void *context);

#endif
