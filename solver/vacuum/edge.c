#include "solver/vacuum/edge.h"

#include "solver/geometry/lagrange.h"
#include "solver/vacuum/scratch.h"

#include <assert.h>
#include <string.h>

enum { REACH = 8, LAGRANGE_POINTS = 8, POINTS_MIN = 48, POINTS_PER_VECTOR = 8 };

/* The most that one step may hold of each thing. */
static const double STEP_PHASE = 2.2;	  /* radians of any harmonic */
static const double STEP_DECAY = 1.0;	  /* lengths R / n of the Green's function */
static const double STEP_TURN = 0.3;	  /* radians of the tangent */
static const double STEP_CLEARANCE = 1.2; /* distances to the wall */
static const double STEP_GROWTH = 0.15;	  /* beyond the step before, as a share of it */

/* Central differences of order 16, and a binomial filter. */
static const double SLOPE[REACH + 1] = {0,	     8.0 / 9,	  -14.0 / 45,
					56.0 / 495,  -7.0 / 198,  56.0 / 6435,
					-2.0 / 1287, 8.0 / 45045, -1.0 / 102960};
static const double SMOOTH[REACH + 1] = {12870 / 65536.0, 11440 / 65536.0, 8008 / 65536.0,
					 4368 / 65536.0,  1820 / 65536.0,  560 / 65536.0,
					 120 / 65536.0,	  16 / 65536.0,	   1 / 65536.0};

/* Applies a stencil that is even (parity 1) or odd (-1) to a function that gains `lap` each time
 * round. out may be in. */
VECTORISED static void convolve(const double *stencil, double parity, int count, const double *in,
				double lap, double *out)
{
	assert(count >= REACH && count <= EDGE_POINTS_MAX);
	double padded[EDGE_POINTS_MAX + 2 * REACH];
	const double *f = memcpy(padded + REACH, in, sizeof(double) * count);
	for (int j = 0; j < REACH; j++) {
		padded[j] = in[count - REACH + j] - lap;
		padded[count + REACH + j] = in[j] + lap;
	}
	for (int i = 0; i < count; i++) {
		double sum = stencil[0] * f[i];
		for (int j = 1; j <= REACH; j++) {
			sum += stencil[j] * (f[i + j] + parity * f[i - j]);
		}
		out[i] = sum;
	}
}

static bool take_edge(int count, struct arena *arena, struct vacuum_edge *edge)
{
	edge->count = count;
	double **arrays[] = {&edge->r,	  &edge->z,	&edge->dr,	&edge->dz, &edge->arc,
			     &edge->turn, &edge->theta, &edge->d_theta, &edge->nu, &edge->d_nu};
	for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
		*arrays[i] = ARENA_ARRAY(arena, double, 2 * count);
	}
	return !arena->exhausted;
}

/* Fills in everything else from r, z, theta and nu. */
VECTORISED static void differentiate(struct vacuum_edge *edge)
{
	int count = edge->count;
	double *ddr = edge->arc, *ddz = edge->turn;
	convolve(SLOPE, -1, count, edge->r, 0, edge->dr);
	convolve(SLOPE, -1, count, edge->z, 0, edge->dz);
	convolve(SLOPE, -1, count, edge->dr, 0, ddr);
	convolve(SLOPE, -1, count, edge->dz, 0, ddz);
	convolve(SLOPE, -1, count, edge->theta, TAU, edge->d_theta);
	convolve(SLOPE, -1, count, edge->nu, 0, edge->d_nu);
#pragma omp simd
	for (int i = 0; i < count; i++) {
		double arc_squared = square(edge->dr[i]) + square(edge->dz[i]);
		edge->turn[i] = (edge->dr[i] * ddz[i] - edge->dz[i] * ddr[i]) / arc_squared;
		edge->arc[i] = sqrt(arc_squared);
	}
	double *twice[] = {edge->r, edge->z, edge->dr, edge->dz};
	for (int i = 0; i < 4; i++) {
		memcpy(twice[i] + count, twice[i], sizeof(double) * count);
	}
}

bool edge_from_problem(const struct vacuum_problem *problem, struct arena *arena,
		       struct vacuum_edge *edge)
{
	if (!take_edge(problem->count, arena, edge)) {
		return false;
	}
	for (int i = 0; i < problem->count; i++) {
		edge->r[i] = problem->r_m[i];
		edge->z[i] = problem->z_m[i];
		edge->theta[i] = TAU * i / problem->count;
		edge->nu[i] = edge->nu[i + problem->count] = problem->nu[i];
	}
	differentiate(edge);
	return true;
}

/* The longest step at each given point, in units of the given steps. */
VECTORISED static void limit_steps(const struct vacuum_problem *problem,
				   const struct vacuum_edge *given, double *step)
{
	double half_band = 0.5 * (problem->harmonics - 1), centre = problem->m_low + half_band;
	double n = problem->n, least = (double)POINTS_MIN / given->count;
#pragma omp simd
	for (int i = 0; i < given->count; i++) {
		double phase = fabs(centre * given->d_theta[i] + n * given->d_nu[i]) +
			       half_band * given->d_theta[i];
		double decay = n * given->arc[i] / given->r[i];
		step[i] = 1 / sqrt(square(phase / STEP_PHASE) + square(decay / STEP_DECAY) +
				   square(given->turn[i] / STEP_TURN) + square(least));
	}
}

static void limit_steps_by_wall(const struct vacuum_edge *given, const struct polygon *wall,
				double *step)
{
	struct polygon sides = edge_polygon(given);
	for (int i = 0; i < given->count; i++) {
		double clearance = polygon_nearest(wall, polygon_vertex(&sides, i)).distance;
		step[i] = fmin(step[i], STEP_CLEARANCE * clearance / given->arc[i]);
	}
	/* A corner of the wall may point between two given points. */
	for (int j = 0; j < wall->count; j++) {
		struct nearest nearest = polygon_nearest(&sides, polygon_vertex(wall, j));
		for (int end = 0; end < 2; end++) {
			int i = (nearest.side + end) % given->count;
			step[i] = fmin(step[i], STEP_CLEARANCE * nearest.distance / given->arc[i]);
		}
	}
}

/* Keeps each step within STEP_GROWTH of the one before, going one way. The second lap carries the
 * limit past the starting point. */
static void limit_growth(int count, bool forwards, double *step)
{
	double limit = INFINITY;
	for (int lap = 0; lap < 2; lap++) {
		for (int k = 0; k < count; k++) {
			int i = forwards ? k : count - 1 - k;
			step[i] = step[i] < limit ? step[i] : limit;
			limit = step[i] + STEP_GROWTH;
		}
	}
}

/* Turns steps into the number of new points up to each given one, and returns the total. */
static double count_points(int count, double *step, double *points)
{
	limit_growth(count, false, step);
	limit_growth(count, true, step);
	step[count] = step[0];
	points[0] = 0;
	for (int i = 0; i < count; i++) {
		points[i + 1] = points[i] + 2 / (step[i] + step[i + 1]);
	}
	return points[count];
}

/* The quadrature is spectral only if theta is a smooth function of the point's number. */
static void place_points(int given_count, const double *points, struct vacuum_edge *edge)
{
	for (int j = 0, i = 0; j < edge->count; j++) {
		double wanted = points[given_count] * j / edge->count;
		while (points[i + 1] <= wanted) {
			i++;
		}
		double share = (wanted - points[i]) / (points[i + 1] - points[i]);
		edge->theta[j] = TAU * (i + share) / given_count;
	}
	convolve(SMOOTH, 1, edge->count, edge->theta, TAU, edge->theta);
}

static void interpolate(const struct vacuum_edge *given, struct vacuum_edge *edge)
{
	for (int j = 0; j < edge->count; j++) {
		/* A lap is added so that no index is negative; the arrays hold two. */
		double at = (edge->theta[j] / TAU + 1) * given->count;
		int first = (int)at - (LAGRANGE_POINTS / 2 - 1);
		double weights[LAGRANGE_POINTS], r = 0, z = 0, nu = 0;
		lagrange_stencil(LAGRANGE_POINTS, at - first, weights);
		first %= given->count;
		for (int k = 0; k < LAGRANGE_POINTS; k++) {
			r += weights[k] * given->r[first + k];
			z += weights[k] * given->z[first + k];
			nu += weights[k] * given->nu[first + k];
		}
		edge->r[j] = r;
		edge->z[j] = z;
		edge->nu[j] = nu;
	}
}

bool edge_resample(const struct vacuum_problem *problem, const struct vacuum_edge *given,
		   const struct polygon *wall, double refinement, struct arena *arena,
		   struct vacuum_edge *edge, struct margin_verdict *verdict)
{
	double *step = ARENA_ARRAY(arena, double, given->count + 1);
	double *points = ARENA_ARRAY(arena, double, given->count + 1);
	if (arena->exhausted) {
		return scratch_refuse(verdict);
	}
	limit_steps(problem, given, step);
	if (wall->count > 0) {
		limit_steps_by_wall(given, wall, step);
	}
	double needed = refinement * count_points(given->count, step, points);
	if (!(needed <= EDGE_POINTS_MAX)) {
		return margin_verdict_refuse(verdict, MARGIN_REASON_UNRESOLVED,
					     "the vacuum field of n = %d needs %.0f points on the "
					     "plasma's edge, and the limit is %d",
					     problem->n, needed, EDGE_POINTS_MAX);
	}
	int count = POINTS_PER_VECTOR * (int)ceil(needed / POINTS_PER_VECTOR);
	if (!take_edge(count, arena, edge)) {
		return scratch_refuse(verdict);
	}
	place_points(given->count, points, edge);
	interpolate(given, edge);
	differentiate(edge);
	return true;
}
