/* What two solutions of different resolution say about stability. */
#ifndef SOLVER_JUDGING_JUDGEMENT_H
#define SOLVER_JUDGING_JUDGEMENT_H

#include "solver/analysis/rung.h"

struct judgement {
	enum margin_outcome verdict;
	enum margin_reason reason;
	double margin_error;
	double distance; /* between the two margins */
	bool settled;	 /* a finer solve would add nothing that matters */
};

/* Judges a solution by how far it is from the next coarser one, which was judged as `before` unless
 * that is NULL. `hurried`: the coarser one is below the usual resolution. */
struct judgement judgement_of_refined(const struct solution *solution,
				      const struct solution *coarser,
				      const struct judgement *before, bool hurried);

/* Judges a solution at a given resolution by one at the chosen resolution. */
struct judgement judgement_of_given(const struct solution *solution, const struct solution *chosen,
				    const struct judgement *of_chosen);

#endif
