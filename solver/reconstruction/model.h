/* The fit's model of the current density, linear in its amplitudes:
 *
 *     J = j0 [ (R0 / R) T(psi_N) + (R / R0 - R0 / R) P(psi_N) + a vertical shift ]
 *
 * T is the current's profile, and P is p' in the same units, so that p' = j0 P / R0 and
 * FF' = mu0 j0 R0 (T - P). Priors on T and P can be nearly independent, which those on p' and FF'
 * cannot. prior.h has their terms. */
#ifndef SOLVER_RECONSTRUCTION_MODEL_H
#define SOLVER_RECONSTRUCTION_MODEL_H

#include "solver/free_boundary/to_snapshot.h"
#include "solver/reconstruction/prior.h"

struct model {
	const struct prior *prior; /* borrowed */
	double j0_a_per_m2, r0_m;
	double unit_q_current;	       /* the T at which q on the axis would be 1 */
	double amplitudes[AMPLITUDES]; /* of the last iteration */
};

/* The current in each cell of a plasma for a unit of T, of P and of the shift, and where the cell
 * lies between the knots of the profiles. */
struct model_cells {
	const struct plasma *plasma; /* borrowed */
	int band[LATTICE_NODES];
	float outer_share[LATTICE_NODES];
	float per_profile_a[PROFILES][LATTICE_NODES], per_shift_a[LATTICE_NODES];
};

/* Scales the model to the plasma of a flux map, and to its rough current. */
void model_scale(struct model *model, const struct lattice *lattice, const struct picard *picard,
		 double ip_a, double r_bt_tm);

void model_lay_out(const struct model *model, const struct plasma *plasma,
		   struct model_cells *cells);

/* What sensors read from each amplitude: response[amplitude * stride + sensor]. `cell_response` is
 * laid out as in struct tables, and stride is a whole number of its blocks. */
void model_respond(const struct model *model, const struct model_cells *cells,
		   const float *cell_response, int stride, float *response);

/* The plasma current of each amplitude. */
void model_total_currents(const struct model *model, const struct model_cells *cells,
			  double currents_a[AMPLITUDES]);

/* The current of all the amplitudes together, as the first of the shapes. */
void model_draw(const struct model *model, const struct model_cells *cells, struct shapes *shapes);

/* The weights of the amplitudes in T or P. */
void model_profile_weights(const struct model *model, enum profile_kind kind, double psi_n,
			   double weights[AMPLITUDES]);

/* Likewise for the integral of T or P from psi_n to the edge. */
void model_tail_weights(const struct model *model, enum profile_kind kind, double psi_n,
			double weights[AMPLITUDES]);

/* Likewise for the pressure, and for (F^2 - F_edge^2) / 2, each divided by psi's span. */
void model_pressure_weights(const struct model *model, double psi_n, double weights[AMPLITUDES]);
void model_field_weights(const struct model *model, double psi_n, double weights[AMPLITUDES]);

/* F, with the sign of R*Bt. */
double model_field_tm(const struct model *model, const struct plasma *plasma, double r_bt_tm,
		      double psi_n);

void model_sample(const struct model *model, struct sources *sources);

#endif
