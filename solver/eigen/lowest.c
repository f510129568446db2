#include "solver/eigen/lowest.h"

#include "solver/eigen/lobpcg.h"
#include "solver/support/numeric.h"

enum {
	ITERATIONS_PER_SHIFT = 14, /* about the cost of two more factorisations */
	SHIFTS_MAX = 60,
	/* The weak preconditioners may never converge; a complete one finishes their work. */
	WEAK_ITERATIONS_MAX = 300,
	UNSHIFTED_ITERATIONS_MAX = 5,
};

/* Far more than any lambda that so few iterations can find. */
static const double UNSHIFTED_LIFT = 1e3;

struct search {
	const struct pencil *pencil;
	const struct lowest_request *request;
	double lower, upper; /* lambda lies between them */
	int shifts;
};

static enum factor_status try_shift(struct search *search, double shift)
{
	if (++search->shifts > SHIFTS_MAX) {
		return FACTOR_FAILED;
	}
	struct factoring_request request = {.shift = shift, .deadline = search->request->deadline};
	enum factor_status status = search->pencil->methods->factor(search->pencil->self, &request);
	if (status == FACTOR_DONE) {
		search->lower = shift;
	} else if (status == FACTOR_INDEFINITE) {
		search->upper = fmin(search->upper, shift);
	}
	return status;
}

/* An indefinite preconditioner would steer CG to the eigenvalue nearest the shift. */
static enum factor_status shift_below_spectrum(struct search *search)
{
	double guess = search->request->guess;
	double shift = guess < 0 ? 1.25 * guess - 0.2 : (guess >= 0 ? -0.5 : -4);
	enum factor_status status;
	while ((status = try_shift(search, shift)) == FACTOR_INDEFINITE) {
		shift *= search->shifts < 3 ? 3 : 8;
	}
	return status;
}

static enum factor_status shift_closer(struct search *search)
{
	enum factor_status status;
	double share = 0.1;
	do {
		status = try_shift(search, search->upper - share * (search->upper - search->lower));
		share = fmin(4 * share, 0.8);
	} while (status == FACTOR_INDEFINITE);
	return status;
}

static enum lobpcg_status iterate(const struct search *search, enum lobpcg_preconditioner kind,
				  struct lowest *result)
{
	struct lobpcg run = {
		.pencil = search->pencil,
		.preconditioner = kind,
		.shift = search->lower,
		.tolerance = search->request->tolerance,
		.iteration_limit =
			kind == LOBPCG_COMPLETE ? ITERATIONS_PER_SHIFT : WEAK_ITERATIONS_MAX,
		.deadline = search->request->deadline,
	};
	enum lobpcg_status status = lobpcg_run(&run);
	result->lambda = run.lambda;
	result->lower = search->lower;
	result->shifts = search->shifts;
	result->iterations += run.iterations;
	return status;
}

/* Runs the paper's other preconditioners, then restores the complete factorisation. */
static enum factor_status iterate_weakly(struct search *search, struct lowest *result)
{
	const struct pencil *pencil = search->pencil;
	const struct lowest_request *request = search->request;
	if (request->preconditioner == MARGIN_PRECONDITIONER_NONE) {
		iterate(search, LOBPCG_NONE, result);
		return FACTOR_DONE;
	}
	int part_length = (pencil->element_count + request->local_parts - 1) / request->local_parts;
	struct factoring_request incomplete = {
		.shift = search->lower,
		.cut_every =
			request->preconditioner == MARGIN_PRECONDITIONER_DIAGONAL ? 1 : part_length,
		.deadline = request->deadline,
	};
	if (pencil->methods->factor(pencil->self, &incomplete) == FACTOR_DONE) {
		iterate(search, LOBPCG_INCOMPLETE, result);
	}
	return try_shift(search, search->lower);
}

/* Just past the limit one eigenvalue is negative, so a negative one that CG finds is the lowest. It
 * is also near zero, where the factorisation that failed is the best preconditioner. */
static bool find_unshifted(const struct pencil *pencil, const struct lowest_request *request,
			   struct lowest *result)
{
	const struct pencil_methods *methods = pencil->methods;
	if (!request->failed_pivot || !methods->factor_indefinite ||
	    !methods->factor_indefinite(pencil->self, request->failed_pivot)) {
		return false;
	}
	methods->write(pencil->self, request->start, VECTOR_X);
	struct lobpcg run = {.pencil = pencil,
			     .lift = UNSHIFTED_LIFT,
			     .tolerance = request->tolerance,
			     .iteration_limit = UNSHIFTED_ITERATIONS_MAX,
			     .deadline = request->deadline};
	bool found = lobpcg_run(&run) == LOBPCG_CONVERGED && run.lambda < 0;
	result->lambda = found ? run.lambda : NAN;
	result->iterations = run.iterations;
	return found;
}

enum factor_status lowest_find(const struct pencil *pencil, const struct lowest_request *request,
			       struct lowest *result)
{
	struct search search = {pencil, request, .lower = request->definite ? 0 : -INFINITY,
				.upper = request->definite ? INFINITY : 0};
	*result = (struct lowest){.lambda = NAN, .lower = NAN};
	if (find_unshifted(pencil, request, result)) {
		return FACTOR_DONE;
	}
	enum factor_status status = request->definite ? FACTOR_DONE : shift_below_spectrum(&search);
	pencil->methods->write(pencil->self, request->start, VECTOR_X);
	if (status == FACTOR_DONE && request->preconditioner > MARGIN_PRECONDITIONER_CYCLIC) {
		status = iterate_weakly(&search, result);
	}
	while (status == FACTOR_DONE) {
		enum lobpcg_status progress = iterate(&search, LOBPCG_COMPLETE, result);
		if (progress < LOBPCG_SLOW) {
			return progress == LOBPCG_LATE ? FACTOR_LATE : FACTOR_FAILED;
		}
		/* Above a shift that failed, CG has settled on a higher eigenvalue. */
		double slack = request->tolerance * fmax(1, fabs(result->lambda));
		if (progress == LOBPCG_CONVERGED && result->lambda <= search.upper + slack) {
			return FACTOR_DONE;
		}
		search.upper = fmin(search.upper, result->lambda);
		status = shift_closer(&search);
	}
	return status == FACTOR_LATE ? FACTOR_LATE : FACTOR_FAILED;
}
