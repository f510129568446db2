/* marginctl plan: what the solver would do, and how long it would take. */
#include "client/marginctl/command.h"
#include "protocol/codec/json.h"
#include "protocol/files/host_file.h"
#include "protocol/files/loader.h"
#include "protocol/settings/settings.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { KEY_DEADLINE = 0x500, KEY_CORES, KEY_NODES, KEY_MEMORY, KEY_MESSAGE, KEY_NETWORK };

struct request {
	struct settings settings;
	const char *path;
	struct margin_host described; /* zero where it is like this computer */
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;
	struct margin_host *host = &request->described;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &request->settings;
		return 0;
	case KEY_DEADLINE:
		request->settings.deadline_ms =
			command_real(state, "--deadline-ms", value, 0.1, 1e7);
		return 0;
	case KEY_CORES:
		host->cores = (int)command_integer(state, "--cores", value, 1, MARGIN_THREADS_MAX);
		return 0;
	case KEY_NODES:
		host->nodes = (int)command_integer(state, "--nodes", value, 1, 1024);
		return 0;
	case KEY_MEMORY:
		host->memory_gb_s = command_real(state, "--memory-gb-s", value, 0.1, 1e5);
		return 0;
	case KEY_MESSAGE:
		host->message_us = command_real(state, "--message-us", value, 0.01, 1e6);
		return 0;
	case KEY_NETWORK:
		host->network_gb_s = command_real(state, "--network-gb-s", value, 0.001, 1e4);
		return 0;
	case ARGP_KEY_NO_ARGS:
		return 0;
	default:
		return command_take_operand(key, value, state, &request->path);
	}
}

static void parse(struct invocation *invocation, struct request *request)
{
	const struct argp_option options[] = {
		{"deadline-ms", KEY_DEADLINE, "MS", 0,
		 "Plan for this deadline (default: the daemon's)", 0},
		{NULL, 0, NULL, 0, "To describe another computer with cores like these:", 1},
		{"cores", KEY_CORES, "N", 0, "Cores of each node", 1},
		{"nodes", KEY_NODES, "N", 0, "Nodes, each one MPI rank", 1},
		{"memory-gb-s", KEY_MEMORY, "RATE", 0,
		 "A node's memory bandwidth (default: this one's for each core, up to 200)", 1},
		{"message-us", KEY_MESSAGE, "US", 0, "Latency between nodes (default: 2)", 1},
		{"network-gb-s", KEY_NETWORK, "RATE", 0, "Bandwidth between nodes (default: 10)",
		 1},
		{0},
	};
	const struct argp_child children[] = {{settings_solver_argp(), 0, NULL, 0}, {0}};
	const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "[FILE]",
		.doc = "Print the matrices that the solver would build for a G-EQDSK file, or for "
		       "a "
		       "built-in plasma, and the time that they would take.\v"
		       "The plan runs to the first verdict for every n; a doubtful one is then "
		       "refined "
		       "while time remains. Exit status: 0 it fits the deadline, 1 it does not, 2 "
		       "a "
		       "usage error or refused input.\n\n"
		       "Examples:\n"
		       "  marginctl plan --deadline-ms 5 g145419.02100\n"
		       "  marginctl plan --n 20 --cores 16 --nodes 4",
		.children = children,
	};
	settings_default(&request->settings);
	command_parse(invocation, &argp, request);
}

static struct margin_host describe(struct margin_host host, const struct margin_host *described)
{
	if (described->cores) {
		double scaled = host.memory_gb_s * described->cores / host.cores;
		host.memory_gb_s = fmax(host.core_gb_s, fmin(scaled, 200));
		host.cores = described->cores;
	}
	host.nodes = described->nodes ? described->nodes : host.nodes;
	host.memory_gb_s = described->memory_gb_s > 0 ? described->memory_gb_s : host.memory_gb_s;
	host.message_us = described->message_us > 0 ? described->message_us : host.message_us;
	host.network_gb_s =
		described->network_gb_s > 0 ? described->network_gb_s : host.network_gb_s;
	return host;
}

static const char *factorisation_of(const struct margin_plan_step *step)
{
	return step->parts > step->elements ? "cyclic" : "lu";
}

static void print_json(const struct margin_plan *plan, const struct margin_host *host,
		       double deadline_ms)
{
	json_t *steps = json_array(), *stages = json_object();
	for (const struct margin_plan_step *step = plan->steps;
	     step < plan->steps + plan->step_count; step++) {
		json_array_append_new(steps,
				      json_pack("{si si si si ss si sf}", "n", step->n, "blocks",
						step->elements, "order", step->order, "block_size",
						step->harmonics, "factorisation",
						factorisation_of(step), "partitions", step->parts,
						"predicted_ms", step->predicted_ms));
	}
	for (int stage = 0; stage < MARGIN_STAGES; stage++) {
		json_object_set_new(stages, MARGIN_STAGE_NAMES[stage],
				    json_real(plan->predicted.ms[stage]));
	}
	json_print_line(stdout, json_pack("{sf sf sb sb so so so}", "predicted_ms",
					  plan->predicted_ms, "deadline_ms", deadline_ms, "fits",
					  plan->fits, "coarsened", plan->coarsened, "steps", steps,
					  "stages_ms", stages, "host", host_to_json(host)));
}

static void print_table(const struct margin_plan *plan, const struct margin_host *host,
			double deadline_ms)
{
	printf("  N  BLOCKS  ORDER  BLOCK_SIZE  FACTORISATION  PARTITIONS  PREDICTED_MS\n");
	for (const struct margin_plan_step *step = plan->steps;
	     step < plan->steps + plan->step_count; step++) {
		printf("%3d  %6d  %5d  %10d  %-13s  %10d  %12.2f\n", step->n, step->elements,
		       step->order, step->harmonics, factorisation_of(step), step->parts,
		       step->predicted_ms);
	}
	printf("\nSTAGE        PREDICTED_MS\n");
	for (int stage = 0; stage < MARGIN_STAGES; stage++) {
		printf("%-11s  %12.2f\n", MARGIN_STAGE_NAMES[stage], plan->predicted.ms[stage]);
	}
	printf("\n%.1f ms on %d x %d cores%s: that %s the deadline of %g ms.\n", plan->predicted_ms,
	       host->nodes, host->cores,
	       plan->coarsened ? ", at less than the usual resolution" : "",
	       plan->fits ? "fits" : "does NOT safely fit", deadline_ms);
}

static int plan_for(const struct invocation *invocation, const struct request *request,
		    const struct margin_snapshot *snapshot)
{
	static struct margin_verdict verdict;
	char directory[PATH_MAX];
	command_state_dir(invocation, directory, sizeof directory);
	double deadline_ms = request->settings.deadline_ms;
	struct margin_solver *solver =
		command_create_node_solver(request->settings, verdict.detail);
	struct margin_host host;
	struct margin_plan plan;
	bool made = solver && host_file_calibrate(directory, solver, verdict.detail);
	if (made) {
		host = describe(margin_solver_host(solver), &request->described);
		made = margin_solver_plan(solver, snapshot, &host, deadline_ms, &plan, &verdict);
	}
	margin_solver_destroy(solver);
	if (!made) {
		return command_fail("%s", verdict.detail);
	}
	(invocation->json ? print_json : print_table)(&plan, &host, deadline_ms);
	return !plan.fits;
}

int command_plan(struct invocation *invocation)
{
	struct request request = {0};
	parse(invocation, &request);
	char why[MARGIN_DETAIL_SIZE];
	struct loaded loaded = {0};
	if (request.path && !loader_read_one(request.path, &loaded, why)) {
		return command_fail("%s: %s", request.path, why);
	}
	int status =
		plan_for(invocation, &request, request.path ? &loaded.message.equilibrium : NULL);
	free(loaded.storage);
	return status;
}
