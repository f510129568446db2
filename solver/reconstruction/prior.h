/* All that is assumed about the profiles before any sensor is read. The current's profile T and the
 * pressure gradient P of model.h are each a sum of terms, with a Gaussian prior on the amplitudes.
 * There are more terms than magnetics can determine: the prior holds those that the data leave
 * free, and its width is then the fit's error. */
#ifndef SOLVER_RECONSTRUCTION_PRIOR_H
#define SOLVER_RECONSTRUCTION_PRIOR_H

#include "solver/reconstruction/regression.h"

/* A profile is linear between knots at equal steps of psi_N. */
enum { PROFILE_BANDS = 64, PROFILE_KNOTS = PROFILE_BANDS + 1 };

enum profile_kind { PROFILE_CURRENT, PROFILE_PRESSURE, PROFILES };

enum profile_term {
	TERM_BULK,     /* 1 - psi_N: its size is left to the data */
	TERM_PEAKING,  /* moves the bulk between the core and the outer half */
	TERM_HOLLOW,   /* moves it off the axis: a reversed shear, and its transport barrier */
	TERM_PEDESTAL, /* the steep edge of an H-mode */
	TERM_PEDESTAL_PLACE,
	TERM_RIPPLE, /* the first of the modes of a smooth random function */
	PROFILE_TERMS = TERM_RIPPLE + 8,
};

/* The amplitudes are T's, then P's, then that of a vertical shift. */
enum { SHIFT_AMPLITUDE = PROFILES * PROFILE_TERMS };
_Static_assert(SHIFT_AMPLITUDE + 1 == AMPLITUDES, "the regression has a column for each");

static inline int amplitude_of(enum profile_kind kind, int term)
{
	return (int)kind * PROFILE_TERMS + term;
}

struct prior {
	double term[PROFILE_TERMS][PROFILE_KNOTS];
	double tail[PROFILE_TERMS][PROFILE_KNOTS]; /* the term's integral from there to the edge */
	double size[PROFILE_TERMS];		   /* the energy that it stores, over the bulk's */
};

/* False when LAPACK fails. */
bool prior_tabulate(struct prior *prior);

/* What the prior's means and widths follow, from the last iteration. */
struct prior_guide {
	const double *amplitudes;
	double unit_q_current; /* as in struct model */
	double saddle_psi_n;   /* as in struct plasma */
	double firmness;       /* divides the widths */
};

void prior_believe(const struct prior *prior, struct prior_guide guide, struct belief *belief);

#endif
