#include "solver/equilibrium/contour.h"

#include "solver/support/quad.h"

#include <string.h>

/* The last move is made on the derivatives at its start. It leaves its square in the bend, whose
 * bias a core with little shear feels. */
static const double LAST_MOVE_CELLS = 0.01;

INLINED double between(double x, double low, double high)
{
	return lesser(x > low ? x : low, high);
}

/* One bundle's search. Each ray's surface lies between inside_m and beyond_m. */
struct search {
	double trial_m[RAY_BUNDLE], inside_m[RAY_BUNDLE], beyond_m[RAY_BUNDLE];
	double length_m[RAY_BUNDLE], slope[RAY_BUNDLE], bend[RAY_BUNDLE], across[RAY_BUNDLE];
	double value[RAY_BUNDLE], third[RAY_BUNDLE], across_slope[RAY_BUNDLE];

	/* The spline at each trial point: its coefficients side by side, where they came from, and
	 * the place in the cell. */
	_Alignas(64) double patches[16 * RAY_BUNDLE];
	int starts[RAY_BUNDLE];
	double r_t[RAY_BUNDLE], z_t[RAY_BUNDLE], depth_m[RAY_BUNDLE];
};

/* Loading the patches four at a time and transposing is much quicker than the compiler's gathers.
 * After the first step a ray seldom changes cell. */
INLINED void gather_patches(struct search *restrict search, const struct fan *fan, int first)
{
	const struct flux_map map = *fan->map;
	int starts[RAY_BUNDLE];
	for (int k = 0; k < RAY_BUNDLE; k++) {
		double r = fan->axis.r_m + search->trial_m[k] * fan->cosine[first + k];
		double z = fan->axis.z_m + search->trial_m[k] * fan->sine[first + k];
		struct flux_place place = flux_map_place(&map, r, z);
		starts[k] = flux_map_patch(&map, place);
		search->r_t[k] = place.r.t;
		search->z_t[k] = place.z.t;
		search->depth_m[k] = flux_map_depth_m(&map, r, z);
	}
	for (int k = 0; k < RAY_BUNDLE; k += 4) {
		if (memcmp(starts + k, search->starts + k, 4 * sizeof *starts) == 0) {
			continue;
		}
		for (int i = 0; i < 4; i++) {
			const double *row = map.coefficients + i * (map.z_count + 2);
			quad rays[4] = {QUAD_AT(row + starts[k]), QUAD_AT(row + starts[k + 1]),
					QUAD_AT(row + starts[k + 2]), QUAD_AT(row + starts[k + 3])};
			quad_transpose(rays);
			for (int j = 0; j < 4; j++) {
				QUAD_AT(search->patches + (4 * i + j) * RAY_BUNDLE + k) = rays[j];
			}
		}
	}
	memcpy(search->starts, starts, sizeof starts);
}

/* Psi_N and its derivatives along each ray, at its trial point. */
INLINED void read_along(struct search *restrict search, const struct fan *fan, int first)
{
	const struct flux_map map = *fan->map;
	for (int k = 0; k < RAY_BUNDLE; k++) {
		double c = fan->cosine[first + k], s = fan->sine[first + k];
		struct flux_place place = {.r.t = search->r_t[k], .z.t = search->z_t[k]};
		struct flux_sample at = flux_map_blend(&map, place, search->patches + k,
						       4 * RAY_BUNDLE, RAY_BUNDLE);
		double bend_r = at.rr * c + at.rz * s, bend_z = at.rz * c + at.zz * s;
		search->value[k] = at.value;
		search->slope[k] = at.r * c + at.z * s;
		search->bend[k] = bend_r * c + bend_z * s;
		search->third[k] = c * c * (at.rrr * c + 3 * at.rrz * s) +
				   s * s * (3 * at.rzz * c + at.zzz * s);
		search->across[k] = at.z * c - at.r * s;
		search->across_slope[k] = bend_z * c - bend_r * s;
	}
}

/* Steps to the root of the local parabola, or bisects. Past an X-point the flux falls again, so a
 * falling slope also counts as beyond. Returns the number of rays that need another step. */
INLINED int search_step(struct search *restrict search, const struct fan *fan, int first,
			double level)
{
	double cell = fmin(fan->map->r_step_m, fan->map->z_step_m), unsettled[RAY_BUNDLE];
	gather_patches(search, fan, first);
	read_along(search, fan, first);
	for (int k = 0; k < RAY_BUNDLE; k++) {
		double trial = search->trial_m[k], slope = search->slope[k], bend = search->bend[k];
		double lack = level - search->value[k], squared = slope * slope + 2 * lack * bend;
		double new_slope = sqrt(squared > 0 ? squared : 0);
		double move = 2 * lack / (slope + new_slope);
		/* Conditions are joined as the least of numbers that must be positive, since the
		 * compiler gives up vectorising on a tangle of booleans. */
		double rising = lesser(search->depth_m[k], slope);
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
		search->slope[k] = new_slope + 0.5 * move * move * search->third[k];
		search->bend[k] = bend + move * search->third[k];
		search->across[k] += move * search->across_slope[k];
		double tolerance = LAST_MOVE_CELLS * lesser(cell, 0.2 * trial);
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
