/* The time of each stage, from counts of its work and the parameters of the host. */
#ifndef SOLVER_PLANNING_TIMING_MODEL_H
#define SOLVER_PLANNING_TIMING_MODEL_H

#include "solver/energy/layout.h"
#include "solver/plan.h"

struct matrix_size {
	int elements, order, stations, stencil;
	double tiles; /* of a block: the cube root of the mean cube */
	int edge_tiles, probe_tiles;
	double band_share; /* of a block, that the metric's band covers */
};

/* What the eigensolver does after the factorisation that gives the margin. */
struct effort {
	int margins; /* factorisations at shift 0 */
	int shifts;  /* further ones */
	int solves;
};

struct matrix_times {
	double density_ns, factor_ns, solve_ns;
};

struct matrix_size model_size_of(const struct layout *layout);
enum margin_regime model_regime(const struct matrix_size *size);

/* A typical computer of today. */
struct margin_host model_typical_host(int cores);

/* Each adds its uncorrected prediction to the timing. */
void model_add_equilibrium(const struct margin_host *host, struct margin_timing *timing);
void model_add_surfaces(const struct margin_host *host, int fineness, int harmonics,
			struct margin_timing *timing);
void model_add_vacuum(const struct margin_host *host, int harmonics, struct margin_timing *timing);
void model_add_matrix(const struct margin_host *host, const struct matrix_size *size, int parts,
		      struct effort effort, struct margin_timing *timing);
void model_add_drive(const struct margin_host *host, const struct matrix_size *size,
		     struct margin_timing *timing);

/* The count of parts, from one sweep to cyclic reduction, that finishes soonest. */
int model_best_parts(const struct margin_host *host, const struct matrix_size *size,
		     struct effort effort);

/* Adds the corrected prediction to `sum`, unless that is NULL, and returns its total. */
double model_correct(const struct margin_host *host, enum margin_regime regime,
		     const struct margin_timing *modelled, struct margin_timing *sum);

/* Moves the corrections a share `rate` of the way to what was measured. */
void model_learn(struct margin_host *host, enum margin_regime regime,
		 const struct margin_timing *modelled, const struct margin_timing *measured,
		 double rate);

#endif
