#include "tests/support/vacuum_case.h"

#include "solver/support/numeric.h"
#include "tests/support/check.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

void vacuum_case_start(struct vacuum_case *c, enum edge_shape shape, double major_m)
{
	for (int i = 0; i < VACUUM_CASE_POINTS; i++) {
		double t = TAU * i / VACUUM_CASE_POINTS, u = t + 0.3 * sin(2 * t + 0.4);
		c->r_m[i] = major_m + 0.6 * cos(shape == EDGE_CIRCLE ? t : u + 0.4 * sin(u));
		c->r_m[i] += shape == EDGE_BEAN ? 0.3 * cos(2 * u) : 0;
		c->z_m[i] = shape == EDGE_CIRCLE ? 0.6 * sin(t) : 1.05 * sin(u) + 0.08 * cos(2 * u);
		c->nu[i] = shape == EDGE_CIRCLE ? 0 : -1.5 * sin(t) + 0.2 * cos(2 * t);
	}
	c->wall = (struct margin_wall){0};
	c->problem = (struct vacuum_problem){
		VACUUM_CASE_POINTS, c->r_m,	     c->z_m,	      c->nu, .n = 1,
		.m_low = -4,	    .harmonics = 16, .wall = &c->wall};
}

bool vacuum_case_solve(struct vacuum_case *c, struct team *team)
{
	static struct arena arena;
	CHECK(arena.base || arena_create(&arena, 256 << 20));
	openblas_set_num_threads(1);
	margin_verdict_clear(&c->verdict);
	return vacuum_energy(&c->problem, team, arena, c->open, c->walled, &c->verdict);
}

struct energy_ratio energy_ratio(int harmonics, const double complex *energy,
				 const double complex *base)
{
	enum { SIZE = VACUUM_CASE_HARMONICS_MAX };
	static double complex a[SIZE * (SIZE + 1)], b[SIZE * (SIZE + 1)], work[4 * SIZE];
	double values[SIZE], real_work[3 * SIZE];
	memcpy(a, energy, sizeof *a * harmonics * harmonics);
	memcpy(b, base, sizeof *b * harmonics * harmonics);
	CHECK(LAPACKE_zhegv_work(LAPACK_COL_MAJOR, 1, 'N', 'L', harmonics, a, harmonics, b,
				 harmonics, values, work, 2 * SIZE, real_work) == 0);
	return (struct energy_ratio){values[0], values[harmonics - 1]};
}
