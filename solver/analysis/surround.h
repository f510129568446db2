/* The vacuum's energy for one n, over the harmonics of the widest mesh so far. */
#ifndef SOLVER_ANALYSIS_SURROUND_H
#define SOLVER_ANALYSIS_SURROUND_H

#include "solver/analysis/analysis.h"
#include "solver/vacuum/vacuum.h"

/* All zero to begin with. The forms live in the analysis's kept arena. */
struct surround {
	struct edge_form open, walled;
	const struct mesh
		*to_come; /* may be NULL: a finer one, for the next widening to cover too */

	/* The widening in hand. */
	struct widening {
		const struct analysis *analysis;
		const struct mesh *mesh; /* NULL when there is none */
		struct edge_form open, walled;
		struct arena scratch;
		bool aside, made;
		double ms;
	} widening;
};

/* Widens it to cover a mesh. Returns true if another thread has begun that: the caller may then
 * load the matrix meanwhile, and must leave the kept arena and the verdict alone. */
bool surround_begin(struct surround *surround, struct analysis *analysis, const struct mesh *mesh);

/* Always follows. The verdict gets the cause of a failure. Never FACTOR_INDEFINITE. */
enum factor_status surround_end(struct surround *surround, struct analysis *analysis);

/* The vacuum's problem on the edge of a mesh, with its curve in the arena. */
struct vacuum_problem surround_problem(const struct analysis *analysis, const struct mesh *mesh,
				       struct arena *arena);

#endif
