/* Samples a solved ladder for the pictures. */
#ifndef SOLVER_ANALYSIS_DRAWING_H
#define SOLVER_ANALYSIS_DRAWING_H

#include "solver/analysis/ladder.h"
#include "solver/picture.h"

/* False when the ladder has no mode. */
bool drawing_make(const struct analysis *analysis, const struct ladder *ladder,
		  const atomic_bool *cancel, struct margin_picture *picture);

#endif
