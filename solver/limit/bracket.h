/* The search for one limit along the pressure scale, as a pure function of the trials so far. The
 * scale is 1 at the snapshot's own pressure. */
#ifndef SOLVER_LIMIT_BRACKET_H
#define SOLVER_LIMIT_BRACKET_H

#include "solver/limit/limit.h"
#include "solver/limit/trial.h"

enum { BRACKET_TRIALS_MAX = 48 };

struct bracket {
	double floor, ceiling; /* the scales between which to look */
	double stride;	       /* the longest step up */
	double slack;	       /* a bracket may stay this share of its distance from 1 wide */
	double hint;	       /* where the limit is expected, or 0: it only shortens steps */
	int count;
	struct trial trials[BRACKET_TRIALS_MAX];
};

struct bracket_step {
	bool finished;
	double scale; /* to try next; once finished, the limit if one was found */
	enum margin_limit_outcome outcome;
	enum margin_kind kind;
	double error; /* of a limit that was found */
	double slope; /* of the margin there; NaN if the limit is not the margin's root */

	/* The trials on either side, in the bracket; NULL where there is none. */
	const struct trial *stable, *above;
};

/* If the plasma is stable at scale 1, finds the first limit above that, and otherwise the one
 * below. The first trial must be at scale 1. */
struct bracket_step bracket_next(const struct bracket *bracket);

#endif
