/* The search for one limit along the pressure scale, as a pure function of the trials so far. The
 * scale is 1 at the snapshot's own pressure. */
#ifndef SOLVER_LIMIT_BRACKET_H
#define SOLVER_LIMIT_BRACKET_H

#include "solver/limit/limit.h"

enum { BRACKET_TRIALS_MAX = 48 };

enum trial_result {
	TRIAL_UNRESOLVED,
	TRIAL_NO_EQUILIBRIUM,
	TRIAL_STABLE,
	TRIAL_UNSTABLE,
};

struct trial {
	double scale;
	enum trial_result result;
	double margin; /* NaN when the result does not follow from a margin's sign */
	enum margin_kind kind;
};

struct bracket {
	double floor, ceiling; /* the scales between which to look */
	double stride;	       /* the longest step up */
	int count;
	struct trial trials[BRACKET_TRIALS_MAX];
};

struct bracket_step {
	bool finished;
	double scale; /* to try next; once finished, the limit if one was found */
	enum margin_limit_outcome outcome;
	enum margin_kind kind;

	/* The trials on either side, in the bracket; NULL where there is none. */
	const struct trial *stable, *above;
};

/* If the plasma is stable at scale 1, finds the first limit above that, and otherwise the one
 * below. The first trial must be at scale 1. */
struct bracket_step bracket_next(const struct bracket *bracket);

#endif
