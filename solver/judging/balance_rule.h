/* What a snapshot's force balance says about how far it can be trusted. */
#ifndef SOLVER_JUDGING_BALANCE_RULE_H
#define SOLVER_JUDGING_BALANCE_RULE_H

#include "solver/judging/edge_rule.h"
#include "solver/judging/judgement.h"

/* Of the rms residual of the Grad-Shafranov equation, over that of Delta* psi. */
#define BALANCE_SOUND 0.03	/* converged codes stay below: no other reading is sought */
#define BALANCE_CONVINCING 0.06 /* a reading other than the written one must get below */
#define BALANCE_LIMIT 0.16	/* exports of transport codes reach 0.15; above, it is refused */

/* One error over another. The first decides between two fluxes that the snapshot itself offers. */
#define BALANCE_CLEARLY_BETTER 0.8
#define BALANCE_FAR_BETTER 0.5

/* The error below which a reading of our own replaces one that has this error. */
double balance_rule_to_beat(double error);

struct misfit {
	double residual; /* as above, but out to the edge */
	double q_shift; /* the share by which the F that the map implies would move q on the axis */
	bool map_ends_at_boundary, boundary_is_inferred;
};

/* Whether the misfit is large enough to be worth a solve with the profiles that the map implies. */
bool balance_rule_needs_implied(struct misfit misfit);

struct edge_doubt balance_rule_edge_doubt(struct misfit misfit);

/* One resolution's margins with the profiles as given and, if it was made, as implied. */
struct readings_compared {
	double given, implied; /* NaN: unstable with the edge held */
	bool has_implied;
	double lambda, lambda_change; /* as given, and to first order what the implied ones add */
	double pit_depth; /* by how much a pit that the misfit may hide would lower the margin */
};

/* Adds the snapshot's own error to the doubts. */
struct doubts balance_rule_doubts(struct doubts doubts, struct misfit misfit,
				  struct readings_compared readings);

struct doubt_range {
	struct doubts least, greatest;
};

/* What such doubts can be if their implied margin is only good to within `slack`. */
struct doubt_range balance_rule_range(struct doubts doubts, double slack);

/* Whether that error alone is enough to leave the verdict open. */
bool balance_rule_is_to_blame(struct doubts doubts, double margin);

#endif
