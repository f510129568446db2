#include "tests/support/ramp.h"

#include "solver/limit/pressure_scan.h"
#include "solver/snapshot_copy.h"
#include "solver/support/random.h"
#include "tests/support/solving.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

/* The slices lie between this many exact equilibria, from LOWEST to HIGHEST times the limit. */
enum { KEYS = 9, BRACKET_STEPS_MAX = 12, BISECTIONS = 4 };
static const double LOWEST = 0.65, HIGHEST = 1.15;

static const size_t ARENA_BYTES = (size_t)96 << 20;
static const double SEED_FIELD_RISE = 0.04, JUMP_FIELD_RISE = 0.25;

/* Each noise is a first-order autoregression, with this correlation from one slice to the next. */
static const double CORRELATION = 0.8;
enum noise { PRESSURE, CURRENT, SHIFT_R, SHIFT_Z, ELONGATION, TRIANGULARITY, MISSTATED, NOISES };

/* Standard deviations: relative, or in minor radii. The last is an error of force balance. */
static const double SIGMAS[NOISES] = {
	[PRESSURE] = 0.005,   [CURRENT] = 0.003,       [SHIFT_R] = 0.002,  [SHIFT_Z] = 0.003,
	[ELONGATION] = 0.002, [TRIANGULARITY] = 0.002, [MISSTATED] = 0.01,
};

struct ramp {
	struct arena arena; /* holds this struct too */
	struct ramp_recipe recipe;
	struct margin_snapshot keys[KEYS], slice;
	double minor_radius_m;
	double *blended_psi, *psi, *f_tm, *pressure_pa;

	uint64_t random;
	double phase; /* of the period */
	double field; /* the toroidal field over the base's */
	double noise[NOISES];
};

const char *ramp_usual_base(void)
{
	return access("../shared/equilibria", R_OK) == 0 ? solving_usual_path() : NULL;
}

static const struct margin_snapshot *run_simulation(struct simulation *simulation, int steps,
						    double heating)
{
	static struct margin_magnetics magnetics;
	const double step_s = 0.1;
	for (int step = 0; step < steps; step++) {
		simulation_step(simulation, step_s, heating, &magnetics);
	}
	const struct margin_snapshot *truth = simulation_export(simulation);
	if (!truth) {
		errx(1, "the simulation lost its plasma");
	}
	return truth;
}

struct simulation *ramp_simulation(uint64_t seed)
{
	struct simulation *simulation = simulation_create(seed, 0.01);
	if (!simulation) {
		errx(1, "out of memory");
	}
	simulation_set_profiles(simulation, (struct simulation_profiles){.pedestal = 1});
	run_simulation(simulation, (int)lround(10 * SIMULATION_HEATING_S), 0);
	return simulation;
}

static double *take_doubles(struct ramp *ramp, size_t count)
{
	double *values = ARENA_ARRAY(&ramp->arena, double, count);
	if (!values) {
		errx(1, "the base plasma's map is too large");
	}
	return values;
}

static struct margin_snapshot keep(struct ramp *ramp, const struct margin_snapshot *snapshot)
{
	return margin_snapshot_copy(snapshot,
				    take_doubles(ramp, margin_snapshot_value_count(snapshot)));
}

static struct margin_snapshot read_base(struct ramp *ramp)
{
	struct margin_snapshot base;
	if (ramp->recipe.base_path) {
		struct geqdsk file = solving_read(ramp->recipe.base_path);
		base = keep(ramp, &file.snapshot);
		geqdsk_free(&file);
	} else {
		struct simulation *simulation = ramp_simulation(ramp->recipe.seed);
		base = keep(ramp, run_simulation(simulation, 5, 0.6));
		simulation_destroy(simulation);
	}
	return base;
}

/* The factor on the base's pressure at which the margin passes zero, to a percent or two. */
static double find_limit(struct pressure_scan *scan)
{
	static struct margin_verdict verdict;
	struct margin_solver *solver = solving_create((struct margin_options){
		.n_count = 1, .n = {1}, .tolerate_sawtooth = true, .threads = 1});
	const double growth = 1.3;
	double stable = 0, unstable = INFINITY, scale = 1;
	for (int step = 0, bisections = 0; bisections <= BISECTIONS; step++) {
		const struct margin_snapshot *snapshot = pressure_scan_at(scan, scale);
		if (!snapshot || step > BRACKET_STEPS_MAX + BISECTIONS) {
			errx(1, "the base plasma has no beta limit within reach");
		}
		margin_solve(solver, snapshot, NULL, &verdict);
		if (verdict.margin > 0) {
			stable = scale;
		} else {
			unstable = scale;
		}
		if (stable > 0 && isfinite(unstable)) {
			scale = (stable + unstable) / 2;
			bisections++;
		} else {
			scale *= stable > 0 ? growth : 1 / growth;
		}
	}
	margin_solver_destroy(solver);
	return scale;
}

static void make_keys(struct ramp *ramp, const struct margin_snapshot *base)
{
	static struct margin_verdict verdict;
	const struct deadline never = {0};
	struct arena scratch;
	struct pressure_scan *scan = arena_create(&scratch, ARENA_BYTES)
					     ? pressure_scan_begin(base, &never, &scratch, &verdict)
					     : NULL;
	if (!scan) {
		errx(1, "the base plasma's pressure cannot be scanned: %s", verdict.detail);
	}
	double limit = find_limit(scan);
	for (int k = 0; k < KEYS; k++) {
		double scale = limit * (LOWEST + (HIGHEST - LOWEST) * k / (KEYS - 1));
		const struct margin_snapshot *key = pressure_scan_at(scan, scale);
		if (!key) {
			errx(1, "no equilibrium at %.2f times the base's pressure", scale);
		}
		ramp->keys[k] = keep(ramp, key);
	}
	arena_destroy(&scratch);
}

struct ramp *ramp_create(struct ramp_recipe recipe)
{
	struct arena arena;
	if (!arena_create(&arena, ARENA_BYTES)) {
		errx(1, "out of memory");
	}
	struct ramp *ramp = ARENA_ARRAY(&arena, struct ramp, 1);
	*ramp = (struct ramp){.arena = arena, .recipe = recipe, .random = recipe.seed};
	struct margin_snapshot base = read_base(ramp), *slice = &ramp->slice;
	struct margin_options quick = {.n_count = 1, .n = {1}, .threads = 1};
	ramp->minor_radius_m = solving_once(&base, quick)->equilibrium.minor_radius_m;
	make_keys(ramp, &base);
	ramp->field = 1 + random_between(&ramp->random, 0, SEED_FIELD_RISE);

	*slice = ramp->keys[0];
	size_t nodes = (size_t)slice->r_count * slice->z_count;
	ramp->blended_psi = take_doubles(ramp, nodes);
	slice->psi = ramp->psi = take_doubles(ramp, nodes);
	slice->f_tm = ramp->f_tm = take_doubles(ramp, slice->profile_count);
	slice->pressure_pa = ramp->pressure_pa = take_doubles(ramp, slice->profile_count);
	slice->limiter = base.limiter;
	return ramp;
}

void ramp_destroy(struct ramp *ramp)
{
	struct arena arena = ramp->arena;
	arena_destroy(&arena);
}

static void advance(struct ramp *ramp)
{
	if (random_between(&ramp->random, 0, 1) < ramp->recipe.jump_share) {
		ramp->phase = random_between(&ramp->random, 0, 1);
		ramp->field = 1 + random_between(&ramp->random, 0, JUMP_FIELD_RISE);
	}
	ramp->phase = fmod(ramp->phase + 1.0 / ramp->recipe.period, 1);
	for (int k = 0; k < NOISES; k++) {
		double fresh = sqrt(1 - square(CORRELATION)) * random_normal(&ramp->random);
		ramp->noise[k] = CORRELATION * ramp->noise[k] + SIGMAS[k] * fresh;
	}
}

static double mix(double from, double to, double share)
{
	return from + share * (to - from);
}

/* Grad-Shafranov still holds when F^2 gains a constant, and when psi, F and sqrt(p) are scaled
 * alike. Together these change the current at a fixed field, or the field at a fixed current. */
static void blend_keys(struct ramp *ramp, const struct margin_snapshot *from, double share)
{
	const struct margin_snapshot *to = from + 1;
	struct margin_snapshot *slice = &ramp->slice;
	double current = 1 + ramp->noise[CURRENT];
	for (int node = 0; node < slice->r_count * slice->z_count; node++) {
		ramp->blended_psi[node] = current * mix(from->psi[node], to->psi[node], share);
	}
	slice->psi_axis = current * from->psi_axis;
	slice->psi_boundary = current * from->psi_boundary;
	slice->axis_r_m = mix(from->axis_r_m, to->axis_r_m, share);
	slice->axis_z_m = mix(from->axis_z_m, to->axis_z_m, share);

	int last = slice->profile_count - 1;
	double added = square(from->f_tm[last]) * (square(ramp->field) - square(current));
	for (int i = 0; i <= last; i++) {
		double f_squared = mix(square(from->f_tm[i]), square(to->f_tm[i]), share);
		ramp->f_tm[i] = sqrt(square(current) * f_squared + added);
		ramp->pressure_pa[i] = square(current) * (1 + ramp->noise[MISSTATED]) *
				       mix(from->pressure_pa[i], to->pressure_pa[i], share);
	}
}

/* Moves the plasma on the fixed grid, to first order: psi - displacement . grad psi. */
static void reshape(struct ramp *ramp)
{
	struct margin_snapshot *slice = &ramp->slice;
	const double *noise = ramp->noise, minor_m = ramp->minor_radius_m;
	int width = slice->r_count, height = slice->z_count;
	double r_step_m = (slice->r_max_m - slice->r_min_m) / (width - 1);
	double z_step_m = (slice->z_max_m - slice->z_min_m) / (height - 1);
	for (int j = 0; j < height; j++) {
		double up = (slice->z_min_m + j * z_step_m - slice->axis_z_m) / minor_m;
		double move_r_m =
			minor_m * (noise[SHIFT_R] + noise[TRIANGULARITY] * square(up) / 2);
		double move_z_m = minor_m * (noise[SHIFT_Z] + noise[ELONGATION] * up);
		int below = int_max(j - 1, 0), above = int_min(j + 1, height - 1);
		const double *map = ramp->blended_psi, *row = map + width * j;
		for (int i = 0; i < width; i++) {
			int left = int_max(i - 1, 0), right = int_min(i + 1, width - 1);
			double d_r = (row[right] - row[left]) / ((right - left) * r_step_m);
			double d_z = (map[i + width * above] - map[i + width * below]) /
				     ((above - below) * z_step_m);
			ramp->psi[i + width * j] = row[i] - move_r_m * d_r - move_z_m * d_z;
		}
	}
	slice->axis_r_m += minor_m * noise[SHIFT_R];
	slice->axis_z_m += minor_m * noise[SHIFT_Z];
}

const struct margin_snapshot *ramp_next(struct ramp *ramp)
{
	advance(ramp);
	double height = 1 - fabs(1 - 2 * ramp->phase);
	double at = (KEYS - 1) * (height + ramp->noise[PRESSURE] / (HIGHEST - LOWEST));
	int key = int_max(0, int_min((int)at, KEYS - 2));
	blend_keys(ramp, &ramp->keys[key], at - key);
	reshape(ramp);
	return &ramp->slice;
}
