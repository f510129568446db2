#include "solver/analysis/zones.h"

#include "solver/geometry/gauss.h"

#include <float.h>

/* Integrals from the axis to a surface. */
struct enclosed {
	double volume_m3;
	double mu0_excess_energy; /* of mu0 (p - p on the surface) over that volume */
};

static struct enclosed enclosed_by(const struct equilibrium *equilibrium,
				   const struct surfaces *surfaces, double outer_rho)
{
	const struct quadrature *rule = gauss_rule(GAUSS_POINTS_MAX);
	double outer_mu0_p = profile_value(&equilibrium->mu0_p, square(outer_rho));
	struct enclosed sum = {0};
	for (int i = 0; i < rule->count; i++) {
		double rho = outer_rho * rule->at[i];
		double d_psi = 2 * rho * equilibrium->psi_span * outer_rho * rule->weight[i];
		double volume = square(TAU) * surfaces_profiles(surfaces, rho).jacobian * d_psi;
		double mu0_p = profile_value(&equilibrium->mu0_p, square(rho));
		sum.volume_m3 += volume;
		sum.mu0_excess_energy += (mu0_p - outer_mu0_p) * volume;
	}
	return sum;
}

/* Bussac et al., Phys. Rev. Lett. 35, 1638. For the circular torus of the same volume,
 * V = 2 pi^2 R r^2 and dV/dpsi = 4 pi^2 J, so B_p = r / J. */
static struct core_size measure_core(const struct equilibrium *equilibrium,
				     const struct surfaces *surfaces, double rho,
				     double whole_volume_m3)
{
	struct enclosed core = enclosed_by(equilibrium, surfaces, rho);
	double radius_squared = core.volume_m3 / (TAU * M_PI * equilibrium->axis_r_m);
	double field_squared = radius_squared / square(surfaces_profiles(surfaces, rho).jacobian);
	return (struct core_size){
		.volume_share = core.volume_m3 / whole_volume_m3,
		.beta_p = 2 * core.mu0_excess_energy / (core.volume_m3 * field_squared),
	};
}

/* The outermost rho, up to the profile's end, at which the safety factor is down to q. */
static double rho_at(const struct q_profile *profile, double q)
{
	int last = Q_PROFILE_SAMPLES - 1;
	bool is_inside = q < profile->q[last] * (1 - 4 * DBL_EPSILON);
	for (int i = last - 1; is_inside && i >= 0; i--) {
		if (profile->q[i] <= q) {
			return q_profile_crossing(profile, i, q);
		}
	}
	return profile->rho[last];
}

struct zones zones_measure(const struct equilibrium *equilibrium, const struct q_profile *profile,
			   double beta_n, bool tolerate_sawtooth)
{
	const struct surfaces *surfaces = profile->surfaces;
	int last = Q_PROFILE_SAMPLES - 1;
	double q_layer = surfaces_q(surfaces, fmin(sqrt(EDGE_LAYER_PSI_N), profile->rho[last]));
	double outer_rho = rho_at(profile, edge_rule_usual_q(profile->q[last], q_layer));
	struct zones zones = {
		.profile = profile,
		.usual_rho = outer_rho,
		.edge = {.saddle_psi_n = equilibrium->saddle_psi_n,
			 .beta_n = beta_n,
			 .q_cut = surfaces_q(surfaces, outer_rho),
			 .q_layer = q_layer,
			 .current_ratio = equilibrium->edge_current_ratio},
	};
	struct core_zone core = core_rule_zone(zones_samples(profile));
	if (core.rho == 0) {
		return zones;
	}
	double volume_m3 = enclosed_by(equilibrium, surfaces, outer_rho).volume_m3;
	struct core_size size = measure_core(equilibrium, surfaces, core.rho, volume_m3);
	zones.core_can_sawtooth = core_rule_is_sawtooth(size);
	if (zones.core_can_sawtooth && tolerate_sawtooth) {
		zones.core = core;
		zones.core_size = size;
	}
	return zones;
}

struct cut zones_cut(const struct zones *zones, int n)
{
	struct edge_facts facts = zones->edge;
	facts.n = n;
	struct edge_cut rule = edge_rule_cut(facts);
	return (struct cut){rho_at(zones->profile, rule.q), rule};
}
