/* What two solutions of different resolution say about stability. */
#ifndef SOLVER_ANALYSIS_JUDGEMENT_H
#define SOLVER_ANALYSIS_JUDGEMENT_H

#include "solver/analysis/rung.h"

struct judgement {
	enum margin_outcome verdict;
	enum margin_reason reason;
	double margin_error;
	bool settled; /* a finer solve would add nothing that matters */
};

/* Judges `solution` by how far it is from `other`, whose own margin is off by up to other_error;
 * give 0 when `other` is the coarser, since the distance then covers the error. */
struct judgement judgement_compare(const struct solution *solution, const struct solution *other,
				   double other_error);

#endif
