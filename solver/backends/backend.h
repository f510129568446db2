/* Where the matrix is built and factored. Tracing, the mesh, the vacuum, the CG iteration and the
 * verdict are the same for every back end. */
#ifndef SOLVER_BACKENDS_BACKEND_H
#define SOLVER_BACKENDS_BACKEND_H

#include "solver/eigen/pencil.h"
#include "solver/energy/edge.h"
#include "solver/energy/layout.h"

struct backend_problem {
	const struct layout *layout;
	const struct edge *edge;
	int parts; /* of the chain: see chain.h */
	const struct deadline *deadline;
};

struct backend {
	bool gpu; /* as in struct margin_host */

	/* Makes the pencil, with no pin. It borrows the problem's layout and edge, may keep
	 * things in the arena, and lasts until the next call. Never FACTOR_INDEFINITE. The CPU's
	 * does not read the edge before it factors. */
	enum factor_status (*load)(struct backend *self, const struct backend_problem *problem,
				   struct arena *arena, struct pencil *pencil);
	/* Applies from the pencil's next factorisation. */
	void (*pin)(struct backend *self, struct core_pin pin);
	void (*destroy)(struct backend *self);
	/* May be NULL. Sees each snapshot first, unchecked; `review` always follows. */
	void (*begin)(struct backend *self, const struct margin_snapshot *snapshot,
		      struct arena scratch);
	/* May be NULL. Traces as much of a new table as it can; the caller does the rest. */
	void (*trace)(struct backend *self, struct surfaces *table, struct arena scratch);
	/* May be NULL. Has the last word on each verdict, so that a fault of its own shows. */
	void (*review)(struct backend *self, struct margin_verdict *verdict);
};

/* The size of the team to make, as team_create() takes it. */
int backend_threads(const struct margin_options *options);

/* Borrows the team. On failure returns NULL and says why. */
struct backend *backend_create(const struct margin_options *options, struct team *team,
			       char why[MARGIN_DETAIL_SIZE]);

struct backend *backend_create_cpu(struct team *team);

#endif
