/* What the solves for all n of one snapshot share. */
#ifndef SOLVER_ANALYSIS_ANALYSIS_H
#define SOLVER_ANALYSIS_ANALYSIS_H

#include "solver/analysis/zones.h"
#include "solver/backends/backend.h"
#include "solver/planning/stopwatch.h"

enum { TRACE_WIDTHS = 4 };

/* A step is begun only if this many times its predicted time is left. */
#define ANALYSIS_TIME_SAFETY 1.2

struct analysis {
	const struct margin_options *options;
	struct team *team;
	struct backend *backend;
	struct backend *sketch_backend; /* for the solves that only measure a doubt */
	struct deadline deadline;
	struct margin_history *history; /* may be NULL */
	bool skip_refinement;
	bool margin_only; /* a rung finds its deciding margin, and nothing else */
	struct margin_verdict *verdict;

	struct arena kept; /* lasts for the snapshot: surfaces, meshes and modes */
	struct arena work; /* used afresh by each matrix, which keeps it in cache */

	struct equilibrium equilibrium;
	const struct q_profile *traces[SURFACES_FINENESS_MAX + 1][TRACE_WIDTHS];
	struct zones zones;

	const struct margin_host *host;
	const double *last_margins; /* by n; below zero if it was unstable */
	struct stopwatch stopwatch;
};

/* Surfaces good for blocks of so many harmonics, traced when first asked for. NULL, with the cause
 * in the verdict, on failure. */
const struct q_profile *analysis_surfaces(struct analysis *analysis, int fineness, int harmonics);

/* Traces the first surfaces and finds the zones. False, with the cause in the verdict, on failure.
 */
bool analysis_find_zones(struct analysis *analysis);

struct cut analysis_cut(const struct analysis *analysis, int n);

/* Whether the snapshot's imbalance is to be measured for each n. */
bool analysis_doubts_balance(const struct analysis *analysis);

/* What no resolution will remove from one n's error. */
struct doubts analysis_doubts(const struct analysis *analysis, struct held_margins held,
			      struct readings_compared readings);

/* Time that runs out in a step ends that ladder alone, and leaves what has been proved. So this
 * takes that cause out of the verdict, and returns whether it was there. */
bool analysis_take_lateness(struct analysis *analysis);

/* By the model, so that a plan for a described host counts that host's time. */
double analysis_spent_ms(const struct analysis *analysis);

/* Infinite when there is no deadline. */
double analysis_left_ms(const struct analysis *analysis);

#endif
