#include "solver/mesh/mesh.h"

#include "solver/support/numeric.h"

enum { SPECTRUM = 40 };

/* Harmonics kept beyond 0 to n q: a few on any surface, and more as its shape couples further and
 * as n q grows. At a high n q the mode follows the field lines, and stops spreading. It spreads a
 * little further upwards than downwards. These were fitted like the weights of the radial mesh. */
static const double EXTRA_LEAST = 3, SPREAD_PER_M = 0.08, SPREADING_ENDS_AT_M = 40;
static const double SHARE_BELOW = 0.9, SHARE_ABOVE = 1.15;

/* The kink of a low n reaches this many harmonics, over n, further upwards still. */
static const double KINK_SIDEBANDS = 1.5;

/* Once n q is past the first figure, the harmonics far below resonance are empty. The lowest that
 * is kept then rises by this share of n q, or by less for a greater reach. */
static const double RISING_FROM_M = 4, RISE = 0.9;

/* A finer mesh goes beyond a coarser one by this share of its harmonics, within these bounds. */
static const double BEYOND_SHARE = 0.1, BEYOND_LEAST = 2, BEYOND_MOST = 12;

/* How many harmonics apart the surface's shape still couples strongly. */
static double coupling_width(const struct surfaces *surfaces, double rho)
{
	double complex term[SPECTRUM];
	surfaces_metric_term(surfaces, rho, METRIC_THETA_THETA, SPECTRUM, term);
	double sum = 0, moment = 0;
	for (int d = 0; d < SPECTRUM; d++) {
		double size = sqrt(square(creal(term[d])) + square(cimag(term[d])));
		sum += size;
		moment += d * size;
	}
	return moment / sum;
}

struct window {
	double low, high;
};

static double extra_harmonics(double width, double nq)
{
	return EXTRA_LEAST + width * (1 + SPREAD_PER_M * nq);
}

/* The harmonics that matter on one surface: those about n q, and what they couple to. */
static struct window window_at(const struct mesh *mesh, double rho, double reach)
{
	double nq = mesh->n * surfaces_q(mesh->surfaces, rho);
	double width = coupling_width(mesh->surfaces, rho);
	double below = SHARE_BELOW * reach * extra_harmonics(width, fmin(nq, RISING_FROM_M));
	double above = SHARE_ABOVE * reach * extra_harmonics(width, fmin(nq, SPREADING_ENDS_AT_M));
	above += KINK_SIDEBANDS * reach / mesh->n;
	double rise = RISE * fmax(nq - RISING_FROM_M, 0) / sqrt(fmax(reach, 1));
	return (struct window){rise - below, nq + above};
}

/* Whole tiles can give two levels the same harmonics, and their error would then go unseen. */
static struct window window_beyond(const struct mesh *coarser, double rho)
{
	struct band band = coarser->bands[mesh_element_at(coarser, rho)];
	double more = fmin(fmax(BEYOND_LEAST, BEYOND_SHARE * TILE * band_size(band)), BEYOND_MOST);
	return (struct window){coarser->m_low + TILE * band.first - more,
			       coarser->m_low + TILE * band.end - 1 + more};
}

static struct window window_union(struct window a, struct window b)
{
	return (struct window){fmin(a.low, b.low), fmax(a.high, b.high)};
}

static void use_all_everywhere(struct mesh *mesh, int harmonics)
{
	double q_max = 0;
	for (int node = 0; node <= mesh->count; node++) {
		q_max = fmax(q_max, surfaces_q(mesh->surfaces, mesh->rho[node]));
	}
	mesh->harmonics = harmonics;
	mesh->uniform_harmonics = true;
	mesh->m_low = int_min((int)lround((mesh->n * q_max + 1 - harmonics) / 2), 0);
	for (int e = 0; e < mesh->count; e++) {
		mesh->bands[e] = (struct band){0, tiles_for(harmonics)};
	}
}

/* The offset of the tiles at which covering the windows costs least. */
static int cheapest_m_low(const struct window *windows, int count)
{
	int best = 0, lowest = 0;
	for (int e = 0; e < count; e++) {
		lowest = int_min(lowest, (int)lround(windows[e].low));
	}
	double least = INFINITY;
	for (int m_low = lowest; m_low > lowest - TILE; m_low--) {
		double cost = 0;
		for (int e = 0; e < count; e++) {
			double size = floor((round(windows[e].high) - m_low) / TILE) + 1 -
				      floor((round(windows[e].low) - m_low) / TILE);
			cost += size * square(size);
		}
		if (cost < least) {
			least = cost;
			best = m_low;
		}
	}
	return best;
}

bool mesh_choose_harmonics(struct mesh *mesh, const struct resolution *resolution,
			   const struct mesh *coarser, struct arena *arena)
{
	mesh->bands = ARENA_ARRAY(arena, struct band, mesh->count);
	struct arena scratch = *arena;
	struct window *windows = ARENA_ARRAY(&scratch, struct window, mesh->count);
	if (scratch.exhausted) {
		return false;
	}
	if (resolution->harmonics) {
		use_all_everywhere(mesh, resolution->harmonics);
		return true;
	}
	/* The upper end only rises outwards, so the last window holds the highest harmonic. */
	struct window inner = window_at(mesh, mesh->rho[1] / 2, resolution->reach), all = inner;
	for (int e = 0; e < mesh->count; e++) {
		struct window outer = window_at(mesh, mesh->rho[e + 1], resolution->reach);
		windows[e] = window_union(inner, outer);
		if (coarser) {
			double middle = (mesh->rho[e] + mesh->rho[e + 1]) / 2;
			windows[e] = window_union(windows[e], window_beyond(coarser, middle));
		}
		all = window_union(all, windows[e]);
		windows[e].high = all.high;
		inner = outer;
	}
	if (!(all.high - all.low < MARGIN_HARMONICS_MAX - 2 * TILE)) {
		return false;
	}
	mesh->m_low = cheapest_m_low(windows, mesh->count);
	for (int e = 0; e < mesh->count; e++) {
		mesh->bands[e] =
			(struct band){((int)lround(windows[e].low) - mesh->m_low) / TILE,
				      ((int)lround(windows[e].high) - mesh->m_low) / TILE + 1};
	}
	mesh->harmonics = mesh->bands[mesh->count - 1].end * TILE;
	return true;
}
