/* Carries a fit's uncertainty into the margins.
 *
 * The fit is pushed each way along the few directions that matter to stability, and each pushed
 * equilibrium is solved in full. That costs ten solves, so the outcome is kept and serves again for
 * slices that lie well within the pushes. */
#ifndef SOLVER_RECONSTRUCTION_UNCERTAINTY_H
#define SOLVER_RECONSTRUCTION_UNCERTAINTY_H

#include "solver/reconstruction/directions.h"

enum { SPREADS_KEPT = 128 };

/* How far one n's margin moved. */
struct mode_spread {
	int n;
	double level; /* the margin of the fit that was pushed, compressed below zero */
	double fall[DIRECTIONS], rise[DIRECTIONS]; /* of the level */
	double q_edge_moved[DIRECTIONS];
	bool cliff;  /* some push left no margin at all, as an internal mode does */
	bool relief; /* some push was stable */
};

struct spread {
	double landmarks[LANDMARKS]; /* of the fit that was pushed */
	int pushes_done;	     /* a slice that runs out of time leaves the rest to the next */
	int64_t last_use;
	int mode_count;
	struct mode_spread modes[MARGIN_MODES_MAX];
};

/* All zero to begin with. */
struct uncertainty {
	struct margin_solver *solver; /* that the spreads came from */
	int64_t uses;
	int solves; /* for the last slice */
	struct spread spreads[SPREADS_KEPT];
	struct fit_solution pushed;
	struct free_snapshot record;
	struct margin_verdict verdict;
};

/* margin_solve() at no finer a resolution than a fit's own error deserves. */
void uncertainty_solve(struct margin_solver *solver, const struct margin_snapshot *snapshot,
		       const struct deadline *deadline, struct margin_verdict *verdict);

/* Takes the verdict of the solution just fitted, widens its errors, and makes marginal whatever
 * they no longer decide. Returns the count of solves that it made; before any, an unstable
 * verdict goes out as the early word. call may be NULL. */
int uncertainty_apply(struct uncertainty *uncertainty, struct fit *fit,
		      const struct fit_solution *solution, struct margin_solver *solver,
		      const struct margin_call *call, struct margin_verdict *verdict);

#endif
