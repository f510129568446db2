/* The time to read a G-EQDSK file, and to find its beta limits. */
#include "solver/limit/limit.h"
#include "solver/support/clock.h"
#include "tests/support/family.h"
#include "tests/support/solving.h"
#include "tests/support/yardstick.h"

#include <stdlib.h>

enum { TRIES = 5 };

static void report(const char *label, double samples_ms[TRIES], double yardstick_s)
{
	double ms = yardstick_quantile(samples_ms, TRIES, 0.5);
	printf("%-52s %8.2f ms %8.4f yardsticks\n", label, ms, 1e-3 * ms / yardstick_s);
}

static bool time_limits(const char *path, int n_count, bool walled, double yardstick_s)
{
	static struct margin_limits limits;
	struct margin_options options = margin_options_default();
	options.n_count = n_count;
	options.wall = (struct margin_wall){
		.kind = walled ? MARGIN_WALL_CONFORMAL : MARGIN_WALL_NONE, .gap = 0.3};
	struct margin_limit_finder *finder = margin_limit_finder_create(&options, limits.detail);
	if (!finder) {
		return false;
	}
	struct geqdsk file = solving_read(path);
	double samples_ms[TRIES];
	for (int i = 0; i < TRIES; i++) {
		margin_limit_find(finder, &file.snapshot, NULL, &limits);
		samples_ms[i] = limits.elapsed_ms;
	}
	char label[128];
	snprintf(label, sizeof label, "  n up to %d%s: beta_N %.2f, trials %d", n_count,
		 walled ? ", wall" : "", limits.beta_n_limit, limits.trials);
	report(label, samples_ms, yardstick_s);
	geqdsk_free(&file);
	margin_limit_finder_destroy(finder);
	return limits.reason == MARGIN_REASON_NONE;
}

/* As the daemon does it: on one thread, after a verdict, and from the last limit. */
static bool time_following(const char *path, double yardstick_s)
{
	char why[MARGIN_DETAIL_SIZE];
	struct margin_options options = margin_options_default();
	options.threads = 1;
	struct margin_limit_finder *finder = margin_limit_finder_create(&options, why);
	if (!finder) {
		return false;
	}
	struct geqdsk file = solving_read(path);
	const struct margin_verdict *own = solving_once(&file.snapshot, options);
	struct margin_least_limit least = {0};
	double samples_ms[TRIES];
	for (int i = 0; i < TRIES; i++) {
		int64_t start_ns = clock_mono_ns();
		least = margin_limit_follow(finder, &file.snapshot, own, NULL, least);
		samples_ms[i] = 1e-6 * (double)(clock_mono_ns() - start_ns);
	}
	report("  n up to 3, in a stream, on one thread", samples_ms, yardstick_s);
	geqdsk_free(&file);
	margin_limit_finder_destroy(finder);
	return least.beta_n > 0;
}

static bool time_reading(int points, struct arena arena, double yardstick_s)
{
	struct family_recipe recipe = family_recipe(0);
	struct margin_snapshot snapshot;
	recipe.grid_points = points;
	char *text = NULL, why[MARGIN_DETAIL_SIZE];
	size_t size = 0;
	FILE *stream = open_memstream(&text, &size);
	bool sound =
		family_build(&recipe, &arena, &snapshot) && geqdsk_write(stream, &snapshot, 0, 0);
	fclose(stream);
	double samples_ms[TRIES];
	for (int i = 0; i < TRIES; i++) {
		struct geqdsk file;
		int64_t start_ns = clock_mono_ns();
		sound &= geqdsk_parse(text, size, &file, why);
		samples_ms[i] = 1e-6 * (double)(clock_mono_ns() - start_ns);
		geqdsk_free(&file);
	}
	snprintf(why, sizeof why, "parsing G-EQDSK, %d x %d, %.1f MB", points, points, 1e-6 * size);
	report(why, samples_ms, yardstick_s);
	free(text);
	return sound;
}

int main(void)
{
	double yardstick_s = yardstick_seconds();
	struct arena arena;
	bool sound = arena_create(&arena, FAMILY_ARENA_BYTES) &&
		     time_reading(129, arena, yardstick_s) &&
		     time_reading(MARGIN_GRID_MAX, arena, yardstick_s);
	const char *paths[] = {"tests/data/dshape_P1.10.geqdsk", solving_usual_path()};
	for (int i = 0; i < 2; i++) {
		printf("beta limits of %s\n", paths[i]);
		sound = sound && time_limits(paths[i], 1, false, yardstick_s) &&
			time_limits(paths[i], 3, false, yardstick_s) &&
			time_limits(paths[i], 3, true, yardstick_s) &&
			time_following(paths[i], yardstick_s);
	}
	arena_destroy(&arena);
	return !sound;
}
