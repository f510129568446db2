/* marginctl demo: the whole chain, from simulated sensors to the log, with no data files. */
#include "client/marginctl/command.h"
#include "client/marginctl/output/print.h"
#include "client/marginctl/streaming/local_daemon.h"
#include "protocol/codec/json.h"
#include "solver/reconstruction/simulation.h"
#include "solver/support/clock.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { KEY_HTTP = 0x100, KEY_FAST };
enum { STEPS_A_ROW = 4, ANSWER_MS = 60000, SEED = 1 };

static const double step_s = 0.04, sensor_noise = 0.003;

/* A real plasma would not last long past its limit. */
static const double aftermath_s = 0.4;

struct demo {
	const char *http_port;
	bool fast, json;
	struct local_daemon daemon;
	struct simulation *simulation;
	struct margin_submitter *submitter;
	double unstable_s; /* of the first such verdict */
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct demo *demo = state->input;
	switch (key) {
	case KEY_HTTP:
		command_integer(state, "--http", value, 1, UINT16_MAX);
		demo->http_port = value;
		return 0;
	case KEY_FAST:
		demo->fast = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp demo_argp = {
	.options =
		(const struct argp_option[]){
			{"http", KEY_HTTP, "PORT", 0,
			 "Serve the live page, and repeat the discharge until Ctrl-C", 0},
			{"fast", KEY_FAST, NULL, 0, "Do not keep to real time", 0},
			{0},
		},
	.parser = parse_option,
	.doc = "See it all work: a simulated discharge, heated until it goes unstable.\v"
	       "Starts a private daemon, streams the sensors' readings to it, shows the margin "
	       "falling through zero, queries the log, and stops. It leaves nothing behind.",
};

static void say(const struct demo *demo, const char *text)
{
	if (!demo->json) {
		printf("\n%s\n", text);
		fflush(stdout);
	}
}

/* The margin as a bar on either side of an axis at zero. */
static void print_bar(double margin)
{
	enum { BELOW = 4, ABOVE = 14 };
	const double margin_per_mark = 0.125;
	double length = isnan(margin) ? 0 : copysign(ceil(fabs(margin) / margin_per_mark), margin);
	for (int i = -BELOW; i <= ABOVE; i++) {
		bool covered = i > 0 ? i <= length : i >= length;
		char mark = covered ? '#' : ' ';
		putchar(i == 0 ? '|' : mark);
	}
}

static void print_step(const struct verdict_message *answer)
{
	const struct margin_verdict *verdict = &answer->result;
	printf("%6.2f %6s %5s  %-8s %-7s %-10s %6s %5s ", answer->label.time_s,
	       cell_real("%.2f", verdict->equilibrium.beta_n).text,
	       cell_real("%.1f", answer->beta_n_limit).text,
	       verdict->reason ? cell_word(&reason_names, verdict->reason)
			       : cell_word(&outcome_names, verdict->verdict),
	       cell_word(&alarm_names, answer->alarm),
	       cell_word(&alarm_cause_names, answer->alarm_cause),
	       cell_real("%+.2f", verdict->margin).text,
	       cell_real("%.2f", verdict->margin_error).text);
	print_bar(answer->margin);
	putchar('\n');
}

static void note(struct demo *demo, const struct verdict_message *answer, int step)
{
	if (answer->result.verdict == MARGIN_UNSTABLE) {
		demo->unstable_s = fmin(demo->unstable_s, answer->label.time_s);
	}
	if (demo->json) {
		json_print_line(stdout, verdict_message_to_json(answer));
	} else if (step % STEPS_A_ROW == 0) {
		print_step(answer);
	}
	fflush(stdout);
}

static bool goes_on(const struct demo *demo, double time_s)
{
	return time_s < fmin(SIMULATION_END_S, demo->unstable_s + aftermath_s) &&
	       !command_interrupted();
}

static bool run_discharge(struct demo *demo)
{
	if (!demo->json) {
		puts("\nTIME_S BETA_N LIMIT  VERDICT  ALARM   CAUSE      MARGIN ERROR");
	}
	struct margin_magnetics magnetics;
	char bytes[WIRE_MESSAGE_BYTES_MAX];
	struct wire_buffer buffer = {bytes, sizeof bytes, 0};
	demo->unstable_s = NAN;
	int64_t start_ns = clock_mono_ns();
	for (int step = 1; goes_on(demo, step * step_s); step++) {
		double heating = simulation_default_heating(step * step_s);
		if (!simulation_step(demo->simulation, step_s, heating, &magnetics)) {
			continue;
		}
		double early_s = magnetics.time_s - 1e-9 * (clock_mono_ns() - start_ns);
		if (!demo->fast && early_s > 0) {
			usleep((useconds_t)(1e6 * early_s));
		}
		struct snapshot_message snapshot;
		margin_pack_magnetics(&magnetics, &buffer, &snapshot);
		struct verdict_message answer;
		if (margin_ask(demo->submitter, &snapshot, ANSWER_MS, &answer)) {
			note(demo, &answer, step);
		} else if (!command_interrupted()) {
			command_fail("%s", answer.result.detail);
			return false;
		}
	}
	return true;
}

static bool stream(struct demo *demo)
{
	char why[MARGIN_DETAIL_SIZE];
	demo->submitter = margin_submitter_open(&demo->daemon.address, why);
	if (!demo->submitter) {
		command_fail("%s", why);
		return false;
	}
	bool sound;
	do {
		say(demo,
		    "2. Streaming a simulated discharge. Its current ramps up, and from 1.5 s\n"
		    "   its heating raises beta_N towards the limit. From the sensors alone, the\n"
		    "   daemon reconstructs each equilibrium, judges it, and says what set the\n"
		    "   alarm. The margin is 0 at the limit, and 'marginal' within its error of "
		    "0.");
		if (demo->http_port && !demo->json) {
			printf("   Open http://127.0.0.1:%s/ to watch. Ctrl-C goes on to the "
			       "log.\n\n",
			       demo->http_port);
		}
		sound = run_discharge(demo);
		simulation_restart(demo->simulation);
	} while (sound && demo->http_port && !command_interrupted());
	margin_submitter_close(demo->submitter);
	return sound;
}

static int query(const struct demo *demo, int (*command)(struct invocation *), char **words)
{
	struct invocation invocation = {.argv = words, .state_dir = demo->daemon.directory};
	fputs("\n$ marginctl", stdout);
	while (words[invocation.argc]) {
		printf(" %s", words[invocation.argc++]);
	}
	putchar('\n');
	return command(&invocation);
}

static int conclude(const struct demo *demo)
{
	if (isnan(demo->unstable_s) && !command_interrupted()) {
		return command_fail("the discharge should have gone from stable to unstable");
	}
	if (demo->json) {
		return 0;
	}
	say(demo, "3. The daemon has stopped, and its log can still be queried.");
	int status = query(demo, command_shots, (char *[]){"shots", NULL});
	status |= query(demo, command_explain, (char *[]){"explain", "--shot", "1", NULL});
	if (command_interrupted()) {
		return status;
	}
	status |= query(demo, command_show, (char *[]){"show", "--verdict", "unstable", NULL});
	puts("\nTo see it in a browser: marginctl demo --http 8080");
	return status;
}

static int run_with_daemon(struct demo *demo)
{
	char why[MARGIN_DETAIL_SIZE];
	/* A patient deadline, so that a busy machine still shows the margin. */
	const char *options[] = {
		"--n",		 "1", "--deadline-ms", "10000", demo->http_port ? "--http" : NULL,
		demo->http_port, NULL};
	say(demo, "1. Starting margind for a simulated tokamak, to watch the n = 1 mode.");
	if (!local_daemon_start(&demo->daemon, NULL, options, simulation_machine(demo->simulation),
				why)) {
		return command_fail("%s", why);
	}
	bool streamed = stream(demo);
	bool stopped = local_daemon_stop(&demo->daemon);
	int status = streamed && stopped ? conclude(demo) : command_fail("the daemon failed");
	local_daemon_remove(&demo->daemon);
	return status;
}

int command_demo(struct invocation *invocation)
{
	struct demo demo = {0};
	command_parse(invocation, &demo_argp, &demo);
	demo.json = invocation->json;
	command_catch_interrupts();
	demo.simulation = command_need(simulation_create(SEED, sensor_noise));
	int status = run_with_daemon(&demo);
	simulation_destroy(demo.simulation);
	return status;
}
