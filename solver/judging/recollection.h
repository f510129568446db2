/* The last few times that a stream's first rung was checked against finer ones, for one n. */
#ifndef SOLVER_JUDGING_RECOLLECTION_H
#define SOLVER_JUDGING_RECOLLECTION_H

#include "solver/judging/estimate_rule.h"

#include <stdint.h>

/* What tells that two snapshots are of nearly the same plasma, for one n. */
struct likeness {
	int n;
	double q0, q_min, q95, beta_n, li;
	double held_rho, cut_rho;
	int rationals, elements; /* of the first rung, whose error steps when either changes */
	double lambda, peak_rho, lambda_per_margin; /* of its lowest mode */
	bool rough; /* the caller has a larger error of its own to add, as from a fit */
};

/* Whether a check of the first can speak for the second. */
bool likeness_matches(struct likeness then, struct likeness now);

/* As a share of q95. 0 for a rough one, whose q is mostly noise. */
double likeness_q_moved(struct likeness then, struct likeness now);

/* One snapshot's first rung, checked against finer ones. */
struct cross_check {
	int64_t turn;	 /* the snapshot's place in its stream */
	bool discredits; /* it shows that a first rung cannot stand alone for this plasma */
	struct likeness likeness;
	struct estimate first, finest;
	struct judgement judgement;
	bool took_two_rungs, sought_mode; /* the finest ran CG of its own */
	double resolution_error;	  /* the part of its error that is not from doubts */
	struct doubts doubts;
	double lambda_moved; /* by the finer rungs; set when it is added */
	int age;	     /* in snapshots */
};

static inline double cross_check_offset(struct cross_check check)
{
	return check.finest.margin - check.first.margin;
}

/* Noise soon takes a plasma back to the mesh and the q of an earlier check. */
enum { CHECKS_KEPT = 8 };

/* All zero: nothing is remembered. */
struct recollection {
	int64_t turn; /* of the newest snapshot that was checked */
	int count;
	struct cross_check checks[CHECKS_KEPT]; /* newest first, each like the next */
	double offset_doubt; /* by how much finest less first has lately changed between checks */
	struct imbalance_record imbalance;
	double rough_error; /* the whole error that a rough caller gave its last snapshot, or 0 */
};

/* A check that a newer one has overtaken can only discredit what is kept. */
struct recollection recollection_add(struct recollection before, struct cross_check check);

/* By one snapshot. */
void recollection_grow_older(struct recollection *memory);

/* Of the recent checks that match a snapshot, the nearest in q, or the newest where there is no
 * offset to follow q. NULL if none matches. */
const struct cross_check *recollection_nearest(const struct recollection *memory,
					       struct likeness now);

/* The newest check that matches a snapshot and sought the mode, or NULL. */
const struct cross_check *recollection_last_search(const struct recollection *memory,
						   struct likeness now);

/* Of one of its checks and all newer ones, since it must not hide what they found. */
struct findings {
	double lambda_moved, resolution_error;
	bool took_two_rungs;
};
struct findings recollection_worst_since(const struct recollection *memory,
					 const struct cross_check *oldest);

#endif
