/* The two core modes that are told apart from the rest: the sawtooth, and the mode of a flat q. */
#ifndef SOLVER_JUDGING_CORE_RULE_H
#define SOLVER_JUDGING_CORE_RULE_H

#include <stdbool.h>

/* q at radii rho = sqrt(psi_N) that rise from the axis. Borrowed. */
struct q_samples {
	int count;
	const double *rho, *q;
};

/* Where the harmonics m <= n are held at zero to tolerate a sawtooth. All zero: nowhere. */
struct core_zone {
	double rho;
	double wider_rho; /* holding out to here instead shows how optimistic holding is */
	double strength;  /* 1, fading to 0 as the least q rises clear of 1 */
};

/* Every figure is continuous in q, so the margin is too. */
struct core_zone core_rule_zone(struct q_samples samples);

/* The plasma inside a zone's radius. */
struct core_size {
	double volume_share; /* of the whole plasma's */
	double beta_p;	     /* Bussac's: 2 mu0 (<p> - p) / B_p^2, with p and B_p on its surface */
};

/* Whether a crash of the core is one that tokamaks live with. */
bool core_rule_is_sawtooth(struct core_size size);

/* Either may be NaN. */
struct held_margins {
	double held, held_wider;
};

/* What holding the core may have added to the margin. */
double core_rule_doubt(struct core_zone zone, struct core_size size, struct held_margins margins);

/* Near the axis, where q lies flat beside a rational, 1 / k^2 magnifies the equilibrium's own
 * error until it decides the mode. Returns the outer rho of such a zone around `rho`, or 0. */
double core_rule_flat_zone(struct q_samples samples, double rational, double rho);

#endif
