/* Measures the core and the edge for the rules of judging/, and places what they decide. */
#ifndef SOLVER_ANALYSIS_ZONES_H
#define SOLVER_ANALYSIS_ZONES_H

#include "solver/judging/core_rule.h"
#include "solver/judging/edge_rule.h"
#include "solver/mesh/q_profile.h"

struct zones {
	const struct q_profile *profile;
	bool core_can_sawtooth;
	struct core_size core_size; /* all zero, like the next, unless a sawtooth is tolerated */
	struct core_zone core;
	double usual_rho;	/* of the edge rule's usual cut */
	struct edge_facts edge; /* but for n */
};

struct zones zones_measure(const struct equilibrium *equilibrium, const struct q_profile *profile,
			   double beta_n, bool tolerate_sawtooth);

struct cut {
	double rho;
	struct edge_cut rule;
};

/* By the edge rule. The profile ends on that rule's outermost cut. */
struct cut zones_cut(const struct zones *zones, int n);

static inline struct q_samples zones_samples(const struct q_profile *profile)
{
	return (struct q_samples){Q_PROFILE_SAMPLES, profile->rho, profile->q};
}

#endif
