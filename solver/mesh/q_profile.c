#include "solver/mesh/q_profile.h"

#include "solver/support/numeric.h"

/* Moves sample i to the extremum between its neighbours. */
static void find_turn(struct q_profile *profile, int i)
{
	double sign = profile->q[i] > profile->q[i - 1] ? 1 : -1;
	double step =
		fmin(profile->rho[i + 1] - profile->rho[i], profile->rho[i] - profile->rho[i - 1]);
	for (int halving = 0; halving < 10; halving++) {
		step /= 2;
		double centre = profile->rho[i];
		for (int side = -1; side <= 1; side += 2) {
			double q = surfaces_q(profile->surfaces, centre + side * step);
			if (sign * q > sign * profile->q[i]) {
				profile->q[i] = q;
				profile->rho[i] = centre + side * step;
			}
		}
	}
}

void q_profile_sample(struct q_profile *profile, const struct surfaces *surfaces,
		      double outer_psi_n, double major_radius_m)
{
	profile->surfaces = surfaces;
	for (int i = 0; i < Q_PROFILE_SAMPLES; i++) {
		double inward = 1 - (double)i / (Q_PROFILE_SAMPLES - 1);
		profile->rho[i] = sqrt(outer_psi_n) * (1 - 0.125 * inward - 0.875 * square(inward));
		struct surface_profiles at = surfaces_profiles(surfaces, profile->rho[i]);
		profile->q[i] = at.q;
		profile->pressure_drive[i] = major_radius_m * at.mu0_p_prime * at.jacobian / at.q;
		profile->turns[i] = false;
	}
	for (int i = 1; i < Q_PROFILE_SAMPLES - 1; i++) {
		if ((profile->q[i] - profile->q[i - 1]) * (profile->q[i + 1] - profile->q[i]) < 0) {
			profile->turns[i] = true;
			find_turn(profile, i);
		}
	}
}

/* False position, with the Illinois halving that keeps both ends moving. */
double q_profile_crossing(const struct q_profile *profile, int i, double q)
{
	double old = profile->rho[i], old_miss = profile->q[i] - q;
	double rho = profile->rho[i + 1], miss = profile->q[i + 1] - q;
	for (int step = 0; step < 60 && fabs(miss) > 1e-14 * q && miss != old_miss; step++) {
		double next = rho - miss * (rho - old) / (miss - old_miss);
		double next_miss = surfaces_q(profile->surfaces, next) - q;
		if (next_miss * miss < 0) {
			old = rho;
			old_miss = miss;
		} else {
			old_miss /= 2;
		}
		rho = next;
		miss = next_miss;
	}
	return rho;
}
