/* The vacuum energy of a D-shaped edge: the best of repeated runs, on one thread and on two. */
#include "solver/support/clock.h"
#include "solver/support/numeric.h"
#include "tests/support/vacuum_case.h"

#include <stdio.h>

enum { RUNS_MIN = 3, BUDGET_NS = 100000000 };

static struct vacuum_case edge;

/* A rounded box, finely digitised. */
static struct margin_wall outline(int count)
{
	static double r_m[MARGIN_OUTLINE_MAX], z_m[MARGIN_OUTLINE_MAX];
	for (int i = 0; i < count; i++) {
		double angle = TAU * i / count;
		double radius = pow(pow(cos(angle), 6) + pow(sin(angle), 6), -1.0 / 6);
		r_m[i] = 1.7 + 0.75 * radius * cos(angle);
		z_m[i] = 1.3 * radius * sin(angle);
	}
	return (struct margin_wall){MARGIN_WALL_OUTLINE, .outline = {count, r_m, z_m}};
}

/* NaN when the solve fails. */
static double best_ms(struct team *team)
{
	double best = INFINITY;
	int64_t end = clock_mono_ns() + BUDGET_NS;
	for (int run = 0; run < RUNS_MIN || clock_mono_ns() < end; run++) {
		int64_t start = clock_mono_ns();
		if (!vacuum_case_solve(&edge, team)) {
			return NAN;
		}
		best = fmin(best, 1e-6 * (double)(clock_mono_ns() - start));
	}
	return best;
}

int main(void)
{
	const struct {
		const char *wall_name;
		int n, m_low, harmonics;
		struct margin_wall wall;
	} cases[] = {
		{"none", 1, -11, 32, {0}},
		{"none", 1, -40, 128, {0}},
		{"none", 20, -20, 128, {0}},
		{"conformal:0.3", 1, -11, 32, {MARGIN_WALL_CONFORMAL, .gap = 0.3}},
		{"conformal:0.05", 1, -11, 32, {MARGIN_WALL_CONFORMAL, .gap = 0.05}},
		{"conformal:0.005", 1, -11, 32, {MARGIN_WALL_CONFORMAL, .gap = 0.005}},
		{"8,192 points", 1, -11, 32, outline(MARGIN_OUTLINE_MAX)},
	};
	struct team *pair = team_create(2);
	bool solved = pair != NULL;
	printf("%-16s %3s %9s %12s %13s\n", "wall", "n", "harmonics", "1 thread, ms",
	       "2 threads, ms");
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		vacuum_case_start(&edge, EDGE_DEE, 1.7);
		edge.problem.n = cases[i].n;
		edge.problem.m_low = cases[i].m_low;
		edge.problem.harmonics = cases[i].harmonics;
		edge.wall = cases[i].wall;
		double alone = best_ms(NULL), together = best_ms(pair);
		printf("%-16s %3d %9d %12.2f %13.2f\n", cases[i].wall_name, cases[i].n,
		       cases[i].harmonics, alone, together);
		solved &= isfinite(alone + together);
	}
	team_destroy(pair);
	return !solved;
}
