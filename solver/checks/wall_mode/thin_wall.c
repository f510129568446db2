#include "solver/checks/wall_mode/thin_wall.h"

#include "solver/eigen/dense.h"

#include <cblas.h>
#include <lapacke.h>

/* A stream function u drives the current grad u / mu0, so its loss is the integral over the wall of
 * u_l^2 + (n u / R)^2. This is one panel's part, with the same vertex and with its other one. */
struct panel_loss {
	double own, across;
};

static struct panel_loss panel_loss(const struct polygon *panels, int panel, int n)
{
	struct point start = polygon_vertex(panels, panel), end = polygon_vertex(panels, panel + 1);
	double length = point_distance(start, end), r = (start.r_m + end.r_m) / 2;
	double along = r / length, round = square(n) * length / r;
	return (struct panel_loss){along + round / 3, -along + round / 6};
}

static double loss_between(const struct polygon *panels, int n, int one, int other)
{
	int before = (one + panels->count - 1) % panels->count, after = (one + 1) % panels->count;
	if (other == one) {
		return panel_loss(panels, before, n).own + panel_loss(panels, one, n).own;
	}
	if (other == before || other == after) {
		return panel_loss(panels, other == before ? before : one, n).across;
	}
	return 0;
}

/* The lower triangle, for the currents whose inductance is the unit matrix. */
static void fill_rates(const struct vacuum_currents *currents, int n, double resistance_ohm,
		       double *rates)
{
	int count = currents->count;
	for (int j = 0; j < count; j++) {
		for (int i = j; i < count; i++) {
			int one = currents->vertices[i] - 1, other = currents->vertices[j] - 1;
			rates[i + count * j] = resistance_ohm / MU0 * currents->scale[one] *
					       currents->scale[other] *
					       loss_between(&currents->panels, n, one, other);
		}
	}
	LAPACKE_dsygst_work(LAPACK_COL_MAJOR, 1, 'L', count, rates, count, currents->factor,
			    currents->panels.count);
}

/* Not dsyevd, whose products make OpenBLAS's AVX-512 kernels allocate. */
static bool diagonalise(int count, double *matrix, double *values, double *vectors,
			struct arena scratch)
{
	/* LAPACK asks for 26 and 10 times the count, and uses more for blocking. */
	int work_size = 64 * count, integer_size = 10 * count, found = 0;
	double *work = ARENA_ARRAY(&scratch, double, work_size);
	int *integer_work = ARENA_ARRAY(&scratch, int, integer_size);
	int *supports = ARENA_ARRAY(&scratch, int, 2 * count);
	return !scratch.exhausted &&
	       LAPACKE_dsyevr_work(LAPACK_COL_MAJOR, 'V', 'A', 'L', count, matrix, count, 0, 0, 0,
				   0, 0, &found, values, vectors, count, supports, work, work_size,
				   integer_work, integer_size) == 0;
}

bool thin_wall_make(struct thin_wall *wall, const struct vacuum_problem *problem,
		    double resistance_ohm, struct team *team, struct arena *arena)
{
	struct vacuum_currents currents;
	if (!vacuum_wall_currents(problem, team, arena, &currents)) {
		return false;
	}
	int count = currents.count, harmonics = problem->harmonics;
	*wall = (struct thin_wall){count, harmonics, ARENA_ARRAY(arena, double, count),
				   dense_take(arena, count, harmonics)};
	double *modes = ARENA_ARRAY(arena, double, count *(count + 1));
	double *rates = ARENA_ARRAY(arena, double, count *(count + 1));
	double *parts = ARENA_ARRAY(arena, double, 2 * count * harmonics);
	if (arena->exhausted) {
		return false;
	}
	fill_rates(&currents, problem->n, resistance_ohm, rates);
	if (!diagonalise(count, rates, wall->rate_per_s, modes, *arena)) {
		return false;
	}
	cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, count, 2 * harmonics, count,
		    1 / sqrt(TAU), modes, count, currents.amounts, count, 0, parts, count);
	for (int h = 0; h < harmonics; h++) {
		const double *re = parts + 2 * h * count, *im = re + count;
		for (int mode = 0; mode < count; mode++) {
			wall->coupling[mode + count * h] = re[mode] + I * im[mode];
		}
	}
	return true;
}

struct edge_form thin_wall_energy(const struct thin_wall *wall, struct edge_form open,
				  double gamma_per_s, struct arena *arena)
{
	int count = wall->count, harmonics = wall->harmonics;
	struct edge_form energy = edge_form_part(open, open.m_low, harmonics, arena);
	double complex *opposed = dense_take(arena, count, harmonics);
	if (arena->exhausted) {
		return energy;
	}
	for (int mode = 0; mode < count; mode++) {
		double share = gamma_per_s / (gamma_per_s + wall->rate_per_s[mode]);
		for (int h = 0; h < harmonics; h++) {
			opposed[mode + count * h] = share * wall->coupling[mode + count * h];
		}
	}
	const double complex one = 1;
	cblas_zgemm(CblasColMajor, CblasConjTrans, CblasNoTrans, harmonics, harmonics, count, &one,
		    wall->coupling, count, opposed, count, &one, energy.entries, harmonics);
	return energy;
}
