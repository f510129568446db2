#include "tests/support/solving.h"

#include "solver/driver/solver.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

enum { TRIES_MAX = 201 };

const char *solving_usual_path(void)
{
	const char *measured = "../shared/equilibria/public/diiid-145419-efit.geqdsk";
	return access(measured, R_OK) == 0 ? measured : "tests/data/dshape_P1.10.geqdsk";
}

struct geqdsk solving_read(const char *path)
{
	char why[MARGIN_DETAIL_SIZE];
	struct geqdsk file;
	if (!geqdsk_read(path, &file, why)) {
		errx(1, "%s: %s", path, why);
	}
	return file;
}

struct margin_solver *solving_create(struct margin_options options)
{
	char why[MARGIN_DETAIL_SIZE];
	struct margin_solver *solver = margin_solver_create(&options, why);
	if (!solver) {
		errx(1, "%s", why);
	}
	return solver;
}

const struct margin_verdict *solving_once(const struct margin_snapshot *snapshot,
					  struct margin_options options)
{
	static struct margin_verdict verdict;
	struct margin_solver *solver = solving_create(options);
	margin_solve(solver, snapshot, NULL, &verdict);
	margin_solver_destroy(solver);
	return &verdict;
}

const struct margin_verdict *solving_file(const char *path, struct margin_options options)
{
	struct geqdsk file = solving_read(path);
	const struct margin_verdict *verdict = solving_once(&file.snapshot, options);
	geqdsk_free(&file);
	return verdict;
}

static int by_time(const void *a, const void *b)
{
	double x = ((const struct solving_time *)a)->ms, y = ((const struct solving_time *)b)->ms;
	return (x > y) - (x < y);
}

struct solving_time solving_time(struct margin_solver *solver,
				 const struct margin_snapshot *snapshot, int tries,
				 struct margin_verdict *verdict)
{
	struct solving_time times[TRIES_MAX];
	tries = tries < TRIES_MAX ? tries : TRIES_MAX;
	for (int i = 0; i < tries; i++) {
		margin_solve(solver, snapshot, NULL, verdict);
		times[i] = (struct solving_time){verdict->elapsed_ms, margin_solver_timing(solver)};
	}
	qsort(times, tries, sizeof *times, by_time);
	return times[tries / 2];
}

struct elements solving_elements(const struct margin_solver *solver, struct arena *arena)
{
	const struct rung *rung = ladder_result(&solver->schedule.ladders[0]);
	const struct layout *layout = &rung->layout;
	struct energy *energy = arena_take(arena, sizeof *energy);
	struct density *densities = ARENA_ARRAY(arena, struct density, layout->station_count);
	if (arena->exhausted ||
	    density_make(layout, 0, layout->station_count, kernels_supported(0), solver->team,
			 &(struct deadline){0}, arena, densities) != FACTOR_DONE) {
		errx(1, "the arena is too small for the matrix");
	}
	*energy = (struct energy){.layout = layout,
				  .edge = &rung->edge,
				  .densities = densities,
				  .kernels = kernels_supported(0)};
	return energy_elements(energy);
}
