#include "solver/eigen/lobpcg.h"

#include "solver/eigen/dense.h"
#include "solver/support/numeric.h"

#include <string.h>

enum { SPACE = 3 };

/* The search space: the estimate, the preconditioned residual and the last step, each with its
 * products. Carrying the products along leaves at most one new one with A in an iteration. */
static const enum vector BASIS[SPACE][3] = {
	{VECTOR_X, VECTOR_AX, VECTOR_BX},
	{VECTOR_W, VECTOR_AW, VECTOR_BW},
	{VECTOR_P, VECTOR_AP, VECTOR_BP},
};

/* A complete factorisation makes products with A free, since A (A^-1 r) = r. */
static double begin(const struct lobpcg *run)
{
	const struct pencil_methods *methods = run->pencil->methods;
	void *self = run->pencil->self;
	if (run->preconditioner == LOBPCG_COMPLETE) {
		methods->apply_b(self, VECTOR_X, VECTOR_AX);
		methods->solve(self, VECTOR_AX, VECTOR_X);
	} else {
		methods->apply_a(self, VECTOR_X, VECTOR_AX);
	}
	methods->apply_b(self, VECTOR_X, VECTOR_BX);
	const struct vector_pair pairs[] = {{VECTOR_X, VECTOR_AX}, {VECTOR_X, VECTOR_BX}};
	double complex products[2];
	methods->dot(self, 2, pairs, products);
	return creal(products[0]) / creal(products[1]);
}

static void add_residual(const struct lobpcg *run, double quotient)
{
	const struct pencil_methods *methods = run->pencil->methods;
	void *self = run->pencil->self;
	bool plain = run->preconditioner == LOBPCG_NONE;
	struct vector_sum residual = {
		plain ? VECTOR_W : VECTOR_AW, 2, {VECTOR_AX, VECTOR_BX}, {1, -quotient}};
	methods->combine(self, 1, &residual);
	if (!plain) {
		methods->solve(self, VECTOR_AW, VECTOR_W);
	}
	if (run->preconditioner != LOBPCG_COMPLETE) {
		methods->apply_a(self, VECTOR_W, VECTOR_AW);
	}
	methods->apply_b(self, VECTOR_W, VECTOR_BW);
}

/* Rayleigh-Ritz on the first `size` vectors, from the products of their lower triangle. */
static bool minimise(int size, const double complex *products, double lift, double *quotient,
		     double complex weights[SPACE * 2])
{
	/* The vectors have very different lengths; A + lift B is definite, and B might not be. So
	 * scale by the former and seek the lowest eigenvalue of -B against it. */
	double scale[SPACE];
	double complex a[SPACE * (SPACE + 1)], b[SPACE * (SPACE + 1)];
	for (int i = 0; i < size; i++) {
		const double complex *own = &products[i * (i + 3)];
		scale[i] = 1 / sqrt(creal(own[0] + lift * own[1]));
		if (!isfinite(scale[i])) {
			return false;
		}
		for (int j = 0; j <= i; j++) {
			const double complex *pair = &products[i * (i + 1) + 2 * j];
			a[i + size * j] = (pair[0] + lift * pair[1]) * scale[i] * scale[j];
			b[i + size * j] = -pair[1] * scale[i] * scale[j];
		}
	}
	_Alignas(64) char memory[4096];
	double lowest = 0;
	if (!dense_lowest(size, b, a, 1, &lowest, weights,
			  (struct arena){.base = memory, .size = sizeof memory})) {
		return false;
	}
	/* a now holds its Cholesky factor: a tiny pivot means a dependent vector. */
	if (!(creal(a[size * size - 1]) > 1e-5 && lowest < 0)) {
		return false;
	}
	for (int i = 0; i < size; i++) {
		weights[i] *= scale[i];
	}
	*quotient = -1 / lowest - lift;
	return true;
}

/* Returns the size of the space that was used: 1 when the residual has vanished, 0 on failure. */
static int improve(const struct lobpcg *run, int size, double *quotient)
{
	const struct pencil_methods *methods = run->pencil->methods;
	struct vector_pair pairs[PENCIL_DOTS_MAX] = {0};
	double complex products[PENCIL_DOTS_MAX], weights[SPACE * 2];
	int count = 0;
	for (int i = 0; i < size; i++) {
		for (int j = 0; j <= i; j++) {
			pairs[count++] = (struct vector_pair){BASIS[i][0], BASIS[j][1]};
			pairs[count++] = (struct vector_pair){BASIS[i][0], BASIS[j][2]};
		}
	}
	methods->dot(run->pencil->self, count, pairs, products);
	for (int i = 0; i < count; i++) {
		if (!isfinite(creal(products[i]))) {
			return 0;
		}
	}
	while (size > 1 && !minimise(size, products, run->lift, quotient, weights)) {
		size--;
	}
	if (size == 1) {
		return size;
	}
	struct vector_sum sums[PENCIL_SUMS_MAX];
	for (int k = 0; k < 3; k++) {
		enum vector x = BASIS[0][k], w = BASIS[1][k], p = BASIS[2][k];
		sums[2 * k] = (struct vector_sum){
			p, size - 1, {w, p}, {weights[1], size == SPACE ? weights[2] : 0}};
		sums[2 * k + 1] = (struct vector_sum){x, 2, {x, p}, {weights[0], 1}};
	}
	methods->combine(run->pencil->self, PENCIL_SUMS_MAX, sums);
	return size;
}

/* Sums what remains as a geometric series. A weak preconditioner's steps fall too unevenly for
 * their ratio to be believed. */
static bool converged(const struct lobpcg *run, double fall, double fall_before)
{
	double ratio = run->preconditioner == LOBPCG_COMPLETE ? 0.9 : 0.999;
	if (run->preconditioner == LOBPCG_COMPLETE && fall_before > 0) {
		ratio = fmin(fmax(2 * fall / fall_before, 0.1), 0.99);
	}
	return fall * ratio / (1 - ratio) < run->tolerance * fmax(1, fabs(run->lambda));
}

enum lobpcg_status lobpcg_run(struct lobpcg *run)
{
	double quotient = begin(run), fall_before = 0;
	run->iterations = 0;
	run->lambda = quotient + run->shift;
	while (run->iterations < run->iteration_limit) {
		if (deadline_passed(run->deadline)) {
			return LOBPCG_LATE;
		}
		double before = quotient;
		add_residual(run, quotient);
		int size = improve(run, run->iterations == 0 ? 2 : SPACE, &quotient);
		if (size == 0) {
			return LOBPCG_FAILED;
		}
		run->lambda = quotient + run->shift;
		if (run->history) {
			run->history[run->iterations] = run->lambda;
		}
		run->iterations++;
		if (size == 1 || converged(run, before - quotient, fall_before)) {
			return LOBPCG_CONVERGED;
		}
		fall_before = before - quotient;
	}
	return LOBPCG_SLOW;
}
