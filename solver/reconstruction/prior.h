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
	TERM_PEDESTAL, /* the steep edge of an H-mode */
	TERM_PEDESTAL_PLACE,
	TERM_RIPPLE, /* the first of the modes of a smooth random function */
	PROFILE_TERMS = TERM_RIPPLE + 8,
};

/* The amplitudes are T's, then P's, then that of a vertical shift. */
enum { SHIFT_AMPLITUDE = PROFILES * PROFILE_TERMS };
_Static_assert(SHIFT_AMPLITUDE + 1 == AMPLITUDES, "the regression has a column for each");

/* Each amplitude's term on the knots, and its integral from there to the edge. */
struct prior {
	double term[SHIFT_AMPLITUDE][PROFILE_KNOTS];
	double tail[SHIFT_AMPLITUDE][PROFILE_KNOTS];
};

/* False when LAPACK fails. */
bool prior_tabulate(struct prior *prior);

/* Adds the prior, with its widths divided by the firmness. They follow the size of the pressure and
 * q in the core, which are taken from the amplitudes of the last iteration. */
void prior_believe(const struct prior *prior, const double amplitudes[AMPLITUDES],
		   double unit_q_current, double firmness, struct belief *belief);

#endif
