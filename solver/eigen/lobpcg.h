/* Preconditioned conjugate gradients for the lowest eigenvalue (single-vector LOBPCG). */
#ifndef SOLVER_EIGEN_LOBPCG_H
#define SOLVER_EIGEN_LOBPCG_H

#include "solver/eigen/pencil.h"

enum lobpcg_preconditioner { LOBPCG_COMPLETE, LOBPCG_INCOMPLETE, LOBPCG_NONE };
enum lobpcg_status { LOBPCG_FAILED, LOBPCG_LATE, LOBPCG_SLOW, LOBPCG_CONVERGED };

struct lobpcg {
	const struct pencil *pencil;
	enum lobpcg_preconditioner preconditioner;
	double shift;	  /* of the pencil's last factorisation */
	double lift;	  /* 0, unless that is indefinite: then enough of B to make it definite */
	double tolerance; /* relative to the larger of 1 and |lambda| */
	int iteration_limit;
	const struct deadline *deadline;
	double *history; /* if not NULL, receives lambda after each iteration */

	double lambda; /* the Rayleigh quotient of VECTOR_X: an upper bound */
	int iterations;
};

/* Starts from VECTOR_X and leaves the improved vector there. */
enum lobpcg_status lobpcg_run(struct lobpcg *run);

#endif
