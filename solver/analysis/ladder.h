/* One n, solved at rising resolution until two rungs agree. */
#ifndef SOLVER_ANALYSIS_LADDER_H
#define SOLVER_ANALYSIS_LADDER_H

#include "solver/analysis/rung.h"

struct ladder {
	int n;
	struct surround surround;

	struct rung *opening[2];   /* planned, and solved by the first step */
	int level;		   /* of `finest` */
	const struct rung *finest; /* of the resolutions that the solver chose */
	const struct rung *given;  /* at the resolution that the options fix, if they do */
	struct doubts doubts;	   /* known once the first rung is solved */
	struct judgement judgement;
	bool judged, finished;
	bool late; /* the deadline stopped it */
};

/* Each returns false, with the cause in the verdict, when the snapshot as a whole has failed. */

/* Plans the level and the one above it. */
bool ladder_plan(struct ladder *ladder, struct analysis *analysis, int n, int level);

/* Takes the next step of a ladder that is not finished. */
bool ladder_climb(struct ladder *ladder, struct analysis *analysis);

/* One rung, with no ladder around it. NULL when it could not be solved. */
const struct rung *ladder_solve_alone(struct analysis *analysis, int n, int level);

/* The rung that the figures come from; NULL if none was solved. */
const struct rung *ladder_result(const struct ladder *ladder);

#endif
