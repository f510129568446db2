/* The result for one snapshot: plain data, safe to copy. A figure that does not apply is NaN. */
#ifndef SOLVER_VERDICT_H
#define SOLVER_VERDICT_H

#include "solver/check_results.h"
#include "solver/options.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
	MARGIN_DETAIL_SIZE = 320,
	MARGIN_ASSUMED_MAX = 12,
	MARGIN_ASSUMED_SIZE = 160,
	MARGIN_RATIONALS_MAX = 384,
};

enum margin_outcome { MARGIN_UNKNOWN, MARGIN_STABLE, MARGIN_UNSTABLE };

enum margin_reason {
	MARGIN_REASON_NONE,
	MARGIN_REASON_LATE,
	MARGIN_REASON_MARGINAL,
	MARGIN_REASON_UNRESOLVED,
	MARGIN_REASON_BAD_INPUT,
	MARGIN_REASON_NO_PLASMA,
	MARGIN_REASON_STALE,
};

enum margin_kind {
	MARGIN_KIND_NONE,
	MARGIN_KIND_EXTERNAL,
	MARGIN_KIND_INTERNAL,
	MARGIN_KIND_SAWTOOTH,
	MARGIN_KIND_EDGE,
};

struct margin_mode {
	int n;
	enum margin_outcome verdict;
	enum margin_reason reason;
	enum margin_kind kind;
	double lambda;
	double lambda_lower;	     /* proved by a completed factorisation, or NaN */
	double margin, margin_error; /* of the problem that decided: every view shows these */
	double margin_no_wall;	     /* only with a wall */
	double margin_core_pinned;   /* with the sawtooth held; only when q is near 1 or below */
	double margin_core_free;     /* in pure ideal MHD; only when the held margin decides */
	int dominant_m;		     /* meaningful when peak_psi_n is a number */
	double peak_psi_n;
	double drive_pressure, drive_current; /* shares of the destabilising energy; sum to 1 */
	double mercier_worst; /* the largest index on a rational surface; above 0 is unstable */
	double edge_psi_n, q_edge;
	int blocks, block_size, order, iterations;
	double wall_growth_rate_per_s; /* from margin_check(); 0 when stable with no wall */
};

struct margin_rational {
	short n, m;
	float psi_n;
	float mercier;
};

struct margin_equilibrium {
	double q0, q_min, q95, beta_n, beta_p, li, ip_a, axis_r_m, axis_z_m, force_balance_error;
	double minor_radius_m;
	int assumed_count;
	char assumed[MARGIN_ASSUMED_MAX][MARGIN_ASSUMED_SIZE];
};

struct margin_verdict {
	enum margin_outcome verdict;
	enum margin_reason reason;
	char detail[MARGIN_DETAIL_SIZE]; /* empty when there is nothing to add */

	/* The least margin over n, and how far below it the error of any n reaches. NaN when an
	 * unstable n has no margin. */
	double margin, margin_error;
	double elapsed_ms;
	struct margin_equilibrium equilibrium;
	int mode_count;
	struct margin_mode modes[MARGIN_MODES_MAX];
	int rational_count;
	struct margin_rational rationals[MARGIN_RATIONALS_MAX];

	/* From margin_check(). Each check's figures hold only when its state is done. */
	struct margin_check_status checks[MARGIN_CHECKS];
	struct margin_vertical vertical;
	struct margin_ballooning ballooning;
	int tearing_count;
	struct margin_tearing tearing[MARGIN_TEARING_MAX];
	int higher_mode_count; /* they take no part in `verdict` or `margin` */
	struct margin_mode higher_modes[MARGIN_HIGHER_MODES_MAX];
	double greenwald_fraction;
};

/* Unknown, with no modes and every figure NaN. */
void margin_verdict_clear(struct margin_verdict *verdict);

/* A mode of which nothing is known yet. */
struct margin_mode margin_mode_blank(int n);

/* Makes the verdict unknown, for the reason and in the words given. Always returns false, so that
 * a stage can fail with one statement. */
bool margin_verdict_refuse(struct margin_verdict *verdict, enum margin_reason reason,
			   const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Sets the verdict, reason and margin from the modes: unstable if any is, and stable only if all
 * are. */
void margin_verdict_combine(struct margin_verdict *verdict);

/* Adds one sentence to the list of what was assumed, unless it is there. */
void margin_verdict_assume(struct margin_verdict *verdict, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#ifdef __cplusplus
}
#endif

#endif
