/* Where the plasma is in a flux map: its axis, its boundary and its cells. The current is taken
 * as positive, so psi peaks on the axis. */
#ifndef SOLVER_FREE_BOUNDARY_PLASMA_H
#define SOLVER_FREE_BOUNDARY_PLASMA_H

#include "solver/free_boundary/tables.h"

struct plasma {
	struct point axis;
	double psi_axis, psi_boundary;
	double saddle_psi_n; /* of the nearest X-point: 1 when diverted, INFINITY when there is none
			      */
	double area_m2;

	int cell_count;
	int node[LATTICE_NODES];
	float r_m[LATTICE_NODES];
	float psi_n[LATTICE_NODES];	    /* from 0 on the axis to 1 on the boundary */
	float psi_n_per_m_z[LATTICE_NODES]; /* its vertical gradient */
	float cell_area_m2[LATTICE_NODES];  /* the part inside the boundary */
};

static inline double plasma_span(const struct plasma *plasma)
{
	return plasma->psi_axis - plasma->psi_boundary;
}

static inline bool plasma_is_diverted(const struct plasma *plasma)
{
	return plasma->saddle_psi_n <= 1;
}

/* Of a circle with the same area. */
static inline double plasma_radius_m(const struct plasma *plasma)
{
	return sqrt(plasma->area_m2 / M_PI);
}

INLINED float unit_clamp(float x)
{
	return x < 0 ? 0 : x > 1 ? 1 : x;
}

/* The share of a node's cell that is inside the boundary, in a map with rows of this length. Were
 * cells simply in or out, the iteration would jump between them for ever. */
INLINED float plasma_share_inside(const double *at, int row, double psi_boundary)
{
	float across = (float)(at[1] - at[-1]), up = (float)(at[row] - at[-row]);
	float above = (float)(*at - psi_boundary);
	return unit_clamp(0.5F + 2 * above / sqrtf(across * across + up * up + 1e-30F));
}

/* Climbs from plasma->axis to the axis, and takes the limiter or an X-point for the boundary,
 * whichever the flux surfaces reach first. False when there are no closed surfaces. */
bool plasma_find(const struct tables *tables, const double *psi, struct plasma *plasma);

/* psi_N at a point of the map, or 1 when that is outside the plasma. */
double plasma_psi_n(const struct lattice *lattice, const double *psi, const struct plasma *plasma,
		    struct point point);

/* q on the axis times the current density there, divided by F: a matter of geometry alone. */
double plasma_axis_q_factor(const struct lattice *lattice, const double *psi,
			    const struct plasma *plasma);

#endif
