/* How often the true margin of the simulated discharge lies outside the stated error, for
 * n = 1, 2 and 3 with 1% noise. Every other slice has one dead channel, each in turn.
 * Usage: coverage_bench SHOTS */
#include "tests/support/discharge.h"
#include "tests/support/solving.h"

#include <math.h>
#include <stdlib.h>

struct tally {
	int slices, margins, outside, verdicts[3][3]; /* [true][from the sensors] */
	double worst;				      /* in units of the stated error */
};

static void compare(const struct margin_verdict *truth, const struct margin_verdict *found,
		    struct tally *tally)
{
	tally->slices++;
	tally->verdicts[truth->verdict][found->verdict]++;
	for (int m = 0; m < truth->mode_count && m < found->mode_count; m++) {
		const struct margin_mode *mode = &found->modes[m];
		double miss = fabs(mode->margin - truth->modes[m].margin) / mode->margin_error;
		tally->margins += !isnan(miss);
		tally->outside += miss > 1;
		tally->worst = fmax(tally->worst, miss);
		if (miss > 1) {
			printf("  n = %d: %.2f +- %.2f against %.2f\n", mode->n, mode->margin,
			       mode->margin_error, truth->modes[m].margin);
		}
	}
}

int main(int argc, char **argv)
{
	static struct margin_verdict truth, found;
	struct margin_solver *solver = solving_create(margin_options_default());
	struct tally tally = {0};
	for (int seed = 1, dead = 0; seed <= (argc > 1 ? strtol(argv[1], NULL, 10) : 1); seed++) {
		struct discharge *shot = discharge_start(seed, 0.01);
		for (int step = 2; step <= 100; step++) {
			discharge_run_to(shot, 0.05 * step);
			if (step % 2) {
				dead = discharge_channel(&shot->magnetics, dead + 1) ? dead + 1 : 0;
				discharge_channel(&shot->magnetics, dead)->value = 0;
			}
			margin_solve(solver, shot->truth, NULL, &truth);
			margin_solve_magnetics(shot->reconstructor, solver, &shot->magnetics, NULL,
					       &found);
			compare(&truth, &found, &tally);
		}
	}
	printf("%d slices: %d of %d margins are outside their error, the worst at %.2f of it\n",
	       tally.slices, tally.outside, tally.margins, tally.worst);
	static const char *const names[] = {"unknown", "stable", "unstable"};
	for (int row = 0; row < 3; row++) {
		printf("truly %-8s  from the sensors: %4d unknown %4d stable %4d unstable\n",
		       names[row], tally.verdicts[row][MARGIN_UNKNOWN],
		       tally.verdicts[row][MARGIN_STABLE], tally.verdicts[row][MARGIN_UNSTABLE]);
	}
	margin_solver_destroy(solver);
	return tally.verdicts[MARGIN_UNSTABLE][MARGIN_STABLE] > 0;
}
