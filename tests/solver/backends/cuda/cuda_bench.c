/* Usage: cuda_bench MODULE FILE...
 * Times the CUDA back end against the CPU's on the same host. Every figure is a median. */
#include "protocol/geqdsk.h"
#include "solver/margin.h"
#include "solver/planning/gpu_model.h"
#include "solver/support/numeric.h"
#include "tests/solver/backends/cuda/interpose.h"

#include <stdlib.h>

enum { REPEATS_MAX = 41, N_MAX = 20, SOLVES = 4 };
static const double BUDGET_MS = 400; /* for the repeats of one figure, after the third */

static const char *const OUTCOMES[] = {"unknown", "stable", "unstable"};

struct result {
	double first_ms, median_ms, worst_ms; /* the worst after the first */
	struct margin_timing stages;
	struct margin_verdict verdict;
};

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median(double *values, int count)
{
	qsort(values, count, sizeof *values, by_value);
	return values[count / 2];
}

static struct margin_solver *make_solver(struct margin_options options, enum margin_backend backend)
{
	char why[MARGIN_DETAIL_SIZE];
	options.backend = backend;
	struct margin_solver *solver = margin_solver_create(&options, why);
	if (!solver) {
		fprintf(stderr, "cuda_bench: %s\n", why);
		exit(1);
	}
	return solver;
}

static struct result time_solves(const struct margin_snapshot *snapshot,
				 struct margin_options options, enum margin_backend backend)
{
	struct margin_solver *solver = make_solver(options, backend);
	struct result result;
	double totals[REPEATS_MAX], stages[MARGIN_STAGES][REPEATS_MAX];
	margin_solve(solver, snapshot, NULL, &result.verdict);
	result.first_ms = result.verdict.elapsed_ms;
	int count = 0;
	for (double spent = 0; count < 3 || (count < REPEATS_MAX && spent < BUDGET_MS); count++) {
		margin_solve(solver, snapshot, NULL, &result.verdict);
		spent += totals[count] = result.verdict.elapsed_ms;
		for (int stage = 0; stage < MARGIN_STAGES; stage++) {
			stages[stage][count] = margin_solver_timing(solver).ms[stage];
		}
	}
	margin_solver_destroy(solver);
	for (int stage = 0; stage < MARGIN_STAGES; stage++) {
		result.stages.ms[stage] = median(stages[stage], count);
	}
	result.median_ms = median(totals, count);
	result.worst_ms = totals[count - 1];
	return result;
}

static void time_stages(const char *title, const struct margin_snapshot *snapshot,
			struct margin_options options)
{
	printf("%s\n       first  median   worst |  equil  trace   mesh vacuum density factor     "
	       "CG   "
	       "mode\n",
	       title);
	for (enum margin_backend backend = MARGIN_BACKEND_CPU; backend <= MARGIN_BACKEND_CUDA;
	     backend++) {
		struct result result = time_solves(snapshot, options, backend);
		printf("%-4s %7.1f %7.1f %7.1f |", backend ? "cuda" : "cpu", result.first_ms,
		       result.median_ms, result.worst_ms);
		for (int stage = 0; stage < MARGIN_STAGES; stage++) {
			printf(" %6.2f", result.stages.ms[stage]);
		}
		printf(" | %s, lambda %.8f in %d\n", OUTCOMES[result.verdict.verdict],
		       result.verdict.modes[0].lambda, result.verdict.modes[0].iterations);
	}
}

/* What a stable verdict asks of one matrix. */
static double time_matrix(struct backend *backend, struct rivals rivals)
{
	struct strip *start =
		ARENA_ARRAY(&rivals.scratch, struct strip, rivals.problem->layout->length);
	for (int i = 0; i < TILE * rivals.problem->layout->length; i++) {
		strips_set(start, i, sin(i));
	}
	int64_t start_ns = clock_mono_ns();
	struct pencil pencil;
	struct factoring_request request = {.shift = -1, .deadline = rivals.problem->deadline};
	if (backend->load(backend, rivals.problem, &rivals.scratch, &pencil) != FACTOR_DONE ||
	    pencil.methods->factor(pencil.self, &request) != FACTOR_DONE) {
		return NAN;
	}
	pencil.methods->write(pencil.self, start, VECTOR_X);
	for (int i = 0; i < SOLVES; i++) {
		double complex product;
		pencil.methods->apply_b(pencil.self, VECTOR_X, VECTOR_BX);
		pencil.methods->solve(pencil.self, VECTOR_BX, VECTOR_X);
		pencil.methods->dot(pencil.self, 1, &(struct vector_pair){VECTOR_X, VECTOR_BX},
				    &product);
	}
	return 1e-6 * (double)(clock_mono_ns() - start_ns);
}

static int wanted_harmonics;

static void race(struct rivals rivals)
{
	const struct mesh *mesh = &rivals.problem->layout->mesh;
	if (wanted_harmonics && mesh->harmonics != wanted_harmonics) {
		return;
	}
	enum { RACES = 7 };
	double cpu[RACES], cuda[RACES];
	for (int i = 0; i < RACES; i++) {
		cpu[i] = time_matrix(rivals.cpu, rivals);
	}
	for (int i = 0; i < RACES; i++) {
		cuda[i] = time_matrix(rivals.cuda, rivals);
	}
	struct matrix_size size = model_size_of(rivals.problem->layout);
	printf("%2d %8d %5d %9d %8.0f %7.2f %7.2f\n", mesh->n, mesh->count, mesh->order,
	       mesh->harmonics, gpu_model_work(&size), median(cpu, RACES), median(cuda, RACES));
}

static void find_crossover(const struct margin_snapshot *snapshot, int threads)
{
	/* n, elements, order, harmonics: one below a whole tile, unlike any automatic mesh. */
	static const int CASES[][4] = {{1, 0, 0, 0},	{3, 0, 0, 0},	 {5, 0, 0, 0},
				       {8, 0, 0, 0},	{1, 64, 1, 31},	 {1, 64, 1, 47},
				       {1, 64, 1, 63},	{1, 16, 1, 127}, {1, 256, 1, 15},
				       {1, 256, 1, 31}, {1, 1024, 1, 15}};
	printf("One matrix, %d threads (0: all)\n n elements order harmonics     work     cpu  "
	       "device\n",
	       threads);
	interposition.compare = race;
	interposition.choices.device_only = true;
	for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
		struct margin_options options = {.n_count = 1,
						 .n = {CASES[i][0]},
						 .elements = CASES[i][1],
						 .order = CASES[i][2],
						 .harmonics = CASES[i][3],
						 .threads = threads};
		wanted_harmonics = options.harmonics;
		struct margin_solver *solver = make_solver(options, MARGIN_BACKEND_CUDA);
		struct margin_verdict verdict;
		margin_solve(solver, snapshot, NULL, &verdict);
		margin_solver_destroy(solver);
	}
	interposition.compare = NULL;
	interposition.choices.device_only = false;
}

static void time_each_n(const struct margin_snapshot *snapshot)
{
	static const int EACH[] = {1, 2, 3, 5, 10, 15, N_MAX};
	printf("One n, automatic resolution\n n blocks size     cpu    cuda\n");
	for (size_t i = 0; i < sizeof EACH / sizeof *EACH; i++) {
		struct margin_options options = {.n_count = 1, .n = {EACH[i]}};
		struct result cpu = time_solves(snapshot, options, MARGIN_BACKEND_CPU);
		struct result cuda = time_solves(snapshot, options, MARGIN_BACKEND_CUDA);
		const struct margin_mode *mode = &cuda.verdict.modes[0];
		printf("%2d %6d %4d %7.1f %7.1f | %s, lambda %.7f; cpu %.7f\n", mode->n,
		       mode->blocks, mode->block_size, cpu.median_ms, cuda.median_ms,
		       OUTCOMES[mode->verdict], mode->lambda, cpu.verdict.modes[0].lambda);
	}
	struct margin_options all = {.n_count = N_MAX};
	for (int i = 0; i < N_MAX; i++) {
		all.n[i] = i + 1;
	}
	time_stages("n = 1 to 20 on one snapshot", snapshot, all);
}

int main(int count, char **words)
{
	if (count < 3) {
		fprintf(stderr, "usage: cuda_bench MODULE FILE...\n");
		return 2;
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	interposition.choices = (struct cuda_choices){.module_path = words[1]};
	for (int i = 2; i < count; i++) {
		char why[MARGIN_DETAIL_SIZE];
		struct geqdsk file;
		if (!geqdsk_read(words[i], &file, why)) {
			fprintf(stderr, "cuda_bench: %s: %s\n", words[i], why);
			return 2;
		}
		printf("\n%s, in ms\n", words[i]);
		struct margin_options paper = {
			.n_count = 1, .n = {1}, .elements = 1024, .order = 1, .harmonics = 128};
		time_stages("1,024 blocks of 128", &file.snapshot, paper);
		if (i == count - 1) {
			find_crossover(&file.snapshot, 2);
			find_crossover(&file.snapshot, 0);
			time_each_n(&file.snapshot);
		}
		geqdsk_free(&file);
	}
	return 0;
}
