/* What the solves for all n of one snapshot share. */
#ifndef SOLVER_ANALYSIS_ANALYSIS_H
#define SOLVER_ANALYSIS_ANALYSIS_H

#include "solver/backends/backend.h"
#include "solver/planning/timing_model.h"

enum { TRACE_WIDTHS = 4 };

/* A step is begun only if this many times its predicted time is left. */
#define ANALYSIS_TIME_SAFETY 1.2

struct analysis {
	const struct margin_options *options;
	struct team *team;
	struct backend *backend;
	struct deadline deadline;
	bool skip_refinement;
	struct margin_verdict *verdict;

	struct arena kept; /* lasts for the snapshot: surfaces, meshes and modes */
	struct arena work; /* used afresh by each matrix, which keeps it in cache */

	struct equilibrium equilibrium;
	const struct q_profile *traces[SURFACES_FINENESS_MAX + 1][TRACE_WIDTHS];

	const struct margin_host *host;
	const double *last_margins; /* by n; below zero if it was unstable */

	/* The work done so far: what the model says of it, and what it took. */
	struct margin_timing modelled[MARGIN_REGIMES], measured[MARGIN_REGIMES];
	enum margin_regime regime;
	int64_t start_mono_ns, lap_mono_ns;
};

/* Surfaces good for blocks of so many harmonics, traced when first asked for. NULL, with the cause
 * in the verdict, on failure. */
const struct q_profile *analysis_surfaces(struct analysis *analysis, int fineness, int harmonics);

double analysis_edge_rho(const struct analysis *analysis, const struct q_profile *profile, int n);

/* Books the time since the last call to a stage. */
void analysis_lap(struct analysis *analysis, enum margin_stage stage);

/* By the model, so that a plan for a described host counts that host's time. */
double analysis_spent_ms(const struct analysis *analysis);

/* Infinite when there is no deadline. */
double analysis_left_ms(const struct analysis *analysis);

#endif
