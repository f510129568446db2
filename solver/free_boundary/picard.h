/* Picard iteration on a flux map, with Anderson's acceleration. */
#ifndef SOLVER_FREE_BOUNDARY_PICARD_H
#define SOLVER_FREE_BOUNDARY_PICARD_H

#include "solver/free_boundary/plasma.h"

enum { PICARD_DEPTH = 4 };

struct picard {
	double psi[LATTICE_NODES];
	struct plasma plasma; /* of psi */

	/* The caller writes here the flux of the currents that it finds from psi. */
	double next[LATTICE_NODES];

	int steps; /* since the history was cleared */
	double last_next[LATTICE_NODES];
	float last_residual[LATTICE_NODES];
	float next_change[PICARD_DEPTH][LATTICE_NODES],
		residual_change[PICARD_DEPTH][LATTICE_NODES];
	double products[PICARD_DEPTH][PICARD_DEPTH];
};

enum picard_status { PICARD_LOST, PICARD_MOVING, PICARD_CONVERGED };

/* Call whenever the problem changes. */
static inline void picard_forget(struct picard *picard)
{
	picard->steps = 0;
}

/* Moves psi on from `next` and finds the plasma in it. The tolerance is on the largest change of
 * psi in the plasma, relative to its span. */
enum picard_status picard_advance(struct picard *picard, const struct tables *tables,
				  double tolerance);

/* The Poisson solver's differences are off by h^2 / 12 times the fourth derivatives of psi. That is
 * 1% of the current at a transport barrier, which a weak shear magnifies to 0.07 of margin. This
 * adds to each cell's current what makes the core fourth order: a deferred correction. */
void picard_correct_core(const struct picard *picard, const struct lattice *lattice,
			 float *current_a);

/* Most plasmas can be found from the first. The second is for broad or hollow currents. */
enum seed { SEED_PEAKED, SEED_BROAD, SEEDS };

/* Starts afresh with the flux of a current around a point. The caller adds the circuits' flux and
 * finds the plasma. `shapes` is scratch. */
void picard_seed(struct picard *picard, const struct tables *tables, enum seed seed,
		 struct point centre, double ip_a, struct shapes *shapes);

#endif
