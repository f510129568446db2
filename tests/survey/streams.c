/* What a history changes. Usage: streams SEED [FILE...]. The simulated H-mode and each file are
 * ramped through their limit with jumps, and each slice is solved with a history and without. */
#include "solver/mesh/resolution.h"
#include "tests/support/ramp.h"
#include "tests/support/solving.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SLICES = 400 };
static const double JUMP_SHARE = 0.03;

struct tally {
	int modes, recalled, far, differ;
	double farthest; /* as a share of the error */
};

static void compare(struct tally *tally, const struct margin_mode *warm,
		    const struct margin_mode *cold)
{
	double apart = fabs(warm->margin - cold->margin) / warm->margin_error;
	tally->modes++;
	tally->recalled += warm->order == resolution_of_level(RESOLUTION_USUAL).order;
	tally->far += apart > 1.0 / 3 || isnan(warm->margin) != isnan(cold->margin);
	tally->farthest = fmax(tally->farthest, apart);
	tally->differ += warm->verdict != cold->verdict;
}

static void examine(struct tally *tally, struct margin_solver *solver, struct ramp_recipe recipe)
{
	static struct margin_verdict warm, cold;
	struct ramp *ramp = ramp_create(recipe);
	struct margin_call call = {.history = margin_history_create()};
	for (int slice = 0; slice < SLICES; slice++) {
		const struct margin_snapshot *snapshot = ramp_next(ramp);
		margin_solve(solver, snapshot, &call, &warm);
		margin_solve(solver, snapshot, NULL, &cold);
		int differ_before = tally->differ;
		for (int i = 0; i < cold.mode_count; i++) {
			compare(tally, &warm.modes[i], &cold.modes[i]);
		}
		if (tally->differ > differ_before) {
			printf("DIFFERS: seed %d, slice %d of %s\n", (int)recipe.seed, slice,
			       recipe.base_path ? basename(recipe.base_path) : "the simulation");
		}
	}
	margin_history_destroy(call.history);
	ramp_destroy(ramp);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		fputs("usage: streams SEED [FILE...]\n", stderr);
		return 2;
	}
	struct margin_options options = margin_options_default();
	options.threads = 1;
	struct margin_solver *solver = solving_create(options);
	struct ramp_recipe recipe = {
		.seed = strtoull(argv[1], NULL, 10), .period = SLICES, .jump_share = JUMP_SHARE};
	struct tally tally = {0};
	examine(&tally, solver, recipe);
	for (int i = 2; i < argc; i++) {
		recipe.base_path = argv[i];
		recipe.seed++;
		examine(&tally, solver, recipe);
	}
	margin_solver_destroy(solver);
	printf("%d modes, %d from rung 1 alone: %d verdicts differ, and %d margins by over a third "
	       "of their error (%.2f at most)\n",
	       tally.modes, tally.recalled, tally.differ, tally.far, tally.farthest);
	return tally.differ > 0;
}
