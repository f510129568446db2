/* How often the true margin of simulated discharges lies outside the stated error, for n = 1, 2 and
 * 3 with 1% noise. Every other slice has one dead channel, drawn at random. Each shot is run with
 * the usual profiles, a pedestal and a hollow current. Usage: coverage_bench SHOTS */
#include "tests/support/discharge.h"
#include "tests/support/solving.h"

#include <math.h>
#include <stdlib.h>

enum { STEPS = 20, CHANNELS = 124 };
enum { MAGNETICS, KINETIC, DATA_SETS };

/* Further past the limit a margin runs off to minus infinity, and its size says nothing. */
static const double LEAST_MARGIN = -0.5;

static const struct simulation_profiles PLASMAS[] = {{0}, {.pedestal = 1}, {.hollow = 0.5}};

struct tally {
	int margins, outside, verdicts[3][3]; /* [true][from the sensors] */
	double misses_squared;		      /* in units of the stated error */
};

static void compare(const struct margin_verdict *truth, const struct margin_verdict *found,
		    struct tally *tally)
{
	tally->verdicts[truth->verdict][found->verdict]++;
	for (int m = 0; m < truth->mode_count && m < found->mode_count; m++) {
		const struct margin_mode *mode = &found->modes[m];
		double miss = fabs(mode->margin - truth->modes[m].margin) / mode->margin_error;
		if (truth->modes[m].margin > LEAST_MARGIN && !isnan(miss)) {
			tally->margins++;
			tally->outside += miss > 1;
			tally->misses_squared += miss * miss;
		}
	}
}

static void run_shot(struct margin_solver *solver, uint64_t seed, struct simulation_profiles plasma,
		     struct tally tallies[DATA_SETS])
{
	static struct margin_verdict truth, found;
	static struct margin_magnetics alone;
	struct discharge *shot = discharge_start(seed, 0.01);
	simulation_set_profiles(shot->simulation, plasma);
	for (int step = 1; step <= STEPS; step++) {
		discharge_run_to(shot, SIMULATION_END_S * step / STEPS);
		if (!shot->truth) {
			continue;
		}
		struct margin_reading *dead =
			discharge_channel(&shot->magnetics, (int)(seed % CHANNELS));
		dead->value *= step % 2;
		alone = shot->magnetics;
		alone.mse_count = 0;
		discharge_add_pressure(shot, 0.07, &seed);
		margin_solve(solver, shot->truth, NULL, &truth);
		for (int set = 0; set < DATA_SETS; set++) {
			margin_solve_magnetics(shot->reconstructor, solver,
					       set == KINETIC ? &shot->magnetics : &alone, NULL,
					       &found);
			compare(&truth, &found, &tallies[set]);
		}
	}
}

static void report(const char *name, const struct tally *tally)
{
	static const char *const outcomes[] = {"unknown", "stable", "unstable"};
	printf("%s: %d of %d margins are outside their error; the rms miss is %.2f of it\n", name,
	       tally->outside, tally->margins, sqrt(tally->misses_squared / tally->margins));
	for (int row = 0; row < 3; row++) {
		const int *found = tally->verdicts[row];
		printf("  truly %-8s  from the sensors: %4d unknown %4d stable %4d unstable\n",
		       outcomes[row], found[MARGIN_UNKNOWN], found[MARGIN_STABLE],
		       found[MARGIN_UNSTABLE]);
	}
}

int main(int argc, char **argv)
{
	struct margin_options options = margin_options_default();
	options.threads = 1;
	struct margin_solver *solver = solving_create(options);
	struct tally tallies[DATA_SETS] = {0};
	long shots = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	for (uint64_t shot = 0, seed = 1; shot < (uint64_t)shots; shot++) {
		for (size_t k = 0; k < sizeof PLASMAS / sizeof *PLASMAS; k++) {
			run_shot(solver, seed++, PLASMAS[k], tallies);
		}
	}
	margin_solver_destroy(solver);
	report("magnetics alone", &tallies[MAGNETICS]);
	report("with MSE and pressure", &tallies[KINETIC]);
	return tallies[MAGNETICS].verdicts[MARGIN_UNSTABLE][MARGIN_STABLE] > 0 ||
	       tallies[KINETIC].verdicts[MARGIN_UNSTABLE][MARGIN_STABLE] > 0;
}
