/* marginctl analyze: solves files in this process. */
#include "client/marginctl/command.h"
#include "client/marginctl/output/csv.h"
#include "client/marginctl/output/print.h"
#include "client/marginctl/output/progress.h"
#include "client/marginctl/output/report/outputs.h"
#include "protocol/files/machine_file.h"
#include "solver/checks/checker.h"
#include "solver/support/numeric.h"
#include "solver/support/team.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* From this many snapshots on, one for each core is quicker than all cores for each. */
enum { LONG_BATCH = 16 };
enum { KEY_CSV = 0x400, KEY_MACHINE };

enum view { VIEW_FULL, VIEW_TABLE, VIEW_CSV, VIEW_JSON };

struct result {
	long index, expected; /* its place among all snapshots, and their number as then known */
	const char *path;
	struct verdict_message message;
	struct output_texts texts;
	struct result *next;
};

/* What each member of the team solves with. */
struct tools {
	struct margin_solver *solver;
	struct margin_checker *checker;
};

struct analysis {
	struct settings settings;
	struct outputs outputs;
	const char *const *paths;
	int path_count, path_width;
	enum view view;
	const char *machine_path;
	struct tools tools[MARGIN_THREADS_MAX];

	pthread_mutex_t input_lock; /* over the next two */
	struct loader *loader;
	long taken;

	pthread_mutex_t output_lock; /* over the rest, and standard output */
	struct result *waiting;	     /* for an earlier one to be printed; in order */
	long printed;
	int status;
	struct progress progress;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct analysis *analysis = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &analysis->settings;
		state->child_inputs[1] = &analysis->outputs;
		return 0;
	case ARGP_KEY_ARGS:
		analysis->paths = (const char *const *)state->argv + state->next;
		analysis->path_count = state->argc - state->next;
		return 0;
	case KEY_CSV:
		analysis->view = VIEW_CSV;
		return 0;
	case KEY_MACHINE:
		analysis->machine_path = value;
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_error(state, "name at least one file or folder");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static void parse(struct invocation *invocation, struct analysis *analysis)
{
	static const struct argp_option options[] = {
		{"csv", KEY_CSV, NULL, 0, "Print a table for a spreadsheet", 0},
		{"machine", KEY_MACHINE, "FILE", 0,
		 "The machine description, for the vertical check", 0},
		{0}};
	const struct argp_child children[] = {
		{settings_solver_argp(), 0, NULL, 0}, {&outputs_argp, 0, NULL, 0}, {0}};
	const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "SOURCE...",
		.doc = "Solve equilibria here, with no daemon and no deadline.\v"
		       "A SOURCE is a G-EQDSK file, an OMAS JSON file, a recording, a folder of "
		       "these, "
		       "or - for standard input. Prints one result a snapshot, in order. Exit "
		       "status: "
		       "0 stable, 1 unstable, 2 a usage error or refused input, 3 any other "
		       "unknown; "
		       "with several snapshots, the highest.\n\n"
		       "Examples:\n"
		       "  marginctl analyze g145419.02100\n"
		       "  marginctl analyze --n 1 --wall conformal:0.3 --csv shot/ > shot.csv\n"
		       "  marginctl analyze --report scan.html scan/*",
		.children = children,
	};
	settings_default(&analysis->settings);
	command_parse(invocation, &argp, analysis);
	if (invocation->json && analysis->view == VIEW_CSV) {
		exit(command_fail("choose one of --csv and --json"));
	}
	analysis->view = invocation->json ? VIEW_JSON : analysis->view;
}

static void print_heading_of(const struct analysis *analysis)
{
	if (analysis->view == VIEW_CSV) {
		csv_print_file_heading(&analysis->settings.solver);
	} else if (analysis->view == VIEW_TABLE) {
		printf("%-*s %8s  %-8s %6s %6s %7s  %s\n", analysis->path_width, "FILE", "TIME_S",
		       "VERDICT", "BETA_N", "Q95", "MS", "MARGINS");
	}
}

static void print_result(const struct analysis *analysis, const struct result *result)
{
	const struct verdict_message *message = &result->message;
	const struct margin_verdict *verdict = &message->result;
	switch (analysis->view) {
	case VIEW_JSON:
		print_file_json(result->path, message);
		break;
	case VIEW_CSV:
		csv_print_file_row(result->path, message, &analysis->settings.solver);
		break;
	case VIEW_FULL:
		print_text(result->path, 0);
		fputs(": ", stdout);
		print_verdict(message);
		break;
	case VIEW_TABLE:
		print_text(result->path, analysis->path_width);
		printf(" %8s  %-8s %6s %6s %7s", cell_real("%.4f", message->label.time_s).text,
		       cell_word(&outcome_names, verdict->verdict),
		       cell_real("%.2f", verdict->equilibrium.beta_n).text,
		       cell_real("%.2f", verdict->equilibrium.q95).text,
		       cell_real("%.2f", verdict->elapsed_ms).text);
		print_modes_briefly(verdict);
		break;
	}
}

/* Takes over the result, and prints all whose turn has come. */
static void deliver(struct analysis *analysis, struct result *result)
{
	pthread_mutex_lock(&analysis->output_lock);
	struct result **place = &analysis->waiting;
	while (*place && (*place)->index < result->index) {
		place = &(*place)->next;
	}
	result->next = *place;
	*place = result;
	progress_clear(&analysis->progress);
	while ((result = analysis->waiting) && result->index == analysis->printed) {
		analysis->waiting = result->next;
		analysis->printed++;
		analysis->progress.total = result->expected;
		print_result(analysis, result);
		outputs_append(&analysis->outputs, result->texts);
		analysis->status = command_exit_for(analysis->status, &result->message.result);
		free(result);
	}
	fflush(stdout);
	progress_show(&analysis->progress, analysis->printed);
	pthread_mutex_unlock(&analysis->output_lock);
}

/* Solves the next snapshot, or gives its refusal. NULL when none is left. */
static struct result *solve_next(struct analysis *analysis, struct tools tools)
{
	char why[MARGIN_DETAIL_SIZE];
	struct loaded loaded;
	struct result *result = command_need(malloc(sizeof *result));
	pthread_mutex_lock(&analysis->input_lock);
	enum loader_step step = command_next_equilibrium(analysis->loader, &loaded, why);
	result->index = analysis->taken++;
	result->expected = loader_expected(analysis->loader);
	pthread_mutex_unlock(&analysis->input_lock);
	if (step == LOADER_END) {
		free(result);
		return NULL;
	}
	struct verdict_message *message = &result->message;
	verdict_message_clear(message);
	if (step == LOADER_SNAPSHOT) {
		struct margin_verdict verdict;
		struct margin_check_call call = {.time_s = loaded.message.label.time_s};
		margin_solve(tools.solver, &loaded.message.equilibrium, NULL, &verdict);
		margin_check(tools.checker, &loaded.message.equilibrium, &call, &verdict);
		verdict_message_set_result(message, &verdict);
	} else {
		margin_verdict_refuse(&message->result, MARGIN_REASON_BAD_INPUT, "%s", why);
	}
	message->label = loaded.message.label;
	settings_name_in_verdict(&analysis->settings, message);
	result->path = loaded.path;
	result->texts = outputs_prepare(&analysis->outputs, result->index, loaded.path,
					tools.solver, message);
	free(loaded.storage);
	return result;
}

static void work(void *context, int task, int member)
{
	(void)task;
	struct analysis *analysis = context;
	struct result *result;
	while ((result = solve_next(analysis, analysis->tools[member]))) {
		deliver(analysis, result);
	}
}

static int analyze_all(const struct invocation *invocation, struct analysis *analysis,
		       struct team *team)
{
	long expected = loader_expected(analysis->loader);
	if (!outputs_open(&analysis->outputs, invocation, &analysis->settings, expected)) {
		return EXIT_REFUSED;
	}
	if (analysis->view == VIEW_FULL && expected > 1) {
		analysis->view = VIEW_TABLE;
	}
	analysis->path_width = int_max(loader_path_width(analysis->loader), strlen("FILE"));
	print_heading_of(analysis);
	analysis->progress = progress_start(expected);
	team_run(team, team_size(team), work, analysis);
	progress_clear(&analysis->progress);
	if (!outputs_close(&analysis->outputs)) {
		return EXIT_REFUSED;
	}
	/* Status 0 says "stable", which nothing here has earned. */
	return analysis->printed > 0 ? analysis->status : command_fail("found no equilibrium");
}

/* NULL when one solver should have all the cores, as it should at sizes that fill the memory. */
static struct team *team_for_batch(long count, const struct margin_options *options)
{
	if (count < LONG_BATCH || options->elements || options->harmonics ||
	    options->backend != MARGIN_BACKEND_CPU) {
		return NULL;
	}
	return team_create(options->threads);
}

static int analyze_with(const struct invocation *invocation, struct analysis *analysis,
			struct margin_options options, const struct margin_machine *machine)
{
	char why[MARGIN_DETAIL_SIZE];
	struct team *team = team_for_batch(loader_expected(analysis->loader), &options);
	options.threads = team ? 1 : options.threads;
	bool made = true;
	for (int member = 0; made && member < team_size(team); member++) {
		struct tools *tools = &analysis->tools[member];
		tools->solver = margin_solver_create(&options, why);
		tools->checker =
			tools->solver ? margin_checker_create(tools->solver, machine, why) : NULL;
		made = tools->checker != NULL;
	}
	int status = made ? analyze_all(invocation, analysis, team) : command_fail("%s", why);
	for (int member = 0; member < team_size(team); member++) {
		margin_checker_destroy(analysis->tools[member].checker);
		margin_solver_destroy(analysis->tools[member].solver);
	}
	team_destroy(team);
	return status;
}

int command_analyze(struct invocation *invocation)
{
	struct analysis analysis = {.input_lock = PTHREAD_MUTEX_INITIALIZER,
				    .output_lock = PTHREAD_MUTEX_INITIALIZER};
	parse(invocation, &analysis);
	char why[MARGIN_DETAIL_SIZE];
	struct margin_options options;
	if (!settings_load_solver(&analysis.settings, &options, why)) {
		return command_fail("%s", why);
	}
	command_join_ranks(&options);
	analysis.loader = command_need(loader_open(analysis.paths, analysis.path_count));
	const char *path = analysis.machine_path;
	struct margin_machine *machine = path ? machine_file_read(path, why) : NULL;
	int status = path && !machine ? command_fail("%s: %s", path, why)
				      : analyze_with(invocation, &analysis, options, machine);
	machine_file_free(machine);
	settings_release_solver(&options);
	loader_close(analysis.loader);
	return status;
}
