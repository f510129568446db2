#include "solver/equilibrium/contour.h"

#include <string.h>

INLINED double between(double x, double low, double high)
{
	return lesser(x > low ? x : low, high);
}

/* One bundle's search. Each ray's surface lies between inside_m and beyond_m. */
struct search {
	double trial_m[RAY_BUNDLE], inside_m[RAY_BUNDLE], beyond_m[RAY_BUNDLE];
	double length_m[RAY_BUNDLE], slope[RAY_BUNDLE], bend[RAY_BUNDLE], across[RAY_BUNDLE];

	/* The spline's coefficients at each trial point, side by side, and where they came from. */
	_Alignas(64) double patches[16 * RAY_BUNDLE];
	int starts[RAY_BUNDLE];
};

typedef double quad __attribute__((vector_size(4 * sizeof(double)), aligned(8), may_alias));

/* Loading the patches four at a time and transposing is much quicker than the compiler's gathers.
 * After the first step a ray seldom changes cell. */
INLINED void gather_patches(struct search *restrict search, const struct fan *fan, int first)
{
	const struct flux_map map = *fan->map;
	int starts[RAY_BUNDLE];
	for (int k = 0; k < RAY_BUNDLE; k++) {
		double r = fan->axis.r_m + search->trial_m[k] * fan->cosine[first + k];
		double z = fan->axis.z_m + search->trial_m[k] * fan->sine[first + k];
		starts[k] = flux_map_patch(&map, flux_map_place(&map, r, z));
	}
	for (int k = 0; k < RAY_BUNDLE; k += 4) {
		if (memcmp(starts + k, search->starts + k, 4 * sizeof *starts) == 0) {
			continue;
		}
		for (int i = 0; i < 4; i++) {
			const double *row = map.coefficients + i * (map.z_count + 2);
			quad a = *(const quad *)(row + starts[k]),
			     b = *(const quad *)(row + starts[k + 1]);
			quad c = *(const quad *)(row + starts[k + 2]),
			     d = *(const quad *)(row + starts[k + 3]);
			quad even[2] = {__builtin_shufflevector(a, b, 0, 4, 2, 6),
					__builtin_shufflevector(c, d, 0, 4, 2, 6)};
			quad odd[2] = {__builtin_shufflevector(a, b, 1, 5, 3, 7),
				       __builtin_shufflevector(c, d, 1, 5, 3, 7)};
			double *to = search->patches + 4 * i * RAY_BUNDLE + k;
			*(quad *)to = __builtin_shufflevector(even[0], even[1], 0, 1, 4, 5);
			*(quad *)(to + RAY_BUNDLE) =
				__builtin_shufflevector(odd[0], odd[1], 0, 1, 4, 5);
			*(quad *)(to + 2 * RAY_BUNDLE) =
				__builtin_shufflevector(even[0], even[1], 2, 3, 6, 7);
			*(quad *)(to + 3 * RAY_BUNDLE) =
				__builtin_shufflevector(odd[0], odd[1], 2, 3, 6, 7);
		}
	}
	memcpy(search->starts, starts, sizeof starts);
}

/* Steps to the root of the local parabola, or bisects. Past an X-point the flux falls again, so a
 * falling slope also counts as beyond. Returns the number of rays that need another step. */
INLINED int search_step(struct search *restrict search, const struct fan *fan, int first,
			double level)
{
	const struct flux_map map = *fan->map;
	const double *cosine = fan->cosine + first, *sine = fan->sine + first;
	double axis_r = fan->axis.r_m, axis_z = fan->axis.z_m;
	double cell = fmin(map.r_step_m, map.z_step_m), unsettled[RAY_BUNDLE];
	gather_patches(search, fan, first);
	for (int k = 0; k < RAY_BUNDLE; k++) {
		double c = cosine[k], s = sine[k], trial = search->trial_m[k];
		double r = axis_r + trial * c, z = axis_z + trial * s;
		struct flux_sample at =
			flux_map_blend(&map, flux_map_place(&map, r, z), search->patches + k,
				       4 * RAY_BUNDLE, RAY_BUNDLE);
		double bend_r = at.rr * c + at.rz * s, bend_z = at.rz * c + at.zz * s;
		double slope = at.r * c + at.z * s, bend = bend_r * c + bend_z * s;
		double lack = level - at.value, squared = slope * slope + 2 * lack * bend;
		double new_slope = sqrt(squared > 0 ? squared : 0);
		double move = 2 * lack / (slope + new_slope);
		/* Conditions are joined as the least of numbers that must be positive, since the
		 * compiler gives up vectorising on a tangle of booleans. */
		double rising = lesser(flux_map_depth_m(&map, r, z), slope);
		bool is_inside = lesser(rising, lack) > 0;
		double inside = search->inside_m[k], beyond = search->beyond_m[k];
		inside = is_inside ? trial : inside;
		beyond = is_inside ? beyond : trial;
		double next = trial + lesser(move, 0.25 * trial);
		double room = lesser(lesser(next - inside, beyond - next), rising);
		next = room >= 0 ? next : (inside + beyond) / 2;
		search->inside_m[k] = inside;
		search->beyond_m[k] = beyond;
		search->trial_m[k] = next;
		search->length_m[k] = trial + move;
		search->slope[k] = new_slope;
		search->bend[k] = bend;
		search->across[k] = at.z * c - at.r * s + move * (bend_z * c - bend_r * s);
		/* The bend is read at the trial point, and a core with little shear feels its bias.
		 */
		double tolerance = 1e-4 * lesser(cell, 0.2 * trial);
		unsettled[k] = lesser(lesser(rising, squared), tolerance - fabs(move)) > 0 ? 0 : 1;
	}
	int count = 0;
	for (int k = 0; k < RAY_BUNDLE; k++) {
		count += (int)unsettled[k];
	}
	return count;
}

INLINED void search_start(struct search *restrict search, const struct contour *contour,
			  const struct fan *fan, int first, double rho)
{
	for (int k = 0; k < RAY_BUNDLE; k++) {
		search->trial_m[k] = fan->reach_m[first + k] * (rho < 0.98 ? rho : 0.98);
		search->inside_m[k] = 0;
		search->beyond_m[k] = INFINITY;
		search->starts[k] = -1;
	}
	double from = contour->rho, step = rho - from;
	for (int k = 0; from > 0 && k < RAY_BUNDLE; k++) {
		double per_slope = 1 / contour->slope[first + k], rate = 2 * from * per_slope;
		double change = step * (1 - contour->bend[first + k] * rate * rate / 2) * per_slope;
		search->trial_m[k] = contour->length_m[first + k] +
				     step * (rate + between(change, -rate / 2, rate / 2));
	}
}

VECTORISED bool contour_move(struct contour *contour, const struct fan *fan, double rho)
{
	enum { STEPS_MAX = 40 };
	int unsettled = 0;
	for (int first = 0; first < fan->count; first += RAY_BUNDLE) {
		struct search search;
		search_start(&search, contour, fan, first, rho);
		int left = RAY_BUNDLE;
		for (int step = 0; left && step < STEPS_MAX; step++) {
			left = search_step(&search, fan, first, rho * rho);
		}
		unsettled += left;
		memcpy(contour->length_m + first, search.length_m, sizeof search.length_m);
		memcpy(contour->slope + first, search.slope, sizeof search.slope);
		memcpy(contour->bend + first, search.bend, sizeof search.bend);
		memcpy(contour->across + first, search.across, sizeof search.across);
	}
	contour->rho = rho;
	return !unsettled;
}

struct contour contour_blank(int count, double *memory)
{
	return (struct contour){0, memory, memory + count, memory + 2 * count, memory + 3 * count};
}

INLINED void turn(double *cosine, double *sine, double by_cosine, double by_sine)
{
	double turned = *cosine * by_cosine - *sine * by_sine;
	*sine = *sine * by_cosine + *cosine * by_sine;
	*cosine = turned;
}

VECTORISED struct fan fan_spread(const struct flux_map *map, struct flux_point axis,
				 const struct pilot *pilot, int count, double *memory)
{
	struct fan fan = {
		map, axis, count, memory, memory + count, memory + 2 * count, memory + 3 * count};
	double sine_term[SPACING_TERMS], cosine_term[SPACING_TERMS];
	for (int k = 0; k < SPACING_TERMS; k++) {
		sine_term[k] = pilot->spacing_cos[k] / (k + 1);
		cosine_term[k] = pilot->spacing_sin[k] / (k + 1);
	}
	for (int i = 0; i < count; i++) {
		double alpha = i * (TAU / count), weight = 1, c = 1, s = 0, first_c, first_s;
		unit_vector(alpha, &first_c, &first_s);
#pragma GCC unroll 24
		for (int k = 0; k < SPACING_TERMS; k++) {
			turn(&c, &s, first_c, first_s);
			weight += pilot->spacing_cos[k] * c + pilot->spacing_sin[k] * s;
			alpha += sine_term[k] * s + cosine_term[k] * (1 - c);
		}
		unit_vector(alpha, &fan.cosine[i], &fan.sine[i]);
		fan.weight[i] = weight;
		fan.reach_m[i] = alpha;
	}
	for (int i = 0; i < count; i++) {
		double place = between(fan.reach_m[i] * (PILOT_RAYS / TAU), 0, PILOT_RAYS);
		int below = (int)place;
		double share = place - below;
		fan.reach_m[i] = (1 - share) * pilot->length_m[below % PILOT_RAYS] +
				 share * pilot->length_m[(below + 1) % PILOT_RAYS];
	}
	return fan;
}

/* The parameter t of each ray of an even fan. It is a blend of the Hamada angle, which lingers at
 * an X-point, the straight-field-line angle, which lingers inboard in a spherical tokamak, and the
 * ray angle itself, which covers the outboard side that both hurry past. */
INLINED void blend_angles(const struct fan *fan, const struct contour *edge, double *t)
{
	double hamada[PILOT_RAYS], straight[PILOT_RAYS], hamada_sum = 0, straight_sum = 0;
	for (int i = 0; i < PILOT_RAYS; i++) {
		double r = fan->axis.r_m + edge->length_m[i] * fan->cosine[i];
		hamada[i] = r * edge->length_m[i] / edge->slope[i];
		straight[i] = hamada[i] / (r * r);
		hamada_sum += hamada[i];
		straight_sum += straight[i];
	}
	double total = 0, first = 0;
	for (int i = 0; i < PILOT_RAYS; i++) {
		double step = TAU * (0.5 * hamada[i] / hamada_sum +
				     0.15 * straight[i] / straight_sum + 0.35 / PILOT_RAYS);
		first = i ? first : step / 2;
		t[i] = total + step / 2 - first;
		total += step;
	}
}

/* The Fourier series of d alpha / dt, smoothed by de la Vallee Poussin's kernel, which keeps it
 * positive. Being a short series, it leaves the trapezoid rule its fast convergence. */
VECTORISED static void choose_spacing(const struct fan *fan, const struct contour *edge,
				      struct pilot *pilot)
{
	enum { KERNEL_ORDER = 80 };
	double t[PILOT_RAYS], first_c[PILOT_RAYS], first_s[PILOT_RAYS], c[PILOT_RAYS],
		s[PILOT_RAYS];
	blend_angles(fan, edge, t);
	for (int i = 0; i < PILOT_RAYS; i++) {
		unit_vector(t[i], &first_c[i], &first_s[i]);
		c[i] = 1;
		s[i] = 0;
	}
	double damping = 2.0 / PILOT_RAYS;
	for (int k = 0; k < SPACING_TERMS; k++) {
		double cosine_sum = 0, sine_sum = 0;
#pragma omp simd reduction(+ : cosine_sum, sine_sum)
		for (int i = 0; i < PILOT_RAYS; i++) {
			turn(&c[i], &s[i], first_c[i], first_s[i]);
			cosine_sum += c[i];
			sine_sum += s[i];
		}
		damping *= (KERNEL_ORDER - k) / (KERNEL_ORDER + k + 1.0);
		pilot->spacing_cos[k] = damping * cosine_sum;
		pilot->spacing_sin[k] = damping * sine_sum;
	}
}

bool pilot_trace(const struct flux_map *map, struct flux_point axis, struct pilot *pilot)
{
	double fan_memory[FAN_ARRAYS * PILOT_RAYS], contour_memory[CONTOUR_ARRAYS * PILOT_RAYS];
	*pilot = (struct pilot){0};
	struct fan fan = fan_spread(map, axis, pilot, PILOT_RAYS, fan_memory);
	struct flux_sample at = flux_map_sample(map, axis.r_m, axis.z_m);
	for (int i = 0; i < PILOT_RAYS; i++) {
		double c = fan.cosine[i], s = fan.sine[i];
		fan.reach_m[i] = sqrt(2 / (at.rr * c * c + 2 * at.rz * c * s + at.zz * s * s));
	}
	/* Short steps near the edge, so that no ray leaps over the ridge beside an X-point. */
	static const double levels[] = {0.02, 0.15, 0.4, 0.65, 0.85, 0.96, PILOT_PSI_N};
	struct contour edge = contour_blank(PILOT_RAYS, contour_memory);
	for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
		if (!contour_move(&edge, &fan, sqrt(levels[i]))) {
			return false;
		}
	}
	memcpy(pilot->length_m, edge.length_m, sizeof pilot->length_m);
	choose_spacing(&fan, &edge, pilot);
	return true;
}
