/* Usage: cuda_test MODULE [emulated | sanitized]
 * Compares the CUDA back end with the CPU's. An emulated device gets only the small cases, and
 * compute-sanitizer neither faults nor thousands of iterations. */
#include "protocol/geqdsk.h"
#include "solver/backends/cuda/gpu.h"
#include "solver/margin.h"
#include "solver/plan.h"
#include "solver/support/numeric.h"
#include "solver/support/random.h"
#include "tests/solver/backends/cuda/interpose.h"
#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>

struct example {
	const char *file;
	int n, elements, order, harmonics;
	enum margin_preconditioner preconditioner;
	bool large;
	int threads;
};

static const char *module_path;
static bool emulated, sanitized;
static int matrices_compared;

static bool is_wanted(struct example example)
{
	return !(emulated && example.large) && !(sanitized && example.preconditioner);
}

static struct margin_solver *make_solver(struct example example, enum margin_backend backend)
{
	check_case("%s, n %d, %d elements of order %d, %d harmonics", example.file, example.n,
		   example.elements, example.order, example.harmonics);
	struct margin_options options = {.n_count = 1,
					 .n = {example.n},
					 .elements = example.elements,
					 .order = example.order,
					 .harmonics = example.harmonics,
					 .preconditioner = example.preconditioner,
					 .threads = example.threads,
					 .backend = backend};
	char why[MARGIN_DETAIL_SIZE];
	struct margin_solver *solver = margin_solver_create(&options, why);
	if (!solver) {
		check_fail(__FILE__, __LINE__, "%s", why);
	}
	return solver;
}

static struct margin_verdict solve(struct margin_solver *solver, struct example example,
				   const struct margin_call *call)
{
	char path[256], why[MARGIN_DETAIL_SIZE];
	snprintf(path, sizeof path, "tests/data/%s.geqdsk", example.file);
	struct geqdsk file;
	CHECK(geqdsk_read(path, &file, why));
	struct margin_verdict verdict;
	margin_solve(solver, &file.snapshot, call, &verdict);
	geqdsk_free(&file);
	return verdict;
}

static struct margin_verdict solve_once(struct example example, enum margin_backend backend)
{
	struct margin_solver *solver = make_solver(example, backend);
	struct margin_verdict verdict = solve(solver, example, NULL);
	margin_solver_destroy(solver);
	return verdict;
}

static void choose(bool device_only, void (*compare)(struct rivals))
{
	interposition = (struct interposition){{module_path, device_only}, compare};
}

static void check_same_vector(const struct pencil pencils[2], enum vector which, double tolerance,
			      struct arena scratch)
{
	struct strip *values[2];
	for (int p = 0; p < 2; p++) {
		values[p] = ARENA_ARRAY(&scratch, struct strip, pencils[p].length);
		pencils[p].methods->read(pencils[p].self, which, values[p]);
	}
	double size = 0, distance = 0;
	for (int i = 0; i < TILE * pencils[0].length; i++) {
		size += square(cabs(strips_get(values[0], i)));
		distance += square(cabs(strips_get(values[0], i) - strips_get(values[1], i)));
	}
	CHECK_NEAR(sqrt(distance / size), 0, tolerance);
}

static const struct strip *random_vector(const struct layout *layout, struct core_pin pin,
					 struct arena *arena)
{
	struct strip *vector = ARENA_ARRAY(arena, struct strip, layout->length);
	uint64_t seed = layout->length;
	/* Through the edge's stiff spring, anything on the edge would drown all the rest. */
	int edge = TILE * layout->nodes[layout->mesh.count].offset;
	for (int i = 0; i < TILE * layout->length; i++) {
		double complex value =
			random_between(&seed, -1, 1) + I * random_between(&seed, -1, 1);
		strips_set(vector, i, i < edge ? value : 1e-4 * value);
	}
	for (int element = 0; element < layout->mesh.count; element++) {
		layout_clear_held(layout, pin, element, vector);
	}
	return vector;
}

static void compare_operations(struct rivals rivals)
{
	const struct layout *layout = rivals.problem->layout;
	int turn = matrices_compared++;
	struct core_pin pin = {
		.m = 2, .elements = turn % 2 * layout->mesh.count / 3, .and_below = turn % 4 == 1};
	struct factoring_request request = {.shift = -300,
					    .cut_every = turn % 4 == 1 ? 3 : 0,
					    .deadline = rivals.problem->deadline};
	const struct strip *start = random_vector(layout, pin, &rivals.scratch);
	struct backend *backends[2] = {rivals.cpu, rivals.cuda};
	struct pencil pencils[2];
	double complex products[2][2];
	for (int p = 0; p < 2; p++) {
		CHECK(backends[p]->load(backends[p], rivals.problem, &rivals.scratch,
					&pencils[p]) == FACTOR_DONE);
		const struct pencil_methods *methods = pencils[p].methods;
		void *self = pencils[p].self;
		backends[p]->pin(backends[p], pin);
		CHECK(methods->factor(self, &request) == FACTOR_DONE);
		methods->write(self, start, VECTOR_X);
		methods->apply_a(self, VECTOR_X, VECTOR_AX);
		methods->apply_b(self, VECTOR_X, VECTOR_BX);
		methods->solve(self, VECTOR_BX, VECTOR_W);
		methods->combine(self, 1,
				 &(struct vector_sum){VECTOR_P, 2, {VECTOR_X, VECTOR_BX}, {I, 2}});
		methods->dot(self, 2,
			     (struct vector_pair[]){{VECTOR_P, VECTOR_X}, {VECTOR_X, VECTOR_AX}},
			     products[p]);
	}
	check_same_vector(pencils, VECTOR_AX, 1e-9, rivals.scratch);
	check_same_vector(pencils, VECTOR_BX, 1e-13, rivals.scratch);
	check_same_vector(pencils, VECTOR_W, 1e-6, rivals.scratch);
	check_same_vector(pencils, VECTOR_P, 1e-13, rivals.scratch);
	for (int i = 0; i < 2; i++) {
		CHECK_NEAR(cabs(products[1][i] / products[0][i] - 1), 0, 1e-9);
	}
}

/* Each example also brings the automatic meshes, whose blocks widen outwards. */
static void every_operation_matches_the_cpu(void)
{
	static const struct example EXAMPLES[] = {
		{"dshape_P1.10", 1, 4, 1, 75, .large = false},
		{"solovev_A3_E1_q0.900", 1, 3, 6, 7, .large = false},
		{"solovev_A3_E1_q0.900", 1, 80, 5, 8, .large = false},
		{"dshape_P1.25", 3, 37, 3, 44, .large = true},
		{"dshape_P1.10", 2, 400, 2, 100, .large = true},
		{"dshape_P1.10", 1, 9, 2, MARGIN_HARMONICS_MAX, .large = true},
		{"dshape_P0.80", 8, .large = true},
	};
	choose(true, compare_operations);
	for (size_t i = 0; i < sizeof EXAMPLES / sizeof *EXAMPLES; i++) {
		if (is_wanted(EXAMPLES[i])) {
			int before = matrices_compared;
			solve_once(EXAMPLES[i], MARGIN_BACKEND_CUDA);
			CHECK(matrices_compared >= before + 2);
		}
	}
}

static void check_same_figure(double actual, double expected)
{
	if (!isnan(actual) || !isnan(expected)) {
		CHECK_NEAR(actual, expected, 1e-6 * fmax(1, fabs(expected)));
	}
}

static void check_same_verdict(const struct margin_verdict *actual,
			       const struct margin_verdict *expected)
{
	CHECK(actual->verdict == expected->verdict && actual->reason == expected->reason);
	CHECK(actual->mode_count == 1 && actual->modes[0].kind == expected->modes[0].kind);
	CHECK(actual->modes[0].blocks == expected->modes[0].blocks);
	check_same_figure(actual->modes[0].lambda, expected->modes[0].lambda);
	check_same_figure(actual->modes[0].margin, expected->modes[0].margin);
	check_same_figure(actual->modes[0].margin_core_pinned,
			  expected->modes[0].margin_core_pinned);
}

static void verdicts_match_the_cpu(void)
{
	static const struct example EXAMPLES[] = {
		{"dshape_P0.80", 1, .large = false},
		{"solovev_A3_E1_q0.900", 1, .large = false},
		{"dshape_P2.10", 1, .large = true},
		{"dshape_P1.25", 3, .large = true},
		{"dshape_P1.35", 1, 300, 2, 60, .large = true},
		{"dshape_P1.10", 1, 1024, 1, 128, .large = true},
		{"dshape_P1.10", 1, 40, 2, 24, MARGIN_PRECONDITIONER_LOCAL_LU, .large = true},
		{"dshape_P1.10", 1, 40, 2, 24, MARGIN_PRECONDITIONER_DIAGONAL, .large = true},
		{"dshape_P1.10", 1, 40, 2, 24, MARGIN_PRECONDITIONER_NONE, .large = true},
	};
	choose(true, NULL);
	for (size_t i = 0; i < sizeof EXAMPLES / sizeof *EXAMPLES; i++) {
		if (is_wanted(EXAMPLES[i])) {
			struct margin_verdict expected =
				solve_once(EXAMPLES[i], MARGIN_BACKEND_CPU);
			struct margin_verdict actual = solve_once(EXAMPLES[i], MARGIN_BACKEND_CUDA);
			check_same_verdict(&actual, &expected);
		}
	}
}

static const struct example SMALL = {"dshape_P0.80", 1, .large = false};
static const struct example PAPER = {"dshape_P1.10", 1, 1024, 1, 128, .large = true};

/* The deadlines fall all through the solve, and leave work in the device's queue. */
static void a_late_solve_is_unknown_and_spoils_nothing(void)
{
	choose(false, NULL);
	struct margin_solver *solver = make_solver(PAPER, MARGIN_BACKEND_CUDA);
	struct margin_verdict whole = solve(solver, PAPER, NULL);
	int late = 0;
	for (int tenth = 1; tenth < 20; tenth++) {
		struct margin_call call = {.deadline_mono_ns =
						   clock_mono_ns() +
						   (int64_t)(whole.elapsed_ms * tenth * 1e5)};
		struct margin_verdict verdict = solve(solver, PAPER, &call);
		late += verdict.verdict == MARGIN_UNKNOWN && verdict.reason == MARGIN_REASON_LATE;
		if (verdict.reason != MARGIN_REASON_LATE) {
			check_same_verdict(&verdict, &whole);
		}
	}
	struct margin_verdict after = solve(solver, PAPER, NULL);
	margin_solver_destroy(solver);
	CHECK(late > 0 && after.modes[0].lambda == whole.modes[0].lambda);
}

static void check_falls_back(struct margin_solver *solver, struct example example)
{
	CHECK(margin_solver_host(solver).gpu);
	struct margin_verdict failed = solve(solver, example, NULL);
	CHECK(!margin_solver_host(solver).gpu);
	struct margin_verdict next = solve(solver, example, NULL);
	margin_solver_destroy(solver);
	CHECK(failed.verdict == MARGIN_UNKNOWN && failed.mode_count == 0);
	CHECK_CONTAINS(failed.detail, "the GPU failed");
	struct margin_verdict expected = solve_once(example, MARGIN_BACKEND_CPU);
	check_same_verdict(&next, &expected);
	CHECK_CONTAINS(next.detail, "solved on the CPU");
}

static struct margin_solver *make_emulated(const char *setting, const char *value,
					   struct example example)
{
	setenv(setting, value, true);
	struct margin_solver *solver = make_solver(example, MARGIN_BACKEND_CUDA);
	unsetenv(setting);
	return solver;
}

/* In the density, the assembly, the reduction and CG. */
static void a_fault_at_any_stage_gives_unknown_and_then_the_cpu(void)
{
	static const char *const LAUNCHES[] = {"1", "6", "15", "40", "90"};
	choose(true, NULL);
	for (size_t i = 0; i < sizeof LAUNCHES / sizeof *LAUNCHES; i++) {
		check_falls_back(make_emulated("EMULATED_GPU_FAILS_AT", LAUNCHES[i], SMALL), SMALL);
	}
}

/* A store through a null pointer ruins the whole process's context, so this test comes last. */
static void a_real_fault_gives_unknown_and_then_the_cpu(void)
{
	choose(true, NULL);
	struct margin_solver *solver = make_solver(SMALL, MARGIN_BACKEND_CUDA);
	struct gpu other;
	char why[MARGIN_DETAIL_SIZE];
	CHECK(gpu_open(&other, module_path, 1, why));
	other.methods->combine(other.device, &(struct device_sums){.length = 1, .count = 1});
	CHECK(gpu_wait(&other, &(struct deadline){0}) == FACTOR_FAILED);
	gpu_close(&other);
	check_falls_back(solver, SMALL);
}

static void check_left_to_the_cpu(const char *setting, const char *value, struct example example)
{
	choose(false, NULL);
	struct margin_solver *solver = make_emulated(setting, value, example);
	struct margin_verdict actual = solve(solver, example, NULL);
	margin_solver_destroy(solver);
	struct margin_verdict expected = solve_once(example, MARGIN_BACKEND_CPU);
	check_same_verdict(&actual, &expected);
	CHECK(actual.modes[0].lambda == expected.modes[0].lambda);
	CHECK(strcmp(actual.detail, expected.detail) == 0);
}

/* With so many threads, the automatic meshes of these two tests count as small. */
static void a_small_matrix_never_reaches_the_device(void)
{
	struct example example = {"dshape_P0.80", 1, .threads = MARGIN_THREADS_MAX};
	check_left_to_the_cpu("EMULATED_GPU_FAILS_AT", "1", example);
}

static void a_matrix_too_large_for_the_device_goes_to_the_cpu(void)
{
	struct example example = {"dshape_P0.80", 1, 100, 1, 64, .threads = MARGIN_THREADS_MAX};
	check_left_to_the_cpu("EMULATED_GPU_BYTES", "20000000", example);
	check_falls_back(make_emulated("EMULATED_GPU_FAILS_AT", "1", example), example);
}

static void the_planner_counts_on_the_device(void)
{
	choose(false, NULL);
	struct margin_solver *solver = make_solver(PAPER, MARGIN_BACKEND_CUDA);
	struct margin_host with = margin_solver_host(solver), without = with;
	without.gpu = false;
	struct margin_plan plans[2];
	struct margin_verdict verdict;
	bool made = margin_solver_plan(solver, NULL, &with, 0, &plans[0], &verdict) &&
		    margin_solver_plan(solver, NULL, &without, 0, &plans[1], &verdict);
	margin_solver_destroy(solver);
	CHECK(made && 2 * plans[0].predicted_ms < plans[1].predicted_ms);
}

static void a_missing_or_foreign_module_is_named(void)
{
	struct margin_options options = margin_options_default();
	char why[MARGIN_DETAIL_SIZE];
	CHECK(!backend_create_cuda(&options, (struct cuda_choices){"tests/none.so", false}, NULL,
				   why));
	CHECK_CONTAINS(why, "no cuda back end: tests/none.so is missing");
	CHECK(!backend_create_cuda(&options, (struct cuda_choices){"./Makefile", false}, NULL,
				   why));
	CHECK_CONTAINS(why, "damaged or from another version");
}

int main(int count, char **words)
{
	if (count < 2) {
		fprintf(stderr, "usage: cuda_test MODULE [emulated | sanitized]\n");
		return 2;
	}
	module_path = words[1];
	emulated = count > 2 && strcmp(words[2], "emulated") == 0;
	sanitized = count > 2 && strcmp(words[2], "sanitized") == 0;
	RUN(a_missing_or_foreign_module_is_named);
	RUN(every_operation_matches_the_cpu);
	RUN(verdicts_match_the_cpu);
	if (emulated) {
		RUN(the_planner_counts_on_the_device);
		RUN(a_small_matrix_never_reaches_the_device);
		RUN(a_matrix_too_large_for_the_device_goes_to_the_cpu);
		RUN(a_fault_at_any_stage_gives_unknown_and_then_the_cpu);
	} else if (!sanitized) {
		RUN(a_late_solve_is_unknown_and_spoils_nothing);
		RUN(a_real_fault_gives_unknown_and_then_the_cpu);
	}
	return check_finish();
}
