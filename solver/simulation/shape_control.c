#include "solver/simulation/shape_control.h"

#include "solver/support/numeric.h"

#include <lapacke.h>

enum { UNKNOWNS = SHAPING_COILS + 1 };

/* The error in flux that one ampere in a coil is worth. */
static const double COST_WB_PER_A = 1e-7;

/* A full X-point lies this share below the smooth shape's lowest point, and the field there weighs
 * as much as the flux across this length. */
static const double NULL_DEPTH = 0.12, NULL_WEIGHT_M = 0.2;

/* The flux at each point, then the field at the lowest, as a flux over the weight's length. */
static void measure(const struct shape_control *control, const struct lattice *lattice,
		    const double *psi, double rows[CONTROL_ROWS])
{
	for (int k = 0; k < CONTROL_POINTS; k++) {
		rows[k] = lattice_value(lattice, psi, control->points[k]);
	}
	struct lattice_sample null =
		lattice_sample(lattice, psi, control->points[CONTROL_POINTS - 1]);
	rows[CONTROL_POINTS] = control->null_weight_m * null.d_r;
	rows[CONTROL_POINTS + 1] = control->null_weight_m * null.d_z;
}

void shape_control_aim(struct shape_control *control, struct shape_target target,
		       const struct lattice *lattice, const double *coil_flux)
{
	static const double degrees[CONTROL_POINTS] = {-30, 0, 35, 65, 90, 120, 150, 180, 205, 270};
	double a = target.minor_radius_m;
	for (int k = 0; k < CONTROL_POINTS; k++) {
		double angle = degrees[k] * M_PI / 180;
		control->points[k] = (struct point){
			target.inner_r_m + a * (1 + cos(angle + target.triangularity * sin(angle))),
			a * target.elongation * sin(angle)};
	}
	control->points[CONTROL_POINTS - 1].z_m *= 1 + NULL_DEPTH * target.null_weight;
	control->null_weight_m = NULL_WEIGHT_M * square(target.null_weight);

	double response[UNKNOWNS][CONTROL_ROWS] = {0}, normal[UNKNOWNS][UNKNOWNS] = {0};
	for (int coil = 0; coil < SHAPING_COILS; coil++) {
		measure(control, lattice, coil_flux + coil * LATTICE_NODES, response[coil]);
		normal[coil][coil] = square(COST_WB_PER_A);
	}
	for (int row = 0; row < CONTROL_ROWS; row++) {
		response[SHAPING_COILS][row] = row < CONTROL_POINTS;
		for (int u = 0; u < UNKNOWNS; u++) {
			control->gain[row][u] = -response[u][row];
			for (int v = 0; v < UNKNOWNS; v++) {
				normal[u][v] += response[u][row] * response[v][row];
			}
		}
	}
	LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', UNKNOWNS, CONTROL_ROWS, normal[0], UNKNOWNS,
			   control->gain[0], UNKNOWNS);
}

void shape_control_currents(const struct shape_control *control, const struct lattice *lattice,
			    const double *psi, double currents_a[SHAPING_COILS])
{
	double rows[CONTROL_ROWS];
	measure(control, lattice, psi, rows);
	for (int coil = 0; coil < SHAPING_COILS; coil++) {
		currents_a[coil] = 0;
		for (int row = 0; row < CONTROL_ROWS; row++) {
			currents_a[coil] += control->gain[row][coil] * rows[row];
		}
	}
}
