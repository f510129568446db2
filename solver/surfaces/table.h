/* The radial table behind struct surfaces, shared by the code that fills it and that reads it. */
#ifndef SOLVER_SURFACES_TABLE_H
#define SOLVER_SURFACES_TABLE_H

#include "solver/surfaces/hamada.h"

enum { OUTLINE_RAYS_MAX = 512, TABLE_STENCIL = 6 };

/* Runs of surfaces, each traced outwards by one thread. */
enum { TABLE_BANDS = 8 };

/* Row i is the surface where table_stretch() is (i + TABLE_FIRST) * step. */
#define TABLE_FIRST 0.25
struct surfaces {
	const struct equilibrium *equilibrium;
	struct surfaces_request request;
	unsigned traced_bands; /* a bit for each */
	int rows, harmonics, rays;
	double step;
	double pole_psi_n; /* the separatrix, or a stand-in for it */
	double (*scalars)[SCALARS];
	double complex *metric; /* [row][term][d], as hamada_metric() writes it */
	struct fan outline_fan;
	bool implied; /* p' and F' are those that the map implies */
};

/* Traces those of bands first to end - 1 that are missing. */
bool table_trace_bands(struct surfaces *surfaces, int first, int end, struct team *team,
		       const struct deadline *deadline, struct arena scratch,
		       struct margin_verdict *verdict);

/* Even in rho in the core, and in the logarithm of the distance to the separatrix at the edge. */
#define TABLE_PACKING 0.2
static inline double table_stretch(const struct surfaces *surfaces, double rho)
{
	return rho - TABLE_PACKING * log(1 - rho * rho / surfaces->pole_psi_n);
}

static inline double table_stretch_slope(const struct surfaces *surfaces, double rho)
{
	return 1 + TABLE_PACKING * 2 * rho / (surfaces->pole_psi_n - rho * rho);
}

/* In rows. */
static inline double table_place(const struct surfaces *surfaces, double rho)
{
	return table_stretch(surfaces, rho) / surfaces->step - TABLE_FIRST;
}

/* The first of the TABLE_STENCIL rows that are read for a place. */
static inline int table_first_row(const struct surfaces *surfaces, double place)
{
	int row = place < surfaces->rows ? (int)place : surfaces->rows;
	return int_clamp(row - 2, 0, surfaces->rows - TABLE_STENCIL);
}

#endif
