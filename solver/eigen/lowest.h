/* The lowest eigenvalue of a pencil, bracketed from below by a completed factorisation. */
#ifndef SOLVER_EIGEN_LOWEST_H
#define SOLVER_EIGEN_LOWEST_H

#include "solver/eigen/pencil.h"
#include "solver/options.h"

struct lowest_request {
	enum margin_preconditioner preconditioner;
	int local_parts; /* for the locally complete LU */
	double tolerance;
	const struct deadline *deadline;
	bool definite; /* the pencil stands factored at shift 0; if not, that is known to fail */
	double guess;  /* NaN if there is none */
	const struct strip *start;

	/* May be NULL. The last pivot, if only that failed and no lower bound is wanted. */
	const double complex *failed_pivot;
};

struct lowest {
	double lambda, lower;
	int iterations;
	int shifts; /* factorisations tried */
};

/* FACTOR_DONE leaves the mode in VECTOR_X. Never FACTOR_INDEFINITE. */
enum factor_status lowest_find(const struct pencil *pencil, const struct lowest_request *request,
			       struct lowest *result);

#endif
