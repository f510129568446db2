#include "solver/analysis/core.h"

#include <math.h>

static const double FLAT_WITHIN = 0.012;   /* in q */
static const double FLAT_WIDTH_MIN = 0.1;  /* in rho; a sheared rational's zone is narrower */
static const double FLAT_START_MAX = 0.25; /* in rho */

struct core_pin core_sawtooth_pin(const struct mesh *mesh)
{
	for (int node = mesh->count; node > 0; node--) {
		if (mesh->resonant_m[node] == mesh->n) {
			return (struct core_pin){mesh->n, node};
		}
	}
	return (struct core_pin){0};
}

double core_flat_zone(const struct q_profile *profile, int n, struct mode_peak peak)
{
	double rational = (double)peak.m / n;
	int inner = 0;
	while (inner + 1 < Q_PROFILE_SAMPLES && profile->rho[inner + 1] < peak.rho) {
		inner++;
	}
	int outer = inner;
	if (!(fabs(profile->q[inner] - rational) < FLAT_WITHIN)) {
		return 0;
	}
	while (inner > 0 && fabs(profile->q[inner - 1] - rational) < FLAT_WITHIN) {
		inner--;
	}
	while (outer + 1 < Q_PROFILE_SAMPLES &&
	       fabs(profile->q[outer + 1] - rational) < FLAT_WITHIN) {
		outer++;
	}
	/* On the axis itself there is no shear, however narrow the zone. */
	bool flat = inner == 0 || (profile->rho[inner] < FLAT_START_MAX &&
				   profile->rho[outer] - profile->rho[inner] > FLAT_WIDTH_MIN);
	return flat ? fmax(profile->rho[outer], peak.rho) : 0;
}

struct core_pin core_pin_within(const struct mesh *mesh, int m, double rho)
{
	struct core_pin pin = {m, 1};
	while (pin.elements < mesh->count - 1 && mesh->rho[pin.elements] < rho) {
		pin.elements++;
	}
	return pin;
}
