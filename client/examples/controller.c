/* Closes the loop with the simulated discharge: it trims the heating on the daemon's warning,
 * and so holds the plasma just under its limit.
 *
 *   cc controller.c $(pkg-config --cflags --libs margin-client margin) -lm -o controller
 *   marginctl simulate --out-dir DIR
 *   margind --runtime-dir DIR --state-dir DIR --machine DIR/machine.json --n 1 &
 *   ./controller DIR [--open-loop]
 */
#include "client/library/margin_client.h"
#include "solver/margin.h"
#include "solver/reconstruction/simulation.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The simulation waits for each verdict. A real loop would take the latest that it has. */
enum { ANSWER_MS = 60000, SEED = 1 };
static const double step_s = 0.05, sensor_noise = 0.003;

/* The pressure lags the heating, so move it gently, and back off faster than coming back. */
static const double trim_per_s = 0.2, recover_per_s = 0.1, horizon_s = 1;

struct plant {
	struct simulation *simulation;
	struct margin_submitter *submitter;
	struct margin_solver
		*referee; /* solves the true equilibrium, which the sensors only hint at */
};

/* The most heating to allow from now on. `unknown` is never `ok`, so a lost daemon trims too. */
static double next_ceiling(double ceiling, double heating, const struct verdict_message *verdict)
{
	if (verdict->alarm == ALARM_OK) {
		return fmin(1, ceiling + recover_per_s * step_s);
	}
	/* A warning about a margin that has stopped falling needs no more than standing still. */
	if (verdict->alarm == ALARM_WARNING && verdict->result.verdict == MARGIN_STABLE &&
	    verdict->margin_rate_per_s * horizon_s > -verdict->margin) {
		return heating;
	}
	return fmax(0, heating - trim_per_s * step_s);
}

static void print_step(const struct plant *plant, const struct margin_snapshot *truth,
		       double time_s, double heating, const struct verdict_message *verdict)
{
	struct margin_verdict real;
	margin_solve(plant->referee, truth, NULL, &real);
	printf("%6.2f %7.3f  %-8s %-7s %+7.3f %+11.3f %11.2f\n", time_s, heating,
	       names_word(&outcome_names, verdict->result.verdict),
	       names_word(&alarm_names, verdict->alarm), verdict->margin,
	       real.mode_count ? real.modes[0].margin : NAN, real.equilibrium.beta_n);
}

static void run_discharge(const struct plant *plant, bool open_loop)
{
	static char bytes[WIRE_MESSAGE_BYTES_MAX];
	struct wire_buffer buffer = {bytes, sizeof bytes, 0};
	double ceiling = 1;
	puts("TIME_S HEATING  VERDICT  ALARM    MARGIN TRUE_MARGIN TRUE_BETA_N");
	for (int step = 1; step * step_s < SIMULATION_END_S; step++) {
		double heating = fmin(simulation_default_heating(step * step_s), ceiling);
		struct margin_magnetics magnetics;
		const struct margin_snapshot *truth =
			simulation_step(plant->simulation, step_s, heating, &magnetics);
		if (!truth || magnetics.time_s < SIMULATION_HEATING_S) {
			continue;
		}
		struct snapshot_message snapshot;
		struct verdict_message verdict;
		margin_pack_magnetics(&magnetics, &buffer, &snapshot);
		margin_ask(plant->submitter, &snapshot, ANSWER_MS, &verdict);
		ceiling = open_loop ? 1 : next_ceiling(ceiling, heating, &verdict);
		print_step(plant, truth, magnetics.time_s, heating, &verdict);
	}
}

int main(int argc, char **argv)
{
	bool open_loop = argc == 3 && strcmp(argv[2], "--open-loop") == 0;
	if (argc != 2 + open_loop) {
		fputs("usage: controller RUNTIME_DIR [--open-loop]\n", stderr);
		return 2;
	}
	char why[MARGIN_DETAIL_SIZE] = "out of memory";
	const struct margin_options first_mode = {.n_count = 1, .n = {1}, .threads = 1};
	struct plant plant = {
		simulation_create(SEED, sensor_noise),
		margin_submitter_open(&(struct margin_address){.runtime_dir = argv[1]}, why),
		margin_solver_create(&first_mode, why),
	};
	if (!plant.simulation || !plant.submitter || !plant.referee) {
		fprintf(stderr, "%s\n", why);
		return 1;
	}
	run_discharge(&plant, open_loop);
	margin_solver_destroy(plant.referee);
	margin_submitter_close(plant.submitter);
	simulation_destroy(plant.simulation);
	return 0;
}
