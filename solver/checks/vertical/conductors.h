/* A machine's circuits as the vertical check sees them: the flux that each puts on the lattice, and
 * the patterns in which their currents decay. Flux is in Wb/rad, as in rings.h. */
#ifndef SOLVER_CHECKS_VERTICAL_CONDUCTORS_H
#define SOLVER_CHECKS_VERTICAL_CONDUCTORS_H

#include "solver/free_boundary/tables.h"

/* The solutions of L dI/dt + R I = 0 over the circuits from `first` on, each with I L I = 1. */
struct decay_modes {
	int first, count; /* count is 0 when they could not be found */
	double *rate_per_s;
	double *currents; /* [mode][circuit - first] */
};

struct conductors {
	struct margin_machine without_sensors;
	struct tables tables;
	float *flux;		    /* [node][circuit] */
	struct decay_modes held;    /* of the passives alone */
	struct decay_modes shorted; /* of all circuits, if every coil has a resistance */
};

/* The first circuit of a group that has no resistance, or NULL. */
const struct margin_channel *conductors_without_resistance(const struct margin_machine *machine,
							   enum margin_group group);

size_t conductors_bytes(const struct margin_machine *machine);

/* Borrows the machine, whose passives must have resistances. False when the arena is too small. */
bool conductors_make(struct conductors *conductors, const struct margin_machine *machine,
		     struct arena *arena);

#endif
