/* The simulation's shape controller: the coil currents that put the boundary where it is wanted.
 * Applied at every iteration, it also holds the vertical instability. */
#ifndef SOLVER_SIMULATION_SHAPE_CONTROL_H
#define SOLVER_SIMULATION_SHAPE_CONTROL_H

#include "solver/free_boundary/tables.h"
#include "solver/simulation/simulated_machine.h"

enum { CONTROL_POINTS = 10, CONTROL_ROWS = CONTROL_POINTS + 2 };

struct shape_target {
	double inner_r_m, minor_radius_m, elongation, triangularity;
	double null_weight; /* from 0 to 1: how firmly the lowest point is made an X-point */
};

struct shape_control {
	struct point points[CONTROL_POINTS]; /* the last is the lowest */
	double null_weight_m;
	double gain[CONTROL_ROWS][SHAPING_COILS + 1]; /* the last unknown is the boundary's flux */
};

/* coil_flux holds a map for one ampere in each shaping coil. */
void shape_control_aim(struct shape_control *control, struct shape_target target,
		       const struct lattice *lattice, const double *coil_flux);

/* psi is the flux of everything but the shaping coils. */
void shape_control_currents(const struct shape_control *control, const struct lattice *lattice,
			    const double *psi, double currents_a[SHAPING_COILS]);

#endif
