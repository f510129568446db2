/* marginctl limit: how far the pressure of a plasma may be raised. */
#include "solver/limit/limit.h"
#include "client/marginctl/command.h"
#include "client/marginctl/output/print.h"
#include "protocol/codec/json.h"
#include "protocol/codec/text.h"
#include "protocol/files/loader.h"
#include "protocol/messages/limits_json.h"
#include "protocol/settings/settings.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct request {
	struct settings settings;
	const char *const *paths;
	int count;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	(void)value;
	struct request *request = state->input;
	if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = &request->settings;
	} else if (key == ARGP_KEY_ARGS) {
		request->paths = (const char *const *)state->argv + state->next;
		request->count = state->argc - state->next;
	} else if (key == ARGP_KEY_NO_ARGS) {
		argp_error(state, "name at least one G-EQDSK file");
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void parse(struct invocation *invocation, struct request *request)
{
	const struct argp_child children[] = {{settings_solver_argp(), 0, NULL, 0}, {0}};
	const struct argp argp = {
		.parser = parse_option,
		.args_doc = "FILE...",
		.doc = "Find the beta_N at which the plasma in a G-EQDSK file would go unstable if "
		       "its pressure were scaled at fixed shape and q profile.\v"
		       "Gives a limit for each n; with --wall, both with and without the wall. "
		       "Exit "
		       "status: 0 answered, 2 a usage error or refused input, 3 some limit is "
		       "unknown; with several files, the highest.\n\n"
		       "Examples:\n"
		       "  marginctl limit g145419.02100\n"
		       "  marginctl limit --n 1 --wall conformal:0.3 --json g145419.02100",
		.children = children,
	};
	settings_default(&request->settings);
	command_parse(invocation, &argp, request);
}

static void print_json(const char *path, const struct margin_limits *limits)
{
	char clean[PATH_MAX];
	text_clean(clean, sizeof clean, path, strlen(path));
	json_t *line = json_pack("{ss}", "file", clean);
	json_object_update_new(line, limits_to_json(limits));
	json_print_line(stdout, line);
}

static void print_limit(int n, const char *wall, const struct margin_limit *limit, double beta_n)
{
	printf("%3d  %-4s  %12s  %5s  %10s  %s%s%s\n", n, wall,
	       cell_real("%.2f", limit->beta_n).text, cell_real("%.2f", limit->beta_n_error).text,
	       cell_real("%.0f%%", 100 * beta_n / limit->beta_n).text,
	       limit->kind ? cell_word(&kind_names, limit->kind) : "",
	       limit->kind && limit->detail[0] ? "; " : "", limit->detail);
}

static void print_least(const char *condition, double beta_n_limit, double error)
{
	if (beta_n_limit > 0) {
		printf("; %sthe limit is %.2f +- %.2f", condition, beta_n_limit, error);
	} else {
		printf("; %s%s", condition,
		       isnan(beta_n_limit) ? "no limit was found"
					   : "no lower pressure was found stable");
	}
}

static void print_table(const char *path, const struct margin_limits *limits)
{
	print_text(path, 0);
	if (limits->reason) {
		printf(": unknown (%s): ", cell_word(&reason_names, limits->reason));
		print_text(limits->detail, 0);
	} else {
		printf(": beta_N is %.2f", limits->beta_n);
		print_least(limits->has_wall ? "with no wall, " : "", limits->beta_n_limit_no_wall,
			    limits->beta_n_limit_error_no_wall);
		if (limits->has_wall) {
			print_least("with the wall, ", limits->beta_n_limit,
				    limits->beta_n_limit_error);
		}
	}
	printf(limits->mode_count ? "\n  N  WALL  BETA_N_LIMIT  ERROR  SHARE_USED  MODE\n" : "\n");
	for (int i = 0; i < limits->mode_count; i++) {
		const struct margin_mode_limit *mode = &limits->modes[i];
		print_limit(mode->n, "no", &mode->no_wall, limits->beta_n);
		if (limits->has_wall) {
			print_limit(mode->n, "yes", &mode->limit, limits->beta_n);
		}
	}
}

/* `why` is NULL for a snapshot that was loaded. */
static int limit_one(struct margin_limit_finder *finder, const struct loaded *loaded,
		     const char *why, bool json)
{
	struct margin_limits limits = margin_limits_blank();
	if (why) {
		limits.reason = MARGIN_REASON_BAD_INPUT;
		text_fail(limits.detail, "%s", why);
	} else {
		margin_limit_find(finder, &loaded->message.equilibrium, NULL, &limits);
	}
	(json ? print_json : print_table)(loaded->path, &limits);
	fflush(stdout);
	const struct margin_verdict as_verdict = {
		.verdict = limits.reason ? MARGIN_UNKNOWN : MARGIN_STABLE, .reason = limits.reason};
	return command_exit_for(EXIT_STABLE, &as_verdict);
}

int command_limit(struct invocation *invocation)
{
	struct request request = {0};
	parse(invocation, &request);
	char why[MARGIN_DETAIL_SIZE];
	struct margin_options options;
	if (!settings_load_solver(&request.settings, &options, why)) {
		return command_fail("%s", why);
	}
	struct margin_limit_finder *finder = margin_limit_finder_create(&options, why);
	settings_release_solver(&options);
	if (!finder) {
		return command_fail("%s", why);
	}
	int worst = -1;
	struct loader *loader = command_need(loader_open(request.paths, request.count));
	struct loaded loaded;
	enum loader_step step;
	while ((step = command_next_equilibrium(loader, &loaded, why)) != LOADER_END) {
		int status = limit_one(finder, &loaded, step == LOADER_SNAPSHOT ? NULL : why,
				       invocation->json);
		worst = status > worst ? status : worst;
		free(loaded.storage);
	}
	loader_close(loader);
	margin_limit_finder_destroy(finder);
	return worst >= 0 ? worst : command_fail("found no equilibrium");
}
