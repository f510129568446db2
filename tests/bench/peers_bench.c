/* The eigensolve alone on the paper's matrix, against band LAPACK with ARPACK. Both start from a
 * random vector. Ours also assembles the matrix as it goes; the peer's is ready in memory. With a
 * path as its argument it also saves the bands of A and B there, for slepc_bench.py. */
#include "solver/analysis/mode_shape.h"
#include "solver/backends/host_pencil.h"
#include "solver/eigen/lowest.h"
#include "tests/support/solving.h"
#include "tests/support/yardstick.h"

#include <arpack/arpack.h>
#include <cblas.h>
#include <err.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { BLOCKS = 1024, SIZE = 128, BAND = 2 * SIZE, ARNOLDI_VECTORS = 6, TRIES = 3 };
static const double TOLERANCE = 1e-6;

/* LAPACK's lower band storage for A; B has only its diagonal and one more, SIZE below. */
struct bands {
	int size;
	double complex *a;
	double (*b)[2];
};

struct result {
	double ms, lambda;
};

static void add_block(struct bands *bands, struct block block, struct span rows,
		      struct span columns)
{
	for (int i = 0; i < TILE * rows.size; i++) {
		for (int j = 0; j < (block.lower ? i + 1 : TILE * columns.size); j++) {
			const struct strip *strip =
				&block_row(block, i / TILE)[j / TILE].column[j % TILE];
			size_t row = TILE * rows.offset + i, column = TILE * columns.offset + j;
			bands->a[row - column + BAND * column] += strips_get(strip, i % TILE);
		}
	}
}

static void copy_a(const struct elements *elements, struct arena arena, struct bands *bands)
{
	memset(bands->a, 0, sizeof *bands->a * BAND * bands->size);
	for (int e = 0; e < elements->count; e++) {
		struct arena scratch = arena;
		struct element_blocks blocks = elements_make(elements, e, 0, &scratch);
		struct span near = elements->nodes[e], far = elements->nodes[e + 1];
		add_block(bands, blocks.near, near, near);
		add_block(bands, blocks.far, far, far);
		add_block(bands, blocks.far_near, far, near);
	}
}

/* Products with every third block set to one show each entry of B by itself. */
static void copy_b(const struct elements *elements, struct arena arena, struct bands *bands)
{
	struct strip *x = ARENA_ARRAY(&arena, struct strip, elements->length);
	struct strip *y = ARENA_ARRAY(&arena, struct strip, elements->length);
	for (int phase = 0; phase < 3; phase++) {
		for (int i = 0; i < bands->size; i++) {
			strips_set(x, i, i / SIZE % 3 == phase);
		}
		elements->weigh(elements->source, x, y);
		for (int i = 0; i < bands->size; i++) {
			if (i / SIZE % 3 == phase) {
				bands->b[i][0] = creal(strips_get(y, i));
				bool coupled = bands->b[i][0] > 0 && i + SIZE < bands->size;
				bands->b[i][1] = coupled ? creal(strips_get(y, i + SIZE)) : 0;
			}
		}
	}
}

static void multiply_b(const struct bands *bands, const double complex *x, double complex *y)
{
	for (int i = 0; i < bands->size; i++) {
		y[i] = bands->b[i][0] * x[i] +
		       (i >= SIZE ? bands->b[i - SIZE][1] * x[i - SIZE] : 0) +
		       (i + SIZE < bands->size ? bands->b[i][1] * x[i + SIZE] : 0);
	}
}

/* The largest eigenvalue of A^-1 B. Overwrites A with its factor. */
static struct result run_arpack(const struct bands *bands, struct arena arena)
{
	enum { WORK = ARNOLDI_VECTORS * (3 * ARNOLDI_VECTORS + 5) };
	int n = bands->size, step = 0, info = 0, pointers[14],
	    settings[11] = {1, 0, 100, 1, 0, 0, 3};
	double complex *residual = ARENA_ARRAY(&arena, double complex, n), work[WORK];
	double complex *basis = ARENA_ARRAY(&arena, double complex, n *ARNOLDI_VECTORS);
	double complex *vectors = ARENA_ARRAY(&arena, double complex, 3 * n);
	double real_work[ARNOLDI_VECTORS];
	int64_t start = clock_mono_ns();
	if (LAPACKE_zpbtrf_work(LAPACK_COL_MAJOR, 'L', n, BAND - 1, bands->a, BAND) != 0) {
		errx(1, "zpbtrf failed");
	}
	for (;;) {
		/* An eigenvalue's error is the square of its residual. */
		znaupd_c(&step, "G", n, "LM", 1, sqrt(TOLERANCE), residual, ARNOLDI_VECTORS, basis,
			 n, settings, pointers, vectors, work, WORK, real_work, &info);
		if (step == 99) {
			break;
		}
		double complex *y = vectors + pointers[1] - 1;
		multiply_b(bands, vectors + pointers[0] - 1, y);
		if (step != 2) {
			LAPACKE_zpbtrs_work(LAPACK_COL_MAJOR, 'L', n, BAND - 1, 1, bands->a, BAND,
					    y, n);
		}
	}
	double lambda = info == 0 ? 1 / creal(work[pointers[5] - 1]) : NAN;
	return (struct result){1e-6 * (double)(clock_mono_ns() - start), lambda};
}

static struct result run_ours(const struct elements *elements, int threads, struct arena arena)
{
	const struct energy *energy = elements->source;
	struct team *team = team_create(threads);
	struct strip *guess = ARENA_ARRAY(&arena, struct strip, elements->length);
	struct pencil pencil;
	const struct deadline never = {0};
	struct lowest_request request = {
		.tolerance = TOLERANCE / 2, .deadline = &never, .definite = true, .start = guess};
	struct lowest lowest;
	int64_t start = clock_mono_ns();
	mode_shape_start((struct mode_shape){0}, energy->layout, energy->pin, team, guess);
	if (!host_pencil_make(elements, threads, energy->kernels, team, &arena, &pencil) ||
	    pencil.methods->factor(pencil.self, &(struct factoring_request){.deadline = &never}) !=
		    FACTOR_DONE ||
	    lowest_find(&pencil, &request, &lowest) != FACTOR_DONE) {
		errx(1, "our solver failed");
	}
	double ms = 1e-6 * (double)(clock_mono_ns() - start);
	team_destroy(team);
	return (struct result){ms, lowest.lambda};
}

static void save(const struct bands *bands, const char *path)
{
	FILE *file = fopen(path, "wb");
	if (!file ||
	    fwrite(bands->a, sizeof *bands->a * BAND, bands->size, file) != (size_t)bands->size ||
	    fwrite(bands->b, sizeof *bands->b, bands->size, file) != (size_t)bands->size ||
	    fclose(file) != 0) {
		err(1, "%s", path);
	}
}

static struct result faster(struct result a, struct result b)
{
	return a.ms < b.ms ? a : b;
}

int main(int argc, char **argv)
{
	static struct margin_verdict verdict;
	double yardstick_ms = 1e3 * yardstick_seconds();
	struct arena arena;
	struct geqdsk file = solving_read("tests/data/dshape_P1.10.geqdsk");
	struct margin_solver *solver = solving_create((struct margin_options){
		.n_count = 1, .n = {1}, .elements = BLOCKS, .order = 1, .harmonics = SIZE});
	margin_solve(solver, &file.snapshot, NULL, &verdict);
	if (!arena_create(&arena, (size_t)3 << 30)) {
		return 1;
	}
	struct elements elements = solving_elements(solver, &arena);
	struct bands bands = {.size = TILE * elements.length};
	bands.a = ARENA_ARRAY(&arena, double complex, BAND *bands.size);
	bands.b = arena_take(&arena, sizeof *bands.b * bands.size);
	copy_b(&elements, arena, &bands);
	if (argc > 1) {
		copy_a(&elements, arena, &bands);
		save(&bands, argv[1]);
	}
	printf("One yardstick is %.0f ms.\nthreads  ours, ms  zpbtrf + ARPACK, ms  ratio  lambda, "
	       "ours and theirs\n",
	       yardstick_ms);
	bool agree = true;
	for (int threads = 1; threads <= 2; threads++) {
		struct result ours = {INFINITY, NAN}, theirs = ours;
		for (int attempt = 0; attempt < TRIES; attempt++) {
			ours = faster(run_ours(&elements, threads, arena), ours);
			copy_a(&elements, arena, &bands);
			openblas_set_num_threads(threads);
			theirs = faster(run_arpack(&bands, arena), theirs);
			openblas_set_num_threads(1);
		}
		printf("%7d %9.0f %20.0f %6.1f  %.8f %.8f\n", threads, ours.ms, theirs.ms,
		       theirs.ms / ours.ms, ours.lambda, theirs.lambda);
		agree &= fabs(ours.lambda - theirs.lambda) < 2 * TOLERANCE;
	}
	margin_solver_destroy(solver);
	geqdsk_free(&file);
	arena_destroy(&arena);
	return !agree;
}
