/* The safety factor against radius: where it turns, and where it is rational. */
#ifndef SOLVER_MESH_Q_PROFILE_H
#define SOLVER_MESH_Q_PROFILE_H

#include "solver/surfaces/surfaces.h"

enum { Q_PROFILE_SAMPLES = 161 };

/* q is monotonic between neighbouring samples: each extremum is one of them. */
struct q_profile {
	const struct surfaces *surfaces;
	double rho[Q_PROFILE_SAMPLES], q[Q_PROFILE_SAMPLES];
	double pressure_drive[Q_PROFILE_SAMPLES]; /* R mu0 p' J / q, which has no unit */
	bool turns[Q_PROFILE_SAMPLES];
};

void q_profile_sample(struct q_profile *profile, const struct surfaces *surfaces,
		      double outer_psi_n, double major_radius_m);

/* The rho between samples i and i + 1 at which the safety factor is q. */
double q_profile_crossing(const struct q_profile *profile, int i, double q);

#endif
