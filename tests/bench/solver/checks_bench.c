/* Each check beside the solve that it follows. */
#include "solver/checks/checker.h"
#include "solver/reconstruction/simulation.h"
#include "tests/support/solving.h"
#include "tests/support/yardstick.h"

enum { TRIES = 31, PIECES = 12 };

static double yardstick_ms;

static void time_check(const char *name, enum margin_check check,
		       const struct margin_snapshot *snapshot, struct margin_options options,
		       const struct margin_machine *machine)
{
	static struct margin_verdict verdict;
	char why[MARGIN_DETAIL_SIZE];
	struct margin_solver *solver = solving_create(options);
	struct margin_checker *checker = margin_checker_create(solver, machine, why);
	struct margin_check_call call = {.deferred = ~(1U << check)};
	double solve_ms[TRIES], check_ms[TRIES];
	for (int i = 0; checker && i < TRIES; i++) {
		margin_solve(solver, snapshot, NULL, &verdict);
		int64_t start_ns = clock_mono_ns();
		margin_check(checker, snapshot, &call, &verdict);
		check_ms[i] = 1e-6 * (double)(clock_mono_ns() - start_ns);
		solve_ms[i] = verdict.elapsed_ms;
	}
	if (checker && verdict.checks[check].state == MARGIN_CHECK_DONE) {
		double ms = yardstick_quantile(check_ms, TRIES, 0.5);
		printf("%-36s %7.2f   1/%-6.0f %7.0f%%\n", name, ms, yardstick_ms / ms,
		       100 * ms / yardstick_quantile(solve_ms, TRIES, 0.5));
	} else {
		printf("%-36s %s\n", name, checker ? verdict.checks[check].why : why);
	}
	margin_checker_destroy(checker);
	margin_solver_destroy(solver);
}

/* The same vessel, with each plate cut into loops of its own. */
static struct margin_machine cut_vessel(struct margin_machine machine)
{
	static struct margin_conductor conductors[MARGIN_GROUP_MAX];
	static struct margin_channel loops[MARGIN_GROUP_MAX];
	machine.count[MARGIN_PASSIVES] *= PIECES;
	for (int k = 0; k < machine.count[MARGIN_PASSIVES]; k++) {
		loops[k] = machine.channels[MARGIN_PASSIVES][k / PIECES];
		const struct margin_conductor *plate = loops[k].conductors;
		conductors[k].turns = 1;
		for (int corner = 0; corner < 4; corner++) {
			int from = corner < 2 ? 0 : 3, to = corner < 2 ? 1 : 2;
			double share = (k % PIECES + (corner == to ? 1.0 : 0.0)) / PIECES;
			conductors[k].r_m[corner] =
				(1 - share) * plate->r_m[from] + share * plate->r_m[to];
			conductors[k].z_m[corner] =
				(1 - share) * plate->z_m[from] + share * plate->z_m[to];
		}
		loops[k].conductors = &conductors[k];
		loops[k].resistance_ohm *= PIECES;
	}
	machine.channels[MARGIN_PASSIVES] = loops;
	return machine;
}

static void time_vertical(struct margin_options options)
{
	static struct margin_magnetics magnetics;
	struct simulation *simulation = simulation_create(1, 0);
	const struct margin_snapshot *snapshot = NULL;
	while (magnetics.time_s < SIMULATION_HEATING_S + 0.5) {
		snapshot = simulation_step(simulation, 0.05, 0.3, &magnetics);
	}
	const struct margin_machine machines[] = {*simulation_machine(simulation),
						  cut_vessel(*simulation_machine(simulation))};
	for (int k = 0; k < 2; k++) {
		char name[64];
		snprintf(name, sizeof name, "vertical, %d circuits",
			 machines[k].count[MARGIN_COILS] + machines[k].count[MARGIN_PASSIVES]);
		time_check(name, MARGIN_CHECK_VERTICAL, snapshot, options, &machines[k]);
	}
	simulation_destroy(simulation);
}

int main(void)
{
	yardstick_ms = 1e3 * yardstick_seconds();
	struct geqdsk usual = solving_read(solving_usual_path());
	struct geqdsk between = solving_read("tests/data/dshape_P1.35.geqdsk");
	struct margin_options all = margin_options_default(), one = all;
	one.n_count = 1;
	struct margin_options walled = one;
	walled.wall = (struct margin_wall){MARGIN_WALL_CONFORMAL, .gap = 0.3};
	walled.wall_resistance_ohm = 1e-4;

	printf("%-36s %7s %10s %9s\n", "check", "ms", "yardsticks", "of solve");
	time_check("ballooning", MARGIN_CHECK_BALLOONING, &usual.snapshot, one, NULL);
	time_check("ballooning, unstable", MARGIN_CHECK_BALLOONING, &between.snapshot, one, NULL);
	time_vertical(one);
	time_check("wall mode, between the limits", MARGIN_CHECK_WALL_MODE, &between.snapshot,
		   walled, NULL);
	time_check("tearing, n = 1", MARGIN_CHECK_TEARING, &usual.snapshot, one, NULL);
	time_check("tearing, n = 1, 2, 3", MARGIN_CHECK_TEARING, &usual.snapshot, all, NULL);
	geqdsk_free(&usual);
	geqdsk_free(&between);
	return 0;
}
