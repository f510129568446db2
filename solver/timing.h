/* The stages of a solve, for benchmarks and the timing model. */
#ifndef SOLVER_TIMING_H
#define SOLVER_TIMING_H

enum margin_stage {
	MARGIN_STAGE_EQUILIBRIUM,
	MARGIN_STAGE_SURFACES,
	MARGIN_STAGE_MESH,
	MARGIN_STAGE_VACUUM,
	MARGIN_STAGE_DENSITY, /* the energy density with b eliminated */
	MARGIN_STAGE_FACTOR,  /* assembly and the factorisation that gives the margin */
	MARGIN_STAGE_EIGEN,   /* CG, with any further factorisations */
	MARGIN_STAGE_MODE,    /* describing the mode */
	MARGIN_STAGES,
};

static const char *const MARGIN_STAGE_NAMES[MARGIN_STAGES] = {
	"equilibrium", "surfaces", "mesh", "vacuum", "density", "factor", "eigen", "mode"};

struct margin_timing {
	double ms[MARGIN_STAGES];
};

#endif
