/* The inside of a reconstructor, for the two files that share it. */
#ifndef SOLVER_RECONSTRUCTION_RECONSTRUCTOR_H
#define SOLVER_RECONSTRUCTION_RECONSTRUCTOR_H

#include "solver/reconstruction/fit.h"
#include "solver/reconstruction/survey.h"
#include "solver/reconstruction/uncertainty.h"

struct margin_reconstructor {
	struct arena arena; /* holds this struct too */
	struct fit fit;
	struct survey_moments moments;
	struct fit_solution solution;
	struct free_snapshot record;
	struct margin_fit report;
	struct direction directions[DIRECTIONS];
	struct pusher pusher;
};

#endif
