/* marginctl analyze: solves files in this process. */
#include "client/marginctl/command.h"
#include "client/marginctl/output/print.h"
#include "client/marginctl/output/progress.h"
#include "client/marginctl/output/report/outputs.h"
#include "protocol/files/measurement_file.h"
#include "protocol/geqdsk.h"
#include "protocol/settings/settings.h"
#include "solver/margin.h"
#include "solver/support/team.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* From this many files on, a file for each core is quicker than all cores for each file. */
enum { LONG_BATCH = 16 };

struct result {
	struct verdict_message message;
	struct output_texts texts;
};

struct analysis {
	struct settings settings;
	struct outputs outputs;
	char **paths;
	int count, path_width;
	bool json;
	struct margin_solver *solvers[MARGIN_THREADS_MAX]; /* one for each member of the team */

	pthread_mutex_t lock;	 /* over the rest, and standard output */
	struct result **results; /* those that wait for an earlier file to be printed */
	int printed, status;
	struct progress progress;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	(void)value;
	struct analysis *analysis = state->input;
	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &analysis->settings;
		state->child_inputs[1] = &analysis->outputs;
		return 0;
	case ARGP_KEY_ARGS:
		analysis->paths = state->argv + state->next;
		analysis->count = state->argc - state->next;
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_error(state, "name at least one G-EQDSK file");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static void parse(struct invocation *invocation, struct analysis *analysis)
{
	const struct argp_child children[] = {
		{settings_solver_argp(), 0, NULL, 0}, {&outputs_argp, 0, NULL, 0}, {0}};
	const struct argp argp = {
		.parser = parse_option,
		.args_doc = "FILE...",
		.doc = "Solve G-EQDSK files here, with no daemon and no deadline.\v"
		       "Prints one result a file, in order. Exit status: 0 stable, 1 unstable, 2 a "
		       "usage error or refused input, 3 any other unknown; with several files, the "
		       "highest.\n\n"
		       "Examples:\n"
		       "  marginctl analyze g145419.02100\n"
		       "  marginctl analyze --n 1 --wall conformal:0.3 --json scan/*\n"
		       "  marginctl analyze --report scan.html scan/*",
		.children = children,
	};
	settings_default(&analysis->settings);
	command_parse(invocation, &argp, analysis);
	analysis->json = invocation->json;
}

static void solve_file(struct margin_solver *solver, const char *path,
		       struct verdict_message *message)
{
	char why[MARGIN_DETAIL_SIZE];
	struct geqdsk file;
	verdict_message_clear(message);
	if (!geqdsk_read(path, &file, why)) {
		margin_verdict_refuse(&message->result, MARGIN_REASON_BAD_INPUT, "%s%s", why,
				      measurement_file_is_named(path)
					      ? "; for measurements use 'marginctl reconstruct'"
					      : "");
		return;
	}
	struct margin_verdict verdict;
	margin_solve(solver, &file.snapshot, NULL, &verdict);
	verdict_message_set_result(message, &verdict);
	message->label.shot = file.shot;
	message->label.time_s = file.time_s;
	geqdsk_free(&file);
}

static void print_result(const struct analysis *analysis, const char *path,
			 const struct verdict_message *message)
{
	const struct margin_verdict *verdict = &message->result;
	if (analysis->json) {
		print_file_json(path, message);
	} else if (analysis->count == 1) {
		print_text(path, 0);
		fputs(": ", stdout);
		print_verdict(message);
	} else {
		print_text(path, analysis->path_width);
		printf("  %-8s %6s %6s %7s", cell_word(&outcome_names, verdict->verdict),
		       cell_real("%.2f", verdict->equilibrium.beta_n).text,
		       cell_real("%.2f", verdict->equilibrium.q95).text,
		       cell_real("%.2f", verdict->elapsed_ms).text);
		print_modes_briefly(verdict);
	}
}

static void analyze_file(void *context, int index, int member)
{
	struct analysis *analysis = context;
	struct margin_solver *solver = analysis->solvers[member];
	struct result *result = command_need(malloc(sizeof *result));
	solve_file(solver, analysis->paths[index], &result->message);
	settings_name_in_verdict(&analysis->settings, &result->message);
	result->texts = outputs_prepare(&analysis->outputs, index, solver, &result->message);

	pthread_mutex_lock(&analysis->lock);
	analysis->results[index] = result;
	progress_clear(&analysis->progress);
	while (analysis->printed < analysis->count && analysis->results[analysis->printed]) {
		result = analysis->results[analysis->printed];
		print_result(analysis, analysis->paths[analysis->printed++], &result->message);
		outputs_append(&analysis->outputs, result->texts);
		analysis->status = command_exit_for(analysis->status, &result->message.result);
		free(result);
	}
	fflush(stdout);
	progress_show(&analysis->progress, analysis->printed);
	pthread_mutex_unlock(&analysis->lock);
}

static void analyze_files(struct analysis *analysis, struct team *team)
{
	if (analysis->count > 1 && !analysis->json) {
		analysis->path_width = (int)strlen("FILE");
		for (int i = 0; i < analysis->count; i++) {
			int width = (int)strlen(analysis->paths[i]);
			analysis->path_width =
				width > analysis->path_width ? width : analysis->path_width;
		}
		printf("%-*s  %-8s %6s %6s %7s  %s\n", analysis->path_width, "FILE", "VERDICT",
		       "BETA_N", "Q95", "MS", "MARGINS");
	}
	analysis->results = command_need(calloc(analysis->count, sizeof(struct result *)));
	analysis->progress = progress_start(analysis->count);
	team_run(team, analysis->count, analyze_file, analysis);
	progress_clear(&analysis->progress);
	free(analysis->results);
}

/* NULL when one solver should have all the cores, as it should at sizes that fill the memory. */
static struct team *team_for_batch(int count, const struct margin_options *options)
{
	if (count < LONG_BATCH || options->elements || options->harmonics ||
	    options->backend != MARGIN_BACKEND_CPU) {
		return NULL;
	}
	return team_create(options->threads);
}

int command_analyze(struct invocation *invocation)
{
	struct analysis analysis = {.lock = PTHREAD_MUTEX_INITIALIZER};
	parse(invocation, &analysis);
	char why[MARGIN_DETAIL_SIZE];
	struct margin_options options;
	if (!settings_load_solver(&analysis.settings, &options, why)) {
		return command_fail("%s", why);
	}
	command_join_ranks(&options);
	struct team *team = team_for_batch(analysis.count, &options);
	options.threads = team ? 1 : options.threads;
	int made = 0;
	while (made < team_size(team) &&
	       (analysis.solvers[made] = margin_solver_create(&options, why))) {
		made++;
	}
	settings_release_solver(&options);

	if (made < team_size(team)) {
		analysis.status = command_fail("%s", why);
	} else if (outputs_open(&analysis.outputs, &analysis.settings, analysis.paths,
				analysis.count)) {
		analyze_files(&analysis, team);
		analysis.status = outputs_close(&analysis.outputs) ? analysis.status : EXIT_REFUSED;
	} else {
		analysis.status = EXIT_REFUSED;
	}
	while (made > 0) {
		margin_solver_destroy(analysis.solvers[--made]);
	}
	team_destroy(team);
	return analysis.status;
}
