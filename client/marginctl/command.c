#include "client/marginctl/command.h"

#include "protocol/codec/text.h"
#include "protocol/store/directories.h"
#include "solver/cluster.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { ASK_TIMEOUT_MS = 500 };
enum {
	KEY_JSON = 0x7000,
	KEY_FORCE,
	KEY_RUNTIME_DIR,
	KEY_STATE_DIR,
	KEY_ENDPOINT,
	KEY_SERVER_KEY,
	KEY_KEY
};

static const struct argp_option shared_options[] = {
	{"json", KEY_JSON, NULL, 0, "Print one JSON object a line", 0},
	{"force", KEY_FORCE, NULL, 0, "Go ahead where a file or a live verdict would be replaced",
	 0},
	{"runtime-dir", KEY_RUNTIME_DIR, "DIR", 0,
	 "Where the daemon's sockets are (default: your own daemon's, else the system's)", 0},
	{"state-dir", KEY_STATE_DIR, "DIR", 0, "Where its log is (default: likewise)", 0},
	{"endpoint", KEY_ENDPOINT, "URL", 0,
	 "Reach the daemon's socket for this command over the network: tcp://HOST:PORT", 0},
	{"server-key", KEY_SERVER_KEY, "FILE", 0, "The daemon's public key, for CURVE", 0},
	{"key", KEY_KEY, "FILE", 0, "Your secret key, for CURVE", 0},
	{0},
};

static error_t parse_shared(int key, char *value, struct argp_state *state)
{
	struct invocation *invocation = state->input;
	switch (key) {
	case KEY_JSON:
		invocation->json = true;
		return 0;
	case KEY_FORCE:
		invocation->force = true;
		return 0;
	case KEY_RUNTIME_DIR:
		invocation->address.runtime_dir = value;
		return 0;
	case KEY_STATE_DIR:
		invocation->state_dir = value;
		return 0;
	case KEY_ENDPOINT:
		invocation->address.endpoint = value;
		return 0;
	case KEY_SERVER_KEY:
		invocation->address.server_key_file = value;
		return 0;
	case KEY_KEY:
		invocation->address.secret_key_file = value;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp command_shared_argp = {.options = shared_options, .parser = parse_shared};

static error_t hand_out_inputs(int key, char *value, struct argp_state *state)
{
	(void)value;
	if (key != ARGP_KEY_INIT) {
		return ARGP_ERR_UNKNOWN;
	}
	void **inputs = state->input;
	state->child_inputs[0] = inputs[0];
	state->child_inputs[1] = inputs[1];
	return 0;
}

void command_parse(struct invocation *invocation, const struct argp *argp, void *input)
{
	const struct argp_child children[] = {
		{argp, 0, NULL, 0},
		{&command_shared_argp, 0, "Options of every command:", -2},
		{0},
	};
	const struct argp both = {.parser = hand_out_inputs, .children = children};
	void *inputs[] = {input, invocation};
	if (argp_parse(&both, invocation->argc, invocation->argv, 0, NULL, inputs)) {
		exit(EXIT_REFUSED);
	}
}

/* NULL when no daemon answers. */
static const char *ask_state_dir(const struct margin_address *address, struct status *status)
{
	char why[MARGIN_DETAIL_SIZE];
	if (!margin_control(address, CONTROL_STATUS, ASK_TIMEOUT_MS, status, why)) {
		return NULL;
	}
	for (int i = 0; i < status->settings.count; i++) {
		const struct status_pair *pair = &status->settings.pairs[i];
		if (strcmp(pair->name, "state-dir") == 0 && pair->value[0] == '/') {
			return pair->value;
		}
	}
	return NULL;
}

void command_state_dir(const struct invocation *invocation, char *path, size_t size)
{
	/* Whoever names a daemon by its sockets means its log too, not the usual one's. */
	struct status status;
	const char *runtime_dir =
		invocation->address.endpoint ? NULL : invocation->address.runtime_dir;
	const char *known = invocation->state_dir;
	if (!known && runtime_dir) {
		known = ask_state_dir(&invocation->address, &status);
	}
	if (known) {
		snprintf(path, size, "%s", known);
		return;
	}
	directory_find(DIRECTORY_STATE, path, size);
	if (runtime_dir) {
		command_fail("no daemon in %s names its state directory, so using %s", runtime_dir,
			     path);
	}
}

error_t command_take_operand(int key, char *value, struct argp_state *state, const char **operand)
{
	if (key == ARGP_KEY_NO_ARGS) {
		argp_usage(state);
	}
	if (key != ARGP_KEY_ARG || state->arg_num > 0) {
		return ARGP_ERR_UNKNOWN;
	}
	*operand = value;
	return 0;
}

int64_t command_integer(const struct argp_state *state, const char *option, const char *text,
			int64_t low, int64_t high)
{
	char *end;
	errno = 0;
	int64_t value = strtoll(text, &end, 10);
	if (errno || end == text || *end || value < low || value > high) {
		argp_error(state, "%s should be a whole number from %" PRId64 " to %" PRId64,
			   option, low, high);
	}
	return value;
}

double command_real(const struct argp_state *state, const char *option, const char *text,
		    double low, double high)
{
	char *end;
	double value = strtod(text, &end);
	if (end == text || *end || !(value >= low && value <= high)) {
		argp_error(state, "%s should be a number from %g to %g", option, low, high);
	}
	return value;
}

int command_fail(const char *format, ...)
{
	char raw[4096], clean[sizeof raw];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(raw, sizeof raw, format, arguments);
	va_end(arguments);
	text_clean(clean, sizeof clean, raw, strlen(raw));
	fflush(stdout);
	fprintf(stderr, "marginctl: %s\n", clean);
	return EXIT_REFUSED;
}

void *command_need(void *memory)
{
	if (!memory) {
		exit(command_fail("out of memory"));
	}
	return memory;
}

bool command_make_folder(const char *path)
{
	char *partial = command_need(strdup(path));
	for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(partial, 0777);
		*slash = '/';
	}
	free(partial);
	return mkdir(path, 0777) == 0 || errno == EEXIST ||
	       !command_fail("%s: %s", path, strerror(errno));
}

enum loader_step command_next_equilibrium(struct loader *loader, struct loaded *loaded,
					  char why[MARGIN_DETAIL_SIZE])
{
	for (;;) {
		enum loader_step step = loader_next(loader, loaded, why);
		if (step != LOADER_END && loaded->message.kind == SNAPSHOT_MAGNETICS) {
			bool is_recorded = loaded->received_mono_ns != 0;
			step = loaded->in_folder && !is_recorded ? LOADER_PASSED_OVER
								 : LOADER_REFUSED;
			text_fail(why, "it holds measurements, which need 'marginctl reconstruct'");
			free(loaded->storage);
			loaded->storage = NULL;
			if (!is_recorded) {
				loader_skip_file(loader);
			}
		}
		if (step != LOADER_PASSED_OVER) {
			return step;
		}
		command_fail("passing over %s: %s", loaded->path, why);
	}
}

int command_exit_for(int status, const struct margin_verdict *verdict)
{
	int own = EXIT_UNKNOWN;
	if (verdict->verdict == MARGIN_STABLE) {
		own = EXIT_STABLE;
	} else if (verdict->verdict == MARGIN_UNSTABLE) {
		own = EXIT_UNSTABLE;
	} else if (verdict->reason == MARGIN_REASON_BAD_INPUT) {
		own = EXIT_REFUSED;
	}
	return own > status ? own : status;
}

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number)
{
	(void)signal_number;
	interrupted = 1;
}

void command_catch_interrupts(void)
{
	const struct sigaction action = {.sa_handler = note_interrupt};
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

bool command_interrupted(void)
{
	return interrupted;
}

void command_join_ranks(const struct margin_options *options)
{
	char why[MARGIN_DETAIL_SIZE];
	int rank = options->backend == MARGIN_BACKEND_MPI ? margin_cluster_join(why) : 0;
	if (rank != 0) {
		bool served = rank > 0 && margin_cluster_serve(options, why);
		int status = served ? EXIT_SUCCESS : command_fail("%s", why);
		margin_cluster_leave(status);
		exit(status);
	}
}

struct margin_solver *command_create_node_solver(struct settings settings,
						 char why[MARGIN_DETAIL_SIZE])
{
	if (settings.solver.backend == MARGIN_BACKEND_MPI) {
		settings.solver.backend = MARGIN_BACKEND_CPU;
	}
	return settings_create_solver(&settings, why);
}
