/* The field of circular current filaments. psi is R A_phi, in Wb/rad: it peaks on a positive
 * current. */
#ifndef SOLVER_FREE_BOUNDARY_RINGS_H
#define SOLVER_FREE_BOUNDARY_RINGS_H

#include "solver/free_boundary/lattice.h"
#include "solver/machine.h"

enum {
	RINGS_PANELS_MAX = 16, /* along one side of a conductor */
	RINGS_TAPS_MAX = 4 * RINGS_PANELS_MAX * RINGS_PANELS_MAX,
};

/* Weighted rings. By reciprocity they serve both as a source, where the weights are currents, and
 * as a sensor, which reads the weighted sum of psi. */
struct taps {
	int count;
	double r_m[RINGS_TAPS_MAX], z_m[RINGS_TAPS_MAX], weight[RINGS_TAPS_MAX];
};

/* psi at a from one ampere at b, which is taken to be at least core_m away. */
double rings_flux(struct point a, struct point b, double core_m);

/* One ampere in the conductor's circuit, in panels of about this size. */
void rings_conductor_taps(const struct margin_conductor *conductor, double panel_m,
			  struct taps *taps);

void rings_loop_taps(const struct margin_channel *loop, struct taps *taps);
void rings_probe_taps(const struct margin_channel *probe, struct taps *taps);

/* What a sensor reads from a source. */
double rings_coupling(const struct taps *source, const struct taps *sensor, double core_m);

/* Adds the taps' psi to a map. */
void rings_add_to_map(const struct taps *taps, const struct lattice *lattice, double core_m,
		      double *map);

#endif
