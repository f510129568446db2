/* One point of a search for the beta limit, and the error of the limit that is found. Pure. */
#ifndef SOLVER_LIMIT_TRIAL_H
#define SOLVER_LIMIT_TRIAL_H

#include "solver/verdict.h"

/* Where nothing better is known, a margin is taken to fall from this value, as the pressure to this
 * power. The D-shaped scan and DIII-D's H-modes do about that. */
#define TYPICAL_QUIET_MARGIN 1.25
#define TYPICAL_POWER 1.5

enum trial_result {
	TRIAL_UNRESOLVED,
	TRIAL_NO_EQUILIBRIUM,
	TRIAL_STABLE,
	TRIAL_UNSTABLE,
};

struct trial {
	double scale; /* the factor on the snapshot's pressure */
	enum trial_result result;
	double margin; /* NaN when the result does not follow from a margin's sign */
	enum margin_kind kind;
	double margin_error;
};

/* The best estimate decides, and its error goes into the limit's. */
struct trial trial_from(const struct margin_mode *mode, double scale);

/* All in units of the snapshot's own pressure. */
struct limit_doubts {
	double scale;		 /* of the limit */
	double search_error;	 /* how well the search placed it */
	double slope;		 /* of the margin there, or NaN */
	double own_margin_error; /* of the snapshot's verdict, or NaN */
};

double trial_limit_error(struct limit_doubts doubts);

#endif
