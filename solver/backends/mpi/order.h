/* Rank 0 runs the analysis and the CG iteration. Each thing that it asks of the pencil becomes an
 * order, which every rank that holds a part carries out. No order is ever abandoned half done, so
 * the ranks stay in step whatever the deadline does. */
#ifndef SOLVER_BACKENDS_MPI_ORDER_H
#define SOLVER_BACKENDS_MPI_ORDER_H

#include "solver/eigen/pencil.h"
#include "solver/energy/layout.h"
#include "solver/planning/memory.h"

enum order_kind {
	ORDER_LEAVE,
	ORDER_ROLL_CALL,
	ORDER_SNAPSHOT, /* followed by a packed, down the tree */
	ORDER_TRACE,
	ORDER_LOAD, /* followed by a packed for each rank, from rank 0 */
	ORDER_WRITE,
	ORDER_READ,
	ORDER_FACTOR,
	ORDER_SOLVE,
	ORDER_APPLY_A,
	ORDER_APPLY_B,
	ORDER_COMBINE,
	ORDER_DOT,
};

/* What a rank must have ready. It can change from one solver to the next. */
struct provision {
	int threads; /* as in the options */
	struct memory_needs memory;
};

struct order {
	enum order_kind kind;
	int active;	 /* the ranks below this take part */
	int64_t left_ns; /* to the deadline, since hosts share no clock; 0: none */
	int count;	 /* of sums or pairs */
	enum vector from, to;
	union {
		struct provision provision;
		struct surfaces_request tracing;
		struct {
			double shift;
			int cut_every;
			struct core_pin pin;
		} factoring;
		struct vector_sum sums[PENCIL_SUMS_MAX];
		struct vector_pair pairs[PENCIL_DOTS_MAX];
	};
};

#endif
