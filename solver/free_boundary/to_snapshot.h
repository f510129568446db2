/* A converged free-boundary equilibrium as a snapshot, with EFIT's signs: psi is in Wb/rad and is
 * minus R A_phi, and J_phi = -(R p' + FF' / (mu0 R)). */
#ifndef SOLVER_FREE_BOUNDARY_TO_SNAPSHOT_H
#define SOLVER_FREE_BOUNDARY_TO_SNAPSHOT_H

#include "solver/free_boundary/refine.h"

enum { OUTLINE_RAYS = 192 };

struct free_snapshot {
	struct margin_snapshot snapshot; /* points into the rest */
	double psi[FINE_NODES];
	double f_tm[FINE_SIDE], pressure_pa[FINE_SIDE], ff_prime[FINE_SIDE], p_prime[FINE_SIDE];
	double q[FINE_SIDE];
	double boundary_r_m[OUTLINE_RAYS + 1], boundary_z_m[OUTLINE_RAYS + 1];
	_Alignas(64) char trace_memory[4 * sizeof(double[FINE_NODES])]; /* a map and its spline */
};

struct free_request {
	double ip_a, r_bt_tm; /* with their true signs */
	bool refined;	      /* on the fine grid, as a pedestal needs, and not on the lattice */
};

/* False when the sources would make F imaginary. */
bool free_snapshot_fill(struct free_snapshot *record, const struct tables *tables,
			const struct picard *picard, const struct sources *sources,
			struct free_request request);

/* Adds q and the boundary's outline, which files need and the solver does not. False, with
 * neither added, when some surface cannot be traced. */
bool free_snapshot_trace(struct free_snapshot *record);

#endif
