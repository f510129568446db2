/* Closes the loop with the simulated discharge: it steers the heating by the daemon's verdicts,
 * and so holds the plasma a tenth under its limit.
 *
 *   cc controller.c $(pkg-config --cflags --libs margin-client margin) -lm -o controller
 *   marginctl simulate --out-dir DIR
 *   margind --runtime-dir DIR --state-dir DIR --machine DIR/machine.json &
 *   ./controller DIR [--open-loop] [--maps]
 *
 * --maps sends the true flux maps in place of the sensors' readings.
 */
#include "client/library/margin_client.h"
#include "solver/margin.h"
#include "solver/reconstruction/simulation.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* The simulation waits for each verdict. A real loop would take the latest that it has. */
enum { ANSWER_MS = 60000, SEED = 1 };
static const double step_s = 0.05, sensor_noise = 0.003;

/* Where to hold the plasma. In this machine the margin falls by 1.7 as beta_N goes from nothing to
 * its limit, so the two agree. */
static const double held_share = 0.9, held_margin = 0.17, margin_per_share = 1.7;
static const double limit_age_max_ms = 200;

/* The pressure lags the heating by 0.3 s, so a higher gain would overshoot. */
static const double gain_per_s = 1.5, retreat_per_s = 0.3;

struct plant {
	bool open_loop, from_maps;
	struct simulation *simulation;
	struct margin_submitter *submitter;
	struct margin_solver *referee; /* solves the true equilibrium, for the table alone */
};

/* How far beta_N may still rise, as a share of its limit. The margin is of this very slice; the
 * beta limit is a little older, but also sees a mode that the margin gives no warning of. */
static double room_left(const struct verdict_message *verdict)
{
	double room = (verdict->margin - held_margin) / margin_per_share;
	if (verdict->beta_n_limit_age_ms < limit_age_max_ms) {
		double share = verdict->result.equilibrium.beta_n / verdict->beta_n_limit;
		room = fmin(room, held_share - share);
	}
	return room;
}

/* The most heating to allow next. A lost daemon gives `alarm` too. */
static double next_ceiling(double heating, const struct verdict_message *verdict)
{
	bool blind = isnan(verdict->margin) || verdict->alarm_cause == ALARM_CAUSE_NO_VERDICT ||
		     verdict->label.replayed;
	double change_per_s = gain_per_s * room_left(verdict);
	if (blind || verdict->alarm == ALARM_ALARM) {
		change_per_s = fmin(change_per_s, -retreat_per_s);
	}
	return fmax(0, heating + change_per_s * step_s);
}

static void print_step(const struct plant *plant, const struct margin_snapshot *truth,
		       double time_s, double heating, const struct verdict_message *verdict)
{
	struct margin_verdict real;
	bool judged = verdict->alarm != ALARM_NONE; /* not so when it was skipped */
	margin_solve(plant->referee, truth, NULL, &real);
	printf("%6.2f %7.3f  %-8s %-7s %-10s %+7.3f %6.2f %+11.3f %11.2f\n", time_s, heating,
	       names_word(&outcome_names, verdict->result.verdict),
	       judged ? names_word(&alarm_names, verdict->alarm) : "none",
	       judged ? names_word(&alarm_cause_names, verdict->alarm_cause) : "none",
	       verdict->margin, verdict->beta_n_limit, real.margin, real.equilibrium.beta_n);
}

static void ask(const struct plant *plant, const struct margin_snapshot *truth,
		const struct margin_magnetics *magnetics, struct verdict_message *verdict)
{
	static char bytes[WIRE_MESSAGE_BYTES_MAX];
	struct wire_buffer buffer = {bytes, sizeof bytes, 0};
	struct snapshot_message snapshot = {
		.label = {.shot = magnetics->shot, .time_s = magnetics->time_s},
		.equilibrium = *truth};
	if (!plant->from_maps) {
		margin_pack_magnetics(magnetics, &buffer, &snapshot);
	}
	margin_ask(plant->submitter, &snapshot, ANSWER_MS, verdict);
}

static void run_discharge(const struct plant *plant)
{
	double ceiling = 1;
	int64_t shot = time(NULL); /* or a second run would look like old news of the first */
	puts("TIME_S HEATING  VERDICT  ALARM   CAUSE       MARGIN  LIMIT TRUE_MARGIN TRUE_BETA_N");
	for (int step = 1; step * step_s < SIMULATION_END_S; step++) {
		double heating = fmin(simulation_default_heating(step * step_s), ceiling);
		struct margin_magnetics magnetics;
		const struct margin_snapshot *truth =
			simulation_step(plant->simulation, step_s, heating, &magnetics);
		magnetics.shot = shot;
		if (truth) {
			struct verdict_message verdict;
			ask(plant, truth, &magnetics, &verdict);
			ceiling = plant->open_loop ? 1 : next_ceiling(heating, &verdict);
			print_step(plant, truth, magnetics.time_s, heating, &verdict);
		}
	}
}

int main(int argc, char **argv)
{
	struct plant plant = {0};
	for (int i = 2; i < argc; i++) {
		plant.open_loop |= strcmp(argv[i], "--open-loop") == 0;
		plant.from_maps |= strcmp(argv[i], "--maps") == 0;
	}
	if (argc != 2 + plant.open_loop + plant.from_maps) {
		fputs("usage: controller RUNTIME_DIR [--open-loop] [--maps]\n", stderr);
		return 2;
	}
	char why[MARGIN_DETAIL_SIZE] = "out of memory";
	struct margin_options options = margin_options_default();
	options.n_count = options.threads = 1; /* n = 1 sets this machine's limit */
	plant.simulation = simulation_create(SEED, sensor_noise);
	plant.submitter =
		margin_submitter_open(&(struct margin_address){.runtime_dir = argv[1]}, why);
	plant.referee = margin_solver_create(&options, why);
	if (!plant.simulation || !plant.submitter || !plant.referee) {
		fprintf(stderr, "%s\n", why);
		return 1;
	}
	run_discharge(&plant);
	margin_solver_destroy(plant.referee);
	margin_submitter_close(plant.submitter);
	simulation_destroy(plant.simulation);
	return 0;
}
