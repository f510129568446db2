/* How far a Delta' can be trusted, and when none is given. */
#ifndef SOLVER_JUDGING_TEARING_H
#define SOLVER_JUDGING_TEARING_H

#include <stdbool.h>

/* The outermost psi_N with a Delta' when the edge rule has made the cut. */
double tearing_outer_psi_n(bool diverted, double cut_psi_n);

/* Whether a surface with this D_I can have a Delta'. */
bool tearing_is_well_posed(double mercier);

struct tearing_rungs {
	double first_margin, finest_margin;
	bool hurried, edge_is_given;
};

/* Whether Delta' may be built on a ladder's first rung, at half the cost of its finest. */
bool tearing_first_rung_serves(struct tearing_rungs rungs);

struct tearing_evidence {
	double delta_prime;	     /* with a tolerated sawtooth held still */
	double mercier;		     /* D_I */
	double unresolved;	     /* the part of Delta' that was estimated, not solved for */
	double ripple;		     /* of the equilibrium about the surface, in units of Delta' */
	double margin, margin_error; /* of the ideal mode with the same n */
	double rung_margin;	     /* the same on the rung that Delta' was built on */
	double q;
	double core_gain; /* what freeing that core adds: 0 if none is held, NaN if it is unstable
			   */
};

/* Both are NaN when Delta' is ill-conditioned. */
struct tearing_figure {
	double delta_prime, error;
};

struct tearing_figure tearing_judge(struct tearing_evidence evidence);

#endif
