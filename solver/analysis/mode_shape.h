/* Reading a mode as a function of radius. */
#ifndef SOLVER_ANALYSIS_MODE_SHAPE_H
#define SOLVER_ANALYSIS_MODE_SHAPE_H

#include "solver/energy/layout.h"

struct mode_shape {
	const struct layout *layout;
	const struct strip *vector;
};

/* The harmonic with most weight in B, and where that weight is densest. */
struct mode_peak {
	int m;
	double rho;
	double weight;	    /* y^H B y */
	double layer_share; /* of that, that lies outside EDGE_MODE_PSI_N */
};

/* Writes y_m at rho for `count` harmonics from m_low on. */
void mode_shape_at(struct mode_shape shape, double rho, int m_low, int count, double complex *y);

struct mode_peak mode_shape_peak(struct mode_shape shape);

/* A starting vector on another layout: the guide, if it has a vector, with enough noise that no
 * other mode is missing from it. */
void mode_shape_start(struct mode_shape guide, const struct layout *layout, struct core_pin pin,
		      struct team *team, struct strip *start);

#endif
