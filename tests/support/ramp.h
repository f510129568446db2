/* A seeded stream of maps as a real-time reconstruction sends them: a diverted H-mode whose
 * pressure rises through its n = 1 limit and falls back, with noise from slice to slice. */
#ifndef TESTS_SUPPORT_RAMP_H
#define TESTS_SUPPORT_RAMP_H

#include "solver/reconstruction/simulation.h"

#include <stdbool.h>

struct ramp_recipe {
	const char *base_path; /* G-EQDSK; NULL for the simulated H-mode */
	uint64_t seed;
	int period;	   /* slices, up and down again */
	double jump_share; /* of the slices that land anywhere on the ramp, with a q 0 to 25% higher
			    */
};

struct ramp;

/* A measured H-mode if ../shared is there, and otherwise NULL. */
const char *ramp_usual_base(void);

/* Fails loudly. */
struct ramp *ramp_create(struct ramp_recipe recipe);
void ramp_destroy(struct ramp *ramp);

/* Borrowed until the next call. The stream has no end. */
const struct margin_snapshot *ramp_next(struct ramp *ramp);

/* The simulated discharge with a pedestal, run on to where its heating starts. Fails loudly. */
struct simulation *ramp_simulation(uint64_t seed);

#endif
