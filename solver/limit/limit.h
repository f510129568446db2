/* The beta limit: the beta_N at which a plasma would go unstable if its pressure were scaled at
 * fixed shape and q profile. Each trial solves Grad-Shafranov again and then takes a verdict. */
#ifndef SOLVER_LIMIT_LIMIT_H
#define SOLVER_LIMIT_LIMIT_H

#include "solver/margin.h"

#ifdef __cplusplus
extern "C" {
#endif

enum margin_limit_outcome {
	MARGIN_LIMIT_UNKNOWN,
	MARGIN_LIMIT_FOUND,
	MARGIN_LIMIT_NONE,	      /* stable as far as the pressure could be raised */
	MARGIN_LIMIT_ALWAYS_UNSTABLE, /* unstable at each lower pressure tried, down to none */
};

struct margin_limit {
	enum margin_limit_outcome outcome;
	double beta_n;	       /* NaN unless found */
	double beta_n_stable;  /* the highest found stable below the limit; NaN if none was */
	enum margin_kind kind; /* of the mode that sets it */
	char detail[MARGIN_ASSUMED_SIZE]; /* in words, or empty */
	double beta_n_error;
};

struct margin_mode_limit {
	int n;
	struct margin_limit limit;   /* with the options' wall, if they have one */
	struct margin_limit no_wall; /* the same as limit when they have none */
};

/* Plain data, safe to copy. */
struct margin_limits {
	enum margin_reason reason; /* none when every limit is known; late when cancelled */
	char detail[MARGIN_DETAIL_SIZE];
	double elapsed_ms;
	double beta_n; /* of the snapshot itself */

	/* The least over n: 0 if some n is unstable at any pressure, and NaN if none has a limit
	 * or one that is unknown may lie lower. */
	double beta_n_limit, beta_n_limit_no_wall;
	bool has_wall;
	int trials;
	int mode_count;
	struct margin_mode_limit modes[MARGIN_MODES_MAX];
	double beta_n_limit_error, beta_n_limit_error_no_wall; /* of the n that sets each */
};

/* No modes, and every figure NaN. */
struct margin_limits margin_limits_blank(void);

/* Owns its margin_solvers and all the memory that a search needs. One thread uses it at a time. */
struct margin_limit_finder;

/* As margin_solver_create. */
struct margin_limit_finder *margin_limit_finder_create(const struct margin_options *options,
						       char why[MARGIN_DETAIL_SIZE]);
void margin_limit_finder_destroy(struct margin_limit_finder *finder);

/* Always fills the limits, in the finder's own memory. Of call, which may be NULL, only the
 * deadline and the cancel flag are used; they are polled every few milliseconds. */
void margin_limit_find(struct margin_limit_finder *finder, const struct margin_snapshot *snapshot,
		       const struct margin_call *call, struct margin_limits *limits);

/* The least limit over n, with the options' wall. All zero: none has been looked for. */
struct margin_least_limit {
	double beta_n, beta_n_error; /* as beta_n_limit and its error above */
	int n;			     /* that sets it */
};

/* For a stream: finds that limit alone, in far fewer trials. `own` is the snapshot's verdict under
 * the same options. `last`, from an earlier snapshot, makes the search shorter, and moves its
 * result by a small part of the error at most. */
struct margin_least_limit margin_limit_follow(struct margin_limit_finder *finder,
					      const struct margin_snapshot *snapshot,
					      const struct margin_verdict *own,
					      const struct margin_call *call,
					      struct margin_least_limit last);

#ifdef __cplusplus
}
#endif

#endif
