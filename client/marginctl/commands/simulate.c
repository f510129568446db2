/* marginctl simulate: writes the simulated discharge as files. */
#include "client/marginctl/command.h"
#include "protocol/codec/json.h"
#include "protocol/files/machine_file.h"
#include "protocol/geqdsk.h"
#include "protocol/messages/measurements.h"
#include "solver/reconstruction/simulation.h"

#include <limits.h>
#include <math.h>

enum { OUT_DIR = 0x400, RATE, NOISE, SEED, TRUTH };

struct request {
	const struct invocation *invocation;
	const char *out_dir;
	double rate_hz, noise;
	uint64_t seed;
	bool truth;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;
	switch (key) {
	case OUT_DIR:
		request->out_dir = value;
		return 0;
	case RATE:
		request->rate_hz = command_real(state, "--rate", value, 1, 1000);
		return 0;
	case NOISE:
		request->noise = command_real(state, "--noise", value, 0, 0.2);
		return 0;
	case SEED:
		request->seed = command_integer(state, "--seed", value, 0, INT64_MAX);
		return 0;
	case TRUTH:
		request->truth = true;
		return 0;
	case ARGP_KEY_END:
		if (!request->out_dir) {
			argp_error(state, "name a folder for the files with --out-dir");
		}
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option OPTIONS[] = {
	{"out-dir", OUT_DIR, "DIR", 0, "Where to write the files (required)", 0},
	{"rate", RATE, "HZ", 0, "Time slices a second, from 1 to 1000 (default 10)", 0},
	{"noise", NOISE, "SHARE", 0, "Each sensor's relative error (default 0.01)", 0},
	{"seed", SEED, "N", 0, "Chooses the noise (default 1)", 0},
	{"truth", TRUTH, NULL, 0, "Also write each true equilibrium, as truth-MILLISECONDS.geqdsk",
	 0},
	{0},
};

static const struct argp ARGP = {
	.options = OPTIONS,
	.parser = parse_option,
	.doc = "Write machine.json and measurements.jsonl for a simulated discharge.\v"
	       "It lasts five seconds: a current ramp, X-point formation, then heating that takes "
	       "the "
	       "plasma past its stability limit.\n\n"
	       "Example:\n"
	       "  marginctl simulate --out-dir shot --rate 100",
};

/* With no mark: a real machine's files have these names, and may have begun as copies of these. */
static bool open_named(const struct request *request, struct output_file *file, const char *name)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%s", request->out_dir, name);
	return command_output_open(request->invocation, file, path, NULL);
}

static bool write_truth(const struct request *request, const struct margin_snapshot *truth,
			const struct margin_magnetics *magnetics)
{
	char name[40];
	snprintf(name, sizeof name, "truth-%05ld.geqdsk", lround(1e3 * magnetics->time_s));
	struct output_file file;
	if (!open_named(request, &file, name)) {
		return false;
	}
	geqdsk_write(file.stream, truth, magnetics->shot, magnetics->time_s);
	return command_output_commit(&file);
}

static bool write_slices(const struct request *request, struct simulation *simulation, FILE *stream)
{
	struct margin_magnetics magnetics = {.time_s = 0};
	for (double step_s = 0; magnetics.time_s <= SIMULATION_END_S;) {
		double heating = simulation_default_heating(magnetics.time_s + step_s);
		bool has_plasma = simulation_step(simulation, step_s, heating, &magnetics);
		if (has_plasma && request->truth &&
		    !write_truth(request, simulation_export(simulation), &magnetics)) {
			return false;
		}
		json_print_line(stream, measurements_encode(&magnetics));
		step_s = 1 / request->rate_hz;
	}
	return true;
}

static bool write_discharge(const struct request *request, struct simulation *simulation)
{
	struct output_file machine = {0}, slices = {0};
	bool written = open_named(request, &machine, "machine.json") &&
		       open_named(request, &slices, "measurements.jsonl") &&
		       write_slices(request, simulation, slices.stream);
	if (written) {
		machine_file_write(machine.stream, simulation_machine(simulation));
		written = command_output_commit(&slices) && command_output_commit(&machine);
	}
	command_output_discard(&machine);
	command_output_discard(&slices);
	return written;
}

int command_simulate(struct invocation *invocation)
{
	struct request request = {
		.invocation = invocation, .rate_hz = 10, .noise = 0.01, .seed = 1};
	command_parse(invocation, &ARGP, &request);
	if (!command_make_folder(request.out_dir)) {
		return EXIT_REFUSED;
	}
	struct simulation *simulation =
		command_need(simulation_create(request.seed, request.noise));
	bool written = write_discharge(&request, simulation);
	simulation_destroy(simulation);
	return written ? 0 : EXIT_REFUSED;
}
