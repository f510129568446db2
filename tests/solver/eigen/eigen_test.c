/* The factorisations and the eigensolver against dense LAPACK, on random pencils. */
#include "solver/backends/host_pencil.h"
#include "solver/eigen/dense.h"
#include "solver/eigen/lowest.h"
#include "solver/support/random.h"
#include "tests/support/check.h"
#include "tests/support/random_pencil.h"

#include <cblas.h>
#include <string.h>

static struct arena memory;
static struct team *team;
static const struct deadline NEVER = {0};

struct trial {
	struct arena arena;
	struct random_pencil *source;
	const double *spectrum;
	struct strip *start;
};

/* A random pencil whose lowest eigenvalue has been moved to `lowest`. */
static struct trial make_trial(uint64_t seed, double lowest)
{
	struct trial trial = {.arena = memory};
	trial.source = random_pencil_make(seed, &trial.arena);
	double *spectrum = random_pencil_spectrum(trial.source, &trial.arena),
	       raise = lowest - spectrum[0];
	random_pencil_raise(trial.source, raise);
	trial.start = ARENA_ARRAY(&trial.arena, struct strip, trial.source->elements.length);
	for (int i = 0; i < trial.source->size; i++) {
		spectrum[i] += raise;
		strips_set(trial.start, i, random_normal(&seed));
	}
	trial.spectrum = spectrum;
	return trial;
}

static struct pencil make_pencil(struct trial *trial, int parts, const struct kernels *kernels,
				 struct team *threads)
{
	struct pencil pencil;
	CHECK(host_pencil_make(&trial->source->elements, parts, kernels, threads, &trial->arena,
			       &pencil));
	return pencil;
}

static enum factor_status factor_at(const struct pencil *pencil, double shift)
{
	struct factoring_request request = {.shift = shift, .deadline = &NEVER};
	return pencil->methods->factor(pencil->self, &request);
}

static struct lowest find_lowest(const struct trial *trial, const struct pencil *pencil,
				 enum margin_preconditioner preconditioner, double guess)
{
	struct lowest_request request = {
		.preconditioner = preconditioner,
		.local_parts = 2,
		.tolerance = 5e-7,
		.deadline = &NEVER,
		.definite = factor_at(pencil, 0) == FACTOR_DONE,
		.guess = guess,
		.start = trial->start,
	};
	struct lowest lowest;
	CHECK(lowest_find(pencil, &request, &lowest) == FACTOR_DONE);
	CHECK(request.definite == (trial->spectrum[0] > 0));
	CHECK_NEAR(lowest.lambda, trial->spectrum[0], 1e-6 * fmax(1, fabs(trial->spectrum[0])));
	CHECK(lowest.lower <= trial->spectrum[0]);
	return lowest;
}

static void finds_the_lowest_eigenvalue_wherever_it_lies(void)
{
	const double places[] = {3, 0.1, 1e-8, -1e-8, -0.3, -12, -4e4};
	for (int seed = 0; seed < 42; seed++) {
		check_case("seed %d", seed);
		struct trial trial = make_trial(seed, places[seed % 7]);
		struct pencil pencil =
			make_pencil(&trial, 1 + seed % 5, kernels_supported(0), team);
		find_lowest(&trial, &pencil, MARGIN_PRECONDITIONER_LU, seed % 2 ? NAN : -0.01);
	}
}

/* A stable pencil, with `count` of its last node's unknowns weakened by `amount`. */
static struct trial make_weak_edge(uint64_t seed, int count, double amount)
{
	struct trial trial = make_trial(seed, 2);
	int size = trial.source->size;
	for (int i = size - count; i < size; i++) {
		trial.source->a[i + size * i] -= amount;
	}
	trial.spectrum = random_pencil_spectrum(trial.source, &trial.arena);
	return trial;
}

static void one_negative_eigenvalue_near_zero_needs_no_second_factorisation(void)
{
	int unshifted = 0, doubly_unstable = 0;
	for (int seed = 400; seed < 460; seed++) {
		check_case("seed %d", seed);
		struct trial trial = make_weak_edge(seed, 1 + seed % 2, 20 + 0.3 * (seed - 400));
		struct pencil pencil =
			make_pencil(&trial, 1 + seed % 3, kernels_supported(0), team);
		int size = trial.source->size;
		bool reached = false;
		struct factoring_request factoring = {.deadline = &NEVER,
						      .last_pivot =
							      dense_take(&trial.arena, size, size),
						      .reached_last_pivot = &reached};
		if (pencil.methods->factor(pencil.self, &factoring) == FACTOR_DONE) {
			continue;
		}
		struct lowest_request request = {.tolerance = 1e-4,
						 .deadline = &NEVER,
						 .guess = NAN,
						 .start = trial.start,
						 .failed_pivot = factoring.last_pivot};
		struct lowest lowest;
		CHECK(reached && lowest_find(&pencil, &request, &lowest) == FACTOR_DONE);
		CHECK_NEAR(lowest.lambda, trial.spectrum[0], 1e-3 * fmax(1, -trial.spectrum[0]));
		CHECK(lowest.shifts > 0 || (trial.spectrum[1] > 0 && isnan(lowest.lower)));
		unshifted += lowest.shifts == 0;
		doubly_unstable += trial.spectrum[1] < 0;
	}
	CHECK(unshifted > 0 && doubly_unstable > 0);
}

static void an_indefinite_factorisation_counts_the_negative_eigenvalues(void)
{
	enum { SIZE = 9 };
	uint64_t seed = 3;
	for (int trial = 0; trial < 100; trial++) {
		double complex a[SIZE * (SIZE + 1)], copy[SIZE * (SIZE + 1)];
		for (int i = 0; i < SIZE * SIZE; i++) {
			double re = random_normal(&seed), im = random_normal(&seed);
			copy[i] = a[i] = i % (SIZE + 1) ? re + I * im : re + 0.15 * (trial - 50);
		}
		double values[SIZE];
		int swaps[SIZE], negative = 0;
		CHECK(dense_lowest(SIZE, copy, NULL, SIZE, values, NULL, memory));
		while (negative < SIZE && values[negative] < 0) {
			negative++;
		}
		check_case("trial %d", trial);
		CHECK(dense_factor_indefinite(SIZE, a, swaps) == negative);
	}
}

static void every_partition_and_kernel_set_has_the_right_inertia(void)
{
	for (int seed = 100; seed < 106; seed++) {
		struct trial trial = make_trial(seed, 0);
		for (int rank = 0; kernels_supported(rank); rank++) {
			for (int parts = 1; parts <= trial.source->elements.count; parts++) {
				check_case("seed %d, %s, %d parts", seed,
					   kernels_supported(rank)->name, parts);
				struct trial copy = trial;
				struct pencil pencil =
					make_pencil(&copy, parts, kernels_supported(rank), team);
				CHECK(factor_at(&pencil, 1e-9) == FACTOR_INDEFINITE);
				CHECK(factor_at(&pencil, -1e-9) == FACTOR_DONE);
			}
		}
	}
}

/* Solves with the start vector, multiplies back, and returns the solution. */
static struct strip *solve_and_check(struct trial *trial, const struct pencil *pencil)
{
	struct strip *x = ARENA_ARRAY(&trial->arena, struct strip, pencil->length);
	struct strip *back = ARENA_ARRAY(&trial->arena, struct strip, pencil->length);
	CHECK(factor_at(pencil, -1) == FACTOR_DONE);
	pencil->methods->write(pencil->self, trial->start, VECTOR_P);
	pencil->methods->solve(pencil->self, VECTOR_P, VECTOR_X);
	pencil->methods->apply_a(pencil->self, VECTOR_X, VECTOR_AX);
	pencil->methods->read(pencil->self, VECTOR_X, x);
	pencil->methods->read(pencil->self, VECTOR_AX, back);
	const struct random_pencil *source = trial->source;
	for (int row = 0; row < source->size; row++) {
		double complex dense = source->b[row] * strips_get(x, row);
		for (int column = 0; column < source->size; column++) {
			dense += source->a[row + source->size * column] * strips_get(x, column);
		}
		CHECK_NEAR(cabs(dense - strips_get(trial->start, row)), 0, 1e-10);
		CHECK_NEAR(cabs(dense - strips_get(back, row)), 0, 1e-10);
	}
	return x;
}

static void threaded_assembly_matches_serial_to_the_bit(void)
{
	for (int seed = 200; seed < 224; seed++) {
		const struct kernels *kernels = kernels_supported(seed % 3);
		kernels = kernels ? kernels : kernels_supported(0);
		check_case("seed %d, %s", seed, kernels->name);
		struct trial trial = make_trial(seed, 0);
		int parts = seed % 2 ? RANDOM_PENCIL_ELEMENTS_MAX : 2 + seed % 5;
		struct pencil serial = make_pencil(&trial, parts, kernels, NULL);
		struct pencil threaded = make_pencil(&trial, parts, kernels, team);
		const struct strip *x = solve_and_check(&trial, &serial),
				   *y = solve_and_check(&trial, &threaded);
		for (int i = 0; i < trial.source->size; i++) {
			CHECK(strips_get(x, i) == strips_get(y, i));
		}
	}
}

static void weak_preconditioners_agree_but_take_longer(void)
{
	int iterations[MARGIN_PRECONDITIONER_NONE + 1] = {0};
	for (int seed = 300; seed < 304; seed++) {
		struct trial trial = make_trial(seed, seed % 2 ? 0.01 : -0.01);
		struct pencil pencil = make_pencil(&trial, 2, kernels_supported(0), team);
		for (int kind = 0; kind <= MARGIN_PRECONDITIONER_NONE; kind++) {
			check_case("seed %d, preconditioner %d", seed, kind);
			iterations[kind] += find_lowest(&trial, &pencil, kind, -0.01).iterations;
		}
	}
	CHECK(iterations[MARGIN_PRECONDITIONER_LU] < iterations[MARGIN_PRECONDITIONER_LOCAL_LU]);
	CHECK(iterations[MARGIN_PRECONDITIONER_LOCAL_LU] <
	      iterations[MARGIN_PRECONDITIONER_DIAGONAL]);
	CHECK(iterations[MARGIN_PRECONDITIONER_DIAGONAL] < iterations[MARGIN_PRECONDITIONER_NONE]);
}

static void a_nan_or_a_passed_deadline_proves_nothing(void)
{
	struct trial trial = make_trial(7, 1);
	struct pencil pencil = make_pencil(&trial, 2, kernels_supported(0), team);
	struct factoring_request late = {.deadline = &(struct deadline){.mono_ns = 1}};
	CHECK(pencil.methods->factor(pencil.self, &late) == FACTOR_LATE);
	trial.source->a[1] = NAN;
	CHECK(factor_at(&pencil, 0) != FACTOR_DONE);
}

int main(void)
{
	openblas_set_num_threads(1);
	team = team_create(3);
	if (!team || !arena_create(&memory, 64 << 20)) {
		return 1;
	}
	RUN(finds_the_lowest_eigenvalue_wherever_it_lies);
	RUN(one_negative_eigenvalue_near_zero_needs_no_second_factorisation);
	RUN(an_indefinite_factorisation_counts_the_negative_eigenvalues);
	RUN(every_partition_and_kernel_set_has_the_right_inertia);
	RUN(threaded_assembly_matches_serial_to_the_bit);
	RUN(weak_preconditioners_agree_but_take_longer);
	RUN(a_nan_or_a_passed_deadline_proves_nothing);
	arena_destroy(&memory);
	team_destroy(team);
	return check_finish();
}
