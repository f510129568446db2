/* Measurements of what any verdict must satisfy, for the quick tests and the survey alike. */
#ifndef TESTS_SUPPORT_PROPERTIES_H
#define TESTS_SUPPORT_PROPERTIES_H

#include "solver/margin.h"
#include "solver/support/arena.h"

/* A mode at the chosen resolution, beside the same mode at a much finer one. */
struct comparison {
	struct margin_mode chosen, finer;
	double error; /* NaN unless both have a margin */
	bool covered; /* by margin_error; true when there is no error to cover */
	bool false_stable, false_unstable;
};
struct comparison properties_compare(struct margin_options options,
				     const struct margin_snapshot *snapshot,
				     const struct margin_mode *chosen);

enum scan_kind {
	SCAN_SHAPED,   /* limited: pressure, shape and q0 all rise, through the limit */
	SCAN_DIVERTED, /* Solovev with two X-points: q rises, so that the edge cut moves */
	SCAN_KINDS,
};
enum { SCAN_POINTS = 200 };

/* Equilibrium `index` of the scan. It lives in the arena, or in memory that the next call reuses.
 */
bool properties_scan_point(enum scan_kind kind, int index, struct arena *arena,
			   struct margin_snapshot *snapshot);

struct scan_result {
	int holes, first_hole; /* points with no verdict, or with no margin between two that have
				  one */
	int steps;	       /* between margins */
	int crossings;	       /* steps in which a rational surface passes the cut */
	int stable, unstable;
	double worst_step;
	double worst_jump; /* a step's distance from the range of the steps beside it */
	int worst_index;
};

/* Solves `count` points from `first` on, and fills one result for each n of the options. */
void properties_scan(enum scan_kind kind, int first, int count, struct margin_options options,
		     struct scan_result *results);

#endif
