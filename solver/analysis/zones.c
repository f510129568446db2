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

/* d ln I / d ln V, with mu0 dI/dpsi = -2 pi (mu0 p' J + F' q) from the Grad-Shafranov equation. */
static double current_ratio(struct surface_profiles at, double volume_m3, double ip_a)
{
	double current_slope = -TAU * (at.mu0_p_prime * at.jacobian + at.f_prime * at.q) / MU0;
	double volume_slope = square(TAU) * at.jacobian;
	return current_slope / fabs(ip_a) * volume_m3 / volume_slope;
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
			   const struct margin_equilibrium *figures, bool tolerate_sawtooth)
{
	const struct surfaces *surfaces = profile->surfaces;
	int last = Q_PROFILE_SAMPLES - 1;
	double q_layer = surfaces_q(surfaces, fmin(sqrt(EDGE_LAYER_PSI_N), profile->rho[last]));
	double outer_rho = rho_at(profile, edge_rule_usual_q(profile->q[last], q_layer));
	double volume_m3 = enclosed_by(equilibrium, surfaces, outer_rho).volume_m3;
	/* The rule turns on this current, so it is the map's own, which wrong profiles do not move.
	 */
	struct surface_profiles outer = surfaces_implied_profiles(surfaces, outer_rho);
	struct zones zones = {
		.profile = profile,
		.usual_rho = outer_rho,
		.edge = {.saddle_psi_n = equilibrium->saddle_psi_n,
			 .beta_n = figures->beta_n,
			 .q_cut = outer.q,
			 .q_layer = q_layer,
			 .current_ratio = current_ratio(outer, volume_m3, figures->ip_a)},
	};
	struct core_zone core = core_rule_zone(zones_samples(profile));
	if (core.rho == 0) {
		return zones;
	}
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
