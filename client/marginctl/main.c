/* marginctl: finds the command that was asked for and runs it. */
#include "client/marginctl/command.h"
#include "solver/cluster.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *argp_program_version = "marginctl " MARGIND_VERSION;

static const struct command {
	const char *name, *summary;
	int (*run)(struct invocation *invocation);
} commands[] = {
	{"demo", "See it all work, on a simulated discharge", command_demo},
	{"analyze", "Solve equilibrium files here, with no daemon", command_analyze},
	{"limit", "Find the beta_N at which a plasma would go unstable", command_limit},
	{"reconstruct", "Fit and solve magnetic measurements here", command_reconstruct},
	{"simulate", "Write the measurements of a simulated discharge", command_simulate},
	{"submit", "Send a snapshot to the daemon and print its verdict", command_submit},
	{"replay", "Stream files or a recording, and report the latency", command_replay},
	{"watch", "Follow verdicts as they come", command_watch},
	{"status", "Show the daemon's health, counters and settings", command_status},
	{"explain", "Tell what happened in a shot, and why it warned", command_explain},
	{"history", "List logged verdicts", command_history},
	{"shots", "List logged shots, with the least margin of each", command_shots},
	{"show", "Show one logged verdict in full", command_show},
	{"events", "List the daemon's starts, stops and gaps", command_events},
	{"reload", "Make the daemon read its configuration again", command_reload},
	{"plan", "Predict what the solver would do, and its time", command_plan},
	{"tune", "Measure this computer for those predictions", command_tune},
	{"keygen", "Make a key pair for use over a network", command_keygen},
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static const struct command *find_command(const char *name)
{
	for (int i = 0; i < COMMAND_COUNT; i++) {
		if (strcmp(commands[i].name, name) == 0) {
			return &commands[i];
		}
	}
	return NULL;
}

static error_t parse_up_to_command(int key, char *value, struct argp_state *state)
{
	struct invocation *invocation = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = invocation;
		return 0;
	case ARGP_KEY_ARG:
		if (!find_command(value)) {
			argp_error(state, "there is no command '%s'", value);
		}
		invocation->argv = state->argv + state->next - 1;
		invocation->argc = state->argc - state->next + 1;
		state->next = state->argc;
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_state_help(state, stderr, ARGP_HELP_STD_HELP & ~ARGP_HELP_EXIT_OK);
		exit(EXIT_REFUSED);
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static char *list_commands(int key, const char *text, void *input)
{
	(void)input;
	char *listing;
	size_t size;
	FILE *stream =
		key == ARGP_KEY_HELP_PRE_DOC && text ? open_memstream(&listing, &size) : NULL;
	if (!stream) {
		return (char *)text;
	}
	fprintf(stream, "%s\n\nCommands:", text);
	for (int i = 0; i < COMMAND_COUNT; i++) {
		fprintf(stream, "\n  %-13s%s", commands[i].name, commands[i].summary);
	}
	fclose(stream);
	return listing;
}

static void parse(int argc, char **argv, struct invocation *invocation)
{
	const struct argp_child children[] = {
		{&command_shared_argp, 0, "Options of every command:", -2}, {0}};
	const struct argp argp = {
		.parser = parse_up_to_command,
		.args_doc = "COMMAND [ARGUMENT...]",
		.doc = "Judge the ideal-MHD stability of tokamak plasmas, here or through "
		       "margind.\v"
		       "'marginctl COMMAND --help' describes a command. New here? Try 'marginctl "
		       "demo'.",
		.children = children,
		.help_filter = list_commands,
	};
	argp_err_exit_status = EXIT_REFUSED;
	if (argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, invocation)) {
		exit(EXIT_REFUSED);
	}
}

int main(int argc, char **argv)
{
	struct invocation invocation = {0};
	parse(argc, argv, &invocation);
	const struct command *command = find_command(invocation.argv[0]);

	/* argp takes the name for its messages from argv[0]. */
	static char title[64];
	snprintf(title, sizeof title, "marginctl %s", command->name);
	invocation.argv[0] = title;

	int status = command->run(&invocation);
	if (fflush(stdout) != 0 || ferror(stdout)) {
		status = command_fail("cannot write the output: %s", strerror(errno));
	}
	margin_cluster_leave(status);
	return status;
}
