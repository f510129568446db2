/* Whether a measured R*Bt can be believed. No other channel checks it, and too high a value raises
 * q and lowers beta, so that an unstable plasma looks stable or like none at all. */
#ifndef SOLVER_JUDGING_TOROIDAL_FIELD_H
#define SOLVER_JUDGING_TOROIDAL_FIELD_H

/* No magnet gives more at the inner edge of the limiter: SPARC's and Ignitor's designs have under
 * 21 T there. A hundred times the field of even a table-top tokamak is above it. */
#define TOROIDAL_FIELD_MAX_T 30.0

struct toroidal_field_facts {
	double r_bt_tm;
	double inner_r_m;	      /* the limiter's least R */
	double least_tm, greatest_tm; /* the machine's bounds on |R*Bt|; 0: not given */
};

enum toroidal_field_ruling {
	TOROIDAL_FIELD_IMPOSSIBLE,
	TOROIDAL_FIELD_ABOVE_BOUND,
	TOROIDAL_FIELD_BELOW_BOUND, /* no fault between discharges */
	TOROIDAL_FIELD_SOUND,
};

enum toroidal_field_ruling toroidal_field_judge(struct toroidal_field_facts facts);

#endif
