/* One n solved at one resolution. */
#ifndef SOLVER_ANALYSIS_RUNG_H
#define SOLVER_ANALYSIS_RUNG_H

#include "solver/analysis/analysis.h"
#include "solver/analysis/mode_shape.h"
#include "solver/analysis/surround.h"
#include "solver/eigen/lowest.h"
#include "solver/energy/drive.h"
#include "solver/judging/recall_rule.h"
#include "solver/judging/ruling.h"

struct solution {
	bool exists;
	bool definite;		  /* the factorisation at shift 0 completed */
	double margin;		  /* NaN when the plasma is unstable with its edge held */
	double complex *pivot;	  /* that the margin was read from */
	struct lowest eigenvalue; /* NaN, and no mode, when only the margin was sought */
	struct strip *mode;
};

/* Lives in the analysis's kept arena. */
struct rung {
	int level, fineness;
	const struct q_profile *profile;
	struct layout layout;
	struct matrix_size size;
	int parts; /* of its chain */
	struct edge edge;
	struct edge_form open; /* the vacuum with no wall, over the mesh's harmonics at least */

	struct cut cut;

	struct solution deciding; /* with the core held if a sawtooth is tolerated there */
	struct mode_peak peak;	  /* of its mode */
	struct drive drive;	  /* of that too; only on the first rung */

	/* Margins alone. The counterpart is free if the deciding one is held, and is otherwise held
	 * inside q = 1. A held core is varied only on the first rung, and a free one on the others.
	 */
	struct solution counterpart, held_wider;
	struct flat_core flat; /* where the unstable mode is that of a flat q */
	struct solution beside_flat;

	/* Of a first rung: whether it stands alone, on what earlier snapshots showed. */
	struct recall recall;
	int64_t turn;	      /* its place in the stream */
	struct doubts doubts; /* of a finer one: those that the first measured */
};

/* Makes the mesh. NULL when that cannot be done; a cause other than its size is in the verdict. */
struct rung *rung_plan(struct analysis *analysis, int n, struct resolution resolution,
		       const struct rung *coarser);

/* Holds the sawtooth's harmonics, m <= n, out to rho; nothing if that is 0. */
struct core_pin rung_sawtooth_pin(const struct mesh *mesh, double rho);

/* Holds m = n inside the outermost q = 1 surface; nothing if there is none. */
struct core_pin rung_pin_inside_q1(const struct mesh *mesh);

/* The time that solving a planned rung should take, also added to `sum` unless that is NULL. One
 * that may be final also pays for the vacuum, and the first for the drive and the doubts. */
double rung_predict(const struct analysis *analysis, const struct rung *rung, bool final,
		    struct margin_timing *sum);

/* Widens the surround if need be. `guide` is a coarser solved rung; without one this rung is taken
 * to be only a guide itself, and is solved loosely. Never FACTOR_INDEFINITE. The verdict may get
 * the cause of a failure. */
enum factor_status rung_solve(struct analysis *analysis, struct rung *rung,
			      struct surround *surround, const struct rung *guide);

/* Solves a first rung again for its margin, but with the p' and F' that the map implies.
 * Never FACTOR_INDEFINITE. */
enum factor_status rung_sketch_implied(struct analysis *analysis, const struct rung *solved,
				       double *margin);

/* From whichever of the two solved it. */
static inline const struct solution *rung_counterpart(const struct rung *first,
						      const struct rung *finest)
{
	return first->counterpart.exists ? &first->counterpart : &finest->counterpart;
}

struct estimate rung_estimate(const struct rung *rung);

/* What a first rung shows of the snapshot's own error, all but the implied margin. */
struct readings_compared rung_readings(const struct analysis *analysis, const struct rung *first,
				       struct arena scratch);

struct drive rung_measure_drive(struct analysis *analysis, const struct rung *rung,
				struct arena scratch);

/* Whether Mercier's criterion fails on a rational surface outside the held core. */
bool rung_has_interchange(const struct analysis *analysis, const struct mesh *mesh);

/* The deciding margin, or NaN where there is such an interchange. */
double rung_sketched_margin(const struct analysis *analysis, const struct rung *rung);

#endif
