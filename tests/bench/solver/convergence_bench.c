/* CG's error against its iterations for each preconditioner, from a random start, as CSV. */
#include "solver/analysis/mode_shape.h"
#include "solver/backends/host_pencil.h"
#include "solver/eigen/lobpcg.h"
#include "tests/support/solving.h"

#include <err.h>
#include <math.h>

enum { ELEMENTS = 1024, HARMONICS = 40, ITERATIONS = 100 };

static const struct method {
	const char *name;
	enum lobpcg_preconditioner kind;
	int parts, cut_every;
} METHODS[] = {
	{"lu", LOBPCG_COMPLETE, 2, 0},
	{"cyclic", LOBPCG_COMPLETE, ELEMENTS + 1, 0},
	{"local-lu with 2 parts", LOBPCG_INCOMPLETE, 2, ELEMENTS / 2},
	{"local-lu with 4 parts", LOBPCG_INCOMPLETE, 2, ELEMENTS / 4},
	{"diagonal", LOBPCG_INCOMPLETE, 2, 1},
	{"none", LOBPCG_NONE, 2, 0},
};

static struct lobpcg iterate(const struct elements *elements, const struct method *method,
			     struct team *team, struct arena arena, double *history)
{
	const struct deadline never = {0};
	const struct energy *energy = elements->source;
	struct strip *start = ARENA_ARRAY(&arena, struct strip, elements->length);
	struct pencil pencil;
	struct factoring_request request = {.cut_every = method->cut_every, .deadline = &never};
	if (!host_pencil_make(elements, method->parts, energy->kernels, team, &arena, &pencil) ||
	    pencil.methods->factor(pencil.self, &request) != FACTOR_DONE) {
		errx(1, "the matrix could not be factored");
	}
	mode_shape_start((struct mode_shape){0}, energy->layout, energy->pin, team, start);
	pencil.methods->write(pencil.self, start, VECTOR_X);
	struct lobpcg run = {.pencil = &pencil,
			     .preconditioner = method->kind,
			     .tolerance = 1e-11,
			     .iteration_limit = ITERATIONS,
			     .deadline = &never,
			     .history = history};
	lobpcg_run(&run);
	return (struct lobpcg){.lambda = run.lambda, .iterations = run.iterations};
}

int main(void)
{
	static struct margin_verdict verdict;
	struct arena arena;
	struct team *team = team_create(0);
	if (!team || !arena_create(&arena, 1 << 30)) {
		return 1;
	}
	struct geqdsk file = solving_read("tests/data/dshape_P1.10.geqdsk");
	struct margin_solver *solver = solving_create((struct margin_options){
		.n_count = 1, .n = {1}, .elements = ELEMENTS, .order = 1, .harmonics = HARMONICS});
	margin_solve(solver, &file.snapshot, NULL, &verdict);
	struct elements elements = solving_elements(solver, &arena);
	double lambda = iterate(&elements, &METHODS[0], team, arena, NULL).lambda,
	       history[ITERATIONS];
	puts("preconditioner,iteration,error");
	for (size_t m = 0; m < sizeof METHODS / sizeof *METHODS; m++) {
		int count = iterate(&elements, &METHODS[m], team, arena, history).iterations;
		for (int i = 1; i <= count; i += i < 10 ? 1 : 10) {
			printf("%s,%d,%.3g\n", METHODS[m].name, i, fabs(history[i - 1] - lambda));
		}
	}
	margin_solver_destroy(solver);
	geqdsk_free(&file);
	arena_destroy(&arena);
	team_destroy(team);
	return 0;
}
