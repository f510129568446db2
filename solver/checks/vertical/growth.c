#include "solver/checks/vertical/growth.h"

#include <cblas.h>
#include <string.h>

/* The share of a mode's flux that may lie outside the patterns. The gain is good to about this. */
static const double REST_TOLERANCE = 2e-3;
static const double VALUE_TOLERANCE = 1e-3;
enum { VALUE_STEPS_MAX = 8, SQUARINGS = 9, RATE_HALVINGS = 20 };

static const double RATE_LEAST_PER_S = 1e-6, RATE_MOST_PER_S = 1e9;
static const double SHARE_MOST = 4; /* a margin of -0.75, far past the limit */

struct search {
	const struct subspace *subspace;
	enum growth_unknown unknown;
	double value;
	double mix[PATTERNS_MAX], adjoint[PATTERNS_MAX]; /* of the mode; their product is 1 */

	/* For each decay mode. */
	double *opposed;       /* the share of the flux through it */
	double *linked, *seen; /* by `mix` and by `adjoint` */
	double *weighted;      /* scratch, [pattern][mode] */
};

static void set_value(struct search *search, double value)
{
	const struct decay_modes *modes = search->subspace->modes;
	search->value = value;
	for (int mode = 0; mode < modes->count; mode++) {
		search->opposed[mode] = search->unknown == GROWTH_SHARE
						? value
						: value / (value + modes->rate_per_s[mode]);
	}
}

/* The loop's matrix over the patterns, row-major. It is shifted so that the highest gain is also
 * the largest in size. */
static void fill_loop(const struct search *search, double *loop)
{
	const struct subspace *subspace = search->subspace;
	int count = subspace->count, modes = subspace->modes->count;
	double shift = 1 + (search->unknown == GROWTH_SHARE ? search->value : 1);
	for (int i = 0; i < count; i++) {
		memcpy(loop + i * count, subspace->own[i], count * sizeof *loop);
		loop[i * count + i] += shift;
		for (int mode = 0; mode < modes; mode++) {
			search->weighted[i * modes + mode] =
				subspace->mode_seen[i * modes + mode] * search->opposed[mode];
		}
	}
	cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, count, modes, -1,
		    search->weighted, modes, subspace->mode_linked, modes, 1, loop, count);
}

/* A high power of a matrix is the product of its leading right and left eigenvectors. */
static void find_leading_mix(struct search *search)
{
	int count = search->subspace->count;
	double matrices[2][PATTERNS_MAX * PATTERNS_MAX], *power = matrices[0];
	fill_loop(search, power);
	for (int step = 0; step < SQUARINGS; step++) {
		double *next = matrices[(step + 1) % 2];
		double size_squared = cblas_ddot(count * count, power, 1, power, 1);
		cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, count, count,
			    1 / size_squared, power, count, power, count, 0, next, count);
		power = next;
	}
	size_t best = cblas_idamax(count, power, count + 1);
	cblas_dcopy(count, power + best, count, search->mix, 1);
	cblas_dcopy(count, power + best * count, 1, search->adjoint, 1);
	cblas_dscal(count, 1 / cblas_dnrm2(count, search->mix, 1), search->mix, 1);
	cblas_dscal(count, 1 / cblas_ddot(count, search->mix, 1, search->adjoint, 1),
		    search->adjoint, 1);
}

/* The gain that the conductors take from the mix at this rate. */
VECTORISED static double gain_lost(const struct search *search, double rate_per_s)
{
	const struct decay_modes *modes = search->subspace->modes;
	double sum = 0;
#pragma omp simd reduction(+ : sum)
	for (int mode = 0; mode < modes->count; mode++) {
		sum += search->seen[mode] * search->linked[mode] /
		       (rate_per_s + modes->rate_per_s[mode]);
	}
	return rate_per_s * sum;
}

static double rate_that_takes(const struct search *search, double excess_gain)
{
	double slower = RATE_LEAST_PER_S, faster = RATE_MOST_PER_S;
	for (int halving = 0; halving < RATE_HALVINGS; halving++) {
		double middle = sqrt(slower * faster);
		if (gain_lost(search, middle) < excess_gain) {
			slower = middle;
		} else {
			faster = middle;
		}
	}
	return faster;
}

/* The value at which the mix has gain 1: its Rayleigh functional. */
static double value_for_mix(struct search *search)
{
	const struct subspace *subspace = search->subspace;
	int count = subspace->count, modes = subspace->modes->count;
	cblas_dgemv(CblasRowMajor, CblasTrans, count, modes, 1, subspace->mode_linked, modes,
		    search->mix, 1, 0, search->linked, 1);
	cblas_dgemv(CblasRowMajor, CblasTrans, count, modes, 1, subspace->mode_seen, modes,
		    search->adjoint, 1, 0, search->seen, 1);
	double excess_gain = -1;
	for (int i = 0; i < count; i++) {
		excess_gain +=
			search->adjoint[i] * cblas_ddot(count, subspace->own[i], 1, search->mix, 1);
	}
	if (excess_gain <= 0) {
		return 0;
	}
	if (search->unknown == GROWTH_RATE) {
		return rate_that_takes(search, excess_gain);
	}
	double most_lost = cblas_ddot(modes, search->seen, 1, search->linked, 1);
	return most_lost * SHARE_MOST < excess_gain ? SHARE_MOST : excess_gain / most_lost;
}

/* Converges quadratically (Voss, Handbook of Linear Algebra, chapter 60: safeguarded iteration). */
static bool solve_among_patterns(struct search *search)
{
	for (int step = 0; step < VALUE_STEPS_MAX; step++) {
		double before = search->value;
		find_leading_mix(search);
		set_value(search, value_for_mix(search));
		if (fabs(search->value - before) <= VALUE_TOLERANCE * before) {
			return true;
		}
	}
	return false;
}

double growth_find(struct subspace *subspace, enum growth_unknown unknown,
		   const struct deadline *deadline, struct arena scratch)
{
	int modes = subspace->modes->count;
	struct search search = {
		.subspace = subspace,
		.unknown = unknown,
		.opposed = ARENA_ARRAY(&scratch, double, modes),
		.linked = ARENA_ARRAY(&scratch, double, modes),
		.seen = ARENA_ARRAY(&scratch, double, modes),
		.weighted = ARENA_ARRAY(&scratch, double, PATTERNS_MAX *modes),
	};
	double *induced = ARENA_ARRAY(&scratch, double, modes);
	float flux[LATTICE_NODES];
	if (scratch.exhausted) {
		return NAN;
	}
	set_value(&search, 0);
	while (subspace->count < PATTERNS_MAX && !deadline_passed(deadline)) {
		bool settled = solve_among_patterns(&search);
		for (int mode = 0; mode < modes; mode++) {
			induced[mode] = -search.opposed[mode] * search.linked[mode];
		}
		subspace_flux(subspace, search.mix, induced, flux);
		double rest = subspace_remove_known(subspace, flux);
		if (settled && rest < REST_TOLERANCE) {
			return search.value;
		}
		subspace_add(subspace, flux, rest);
	}
	return NAN;
}
