/* A converged free-boundary equilibrium as a snapshot, with EFIT's signs: psi is in Wb/rad and is
 * minus R A_phi, and J_phi = -(R p' + FF' / (mu0 R)). */
#ifndef SOLVER_FREE_BOUNDARY_TO_SNAPSHOT_H
#define SOLVER_FREE_BOUNDARY_TO_SNAPSHOT_H

#include "solver/free_boundary/picard.h"
#include "solver/support/numeric.h"

enum { SOURCE_POINTS = 2 * LATTICE_SIDE - 1, OUTLINE_RAYS = 192 };

/* At equal steps of psi_N, for a positive current and a psi that peaks on the axis. */
struct sources {
	double p_prime[SOURCE_POINTS], ff_prime[SOURCE_POINTS];
};

/* For J = (r0 / R) current + (R / r0 - r0 / R) pressure. */
static inline void sources_set(struct sources *sources, int point, double current, double pressure,
			       double r0_m)
{
	sources->p_prime[point] = pressure / r0_m;
	sources->ff_prime[point] = MU0 * r0_m * (current - pressure);
}

struct free_snapshot {
	struct margin_snapshot snapshot; /* points into the rest */
	double psi[LATTICE_NODES];
	double f_tm[LATTICE_SIDE], pressure_pa[LATTICE_SIDE], ff_prime[LATTICE_SIDE],
		p_prime[LATTICE_SIDE];
	double q[LATTICE_SIDE];
	double boundary_r_m[OUTLINE_RAYS + 1], boundary_z_m[OUTLINE_RAYS + 1];
};

/* ip_a has its true sign. False when the sources would make F imaginary. */
bool free_snapshot_fill(struct free_snapshot *record, const struct tables *tables,
			const struct picard *picard, const struct sources *sources, double ip_a,
			double r_bt_tm);

/* Adds q and the boundary's outline, which files need and the solver does not. False, with
 * neither added, when some surface cannot be traced. */
bool free_snapshot_trace(struct free_snapshot *record, const struct lattice *lattice);

#endif
