/* A simulated discharge on a built-in machine: a current ramp on the limiter, X-point formation,
 * then heating. Each step is a free-boundary equilibrium, read by noisy sensors and MSE. */
#ifndef SOLVER_RECONSTRUCTION_SIMULATION_H
#define SOLVER_RECONSTRUCTION_SIMULATION_H

#include "solver/magnetics.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The programme, in seconds from the start. */
#define SIMULATION_BREAKDOWN_S 0.1 /* no plasma before this */
#define SIMULATION_HEATING_S 1.5   /* flat top, diverted: heating has an effect from here */
#define SIMULATION_END_S 5.0	   /* no plasma after this */

/* One thread uses it at a time. */
struct simulation;

/* noise is each sensor's relative error, such as 0.01. The same seed gives the same discharge.
 * NULL when memory runs out. */
struct simulation *simulation_create(uint64_t seed, double noise);
void simulation_destroy(struct simulation *simulation);

/* Borrowed for the simulation's life. */
const struct margin_machine *simulation_machine(const struct simulation *simulation);

/* Departures from the usual profiles, which peak on the axis and fall smoothly to the edge. */
struct simulation_profiles {
	double pedestal; /* p' at the edge over p' on the axis: about 1 in an H-mode */
	double hollow;	 /* the share of the current density that is missing on the axis */
};

/* From the next step on. */
void simulation_set_profiles(struct simulation *simulation, struct simulation_profiles profiles);

/* The default programme's heating at this time: a ramp that crosses the stability limit. */
double simulation_default_heating(double time_s);

/* Advances by step_s with heating from 0 to 1, which the pressure follows with a lag of a few
 * tenths of a second, and reads the sensors. Returns the true equilibrium, borrowed until the next
 * step, or NULL while there is no plasma. The new time is in magnetics->time_s. */
const struct margin_snapshot *simulation_step(struct simulation *simulation, double step_s,
					      double heating, struct margin_magnetics *magnetics);

/* The last step's true equilibrium with q and the boundary added, as a G-EQDSK file needs. */
const struct margin_snapshot *simulation_export(struct simulation *simulation);

/* Back to time zero with the next shot number. The noise does not repeat. */
void simulation_restart(struct simulation *simulation);

#ifdef __cplusplus
}
#endif

#endif
