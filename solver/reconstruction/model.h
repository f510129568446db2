/* The fit's model of the current density, linear in its amplitudes:
 *
 *     J = j0 [ (R0 / R) T(psi_N) + (R / R0 - R0 / R) P(psi_N) + a vertical shift ]
 *
 * T and P are cubics. T is the current's profile, and P is p' in the same units, so that
 * p' = j0 P / R0 and FF' = mu0 j0 R0 (T - P). Priors on T and P can be independent, which those
 * on p' and FF' cannot. */
#ifndef SOLVER_RECONSTRUCTION_MODEL_H
#define SOLVER_RECONSTRUCTION_MODEL_H

#include "solver/free_boundary/picard.h"
#include "solver/free_boundary/to_snapshot.h"
#include "solver/magnetics.h"
#include "solver/reconstruction/regression.h"

enum { PROFILE_TERMS = 4, CURRENT_TERM = 0, PRESSURE_TERM = PROFILE_TERMS, SHIFT_TERM = 8 };

struct model {
	bool broad; /* the prior is that of a flat or hollow current */
	double j0_a_per_m2, r0_m;
	double amplitudes[AMPLITUDES]; /* of the last iteration */
};

/* Scales the model to this plasma and current, and draws each amplitude's shape. */
void model_draw(struct model *model, const struct plasma *plasma, double ip_a,
		struct shapes *shapes);

/* Adds the prior, which is all that is assumed about the profiles, with its widths
 * divided by the firmness. */
void model_believe(const struct model *model, double firmness, struct belief *belief);

/* The weights of the amplitudes in T, in P, and in the pressure divided by psi's span. */
void model_current_weights(double psi_n, double weights[AMPLITUDES]);
void model_pressure_weights(const struct model *model, double psi_n, double weights[AMPLITUDES]);

/* Likewise for (F^2 - F_edge^2) / 2, divided by psi's span. */
void model_field_weights(const struct model *model, double psi_n, double weights[AMPLITUDES]);

/* Moves the amplitudes as little as their covariance allows, to where the pressure is nowhere
 * negative. True if they had to move. */
bool model_keep_pressure_positive(const struct model *model, struct regression *regression);

void model_sample(const struct model *model, struct sources *sources);

#endif
