/* Measurements of the core that a slice may carry: pressure points, q on the axis and the
 * diamagnetic flux. Each is linear in the amplitudes once the flux map is given. */
#ifndef SOLVER_RECONSTRUCTION_CONSTRAINTS_H
#define SOLVER_RECONSTRUCTION_CONSTRAINTS_H

#include "solver/magnetics.h"
#include "solver/reconstruction/model.h"

/* The root mean square misfit beyond which a kind of measurement of the core is not met. */
#define CONSTRAINT_UNMET_SIGMAS 4.0

struct constraint {
	const char *name;
	double weights[AMPLITUDES], value, sigma;
	double shifted; /* its change when psi_N is off by one sigma, as it is for all rows at once
			 */
};

struct constraints {
	int count, pressure_count;
	bool has_q_axis, has_diamagnetic_flux;
	struct constraint rows[MARGIN_PRESSURE_POINTS_MAX + 2];
};

/* Leaves out what is absent or switched off, and pressure points outside the plasma. */
void constraints_linearise(struct constraints *constraints,
			   const struct margin_magnetics *magnetics, const struct lattice *lattice,
			   const struct picard *picard, const struct model *model);

void constraints_believe(const struct constraints *constraints, struct belief *belief);

/* The name of a kind of constraint that the amplitudes are far from meeting, or NULL. */
const char *constraints_unmet(const struct constraints *constraints,
			      const double amplitudes[AMPLITUDES]);

#endif
