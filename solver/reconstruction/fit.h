/* The free-boundary Grad-Shafranov fit of one slice. */
#ifndef SOLVER_RECONSTRUCTION_FIT_H
#define SOLVER_RECONSTRUCTION_FIT_H

#include "solver/reconstruction/channels.h"
#include "solver/reconstruction/constraints.h"
#include "solver/support/clock.h"

/* Chi-squared for each sensor in use, above which a fit does not match the data. */
#define MISMATCH 4.0

/* The problem, and the memory in which it is worked. */
struct fit {
	struct tables tables;
	struct channels channels;
	const struct margin_magnetics *magnetics; /* borrowed for the slice */
	double ip_a;				  /* positive, and rough: it scales the profiles */
	struct deadline deadline;
	int iterations; /* a running count */
	bool pressure_held;
	struct prior prior;
	struct model_cells cells;
	struct shapes shapes;
	struct constraints constraints;
	struct belief belief; /* the prior and the constraints */
};

/* An answer, or a guess on the way to one. */
struct fit_solution {
	struct picard picard;
	struct model model;
	double ip_a;   /* positive */
	double misfit; /* chi-squared a channel */
};

enum fit_status { FIT_LOST, FIT_UNCONVERGED, FIT_LATE, FIT_CONVERGED };

/* Iterates from a solution whose plasma has been found. `push`, if any, is added to the amplitudes
 * that each iteration finds, just as an error in the data or the prior would add to them. */
enum fit_status fit_converge(struct fit *fit, struct fit_solution *solution,
			     enum screening screening, const double *push);

/* False when the solution is not physical. */
bool fit_record(const struct fit *fit, const struct fit_solution *solution, double r_bt_tm,
		struct free_snapshot *record);

#endif
