/* How far a Delta' can be trusted, and when none is given. */
#ifndef SOLVER_JUDGING_TEARING_H
#define SOLVER_JUDGING_TEARING_H

#include <stdbool.h>

/* The outermost psi_N with a Delta' when the edge rule has made the cut. */
double tearing_outer_psi_n(bool diverted, double cut_psi_n);

struct tearing_evidence {
	double delta_prime;
	double mercier;		     /* D_I */
	double unresolved;	     /* the part of Delta' that was estimated, not solved for */
	double ripple;		     /* of the equilibrium about the surface, in units of Delta' */
	double margin, margin_error; /* of the ideal mode with the same n */
};

/* NaN when Delta' is ill-conditioned. */
double tearing_error(struct tearing_evidence evidence);

#endif
