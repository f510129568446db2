/* marginctl tune: measures this computer for the timing model. */
#include "client/marginctl/command.h"
#include "protocol/codec/json.h"
#include "protocol/files/host_file.h"
#include "protocol/settings/settings.h"

#include <limits.h>
#include <unistd.h>

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	(void)value;
	if (key != ARGP_KEY_INIT) {
		return ARGP_ERR_UNKNOWN;
	}
	state->child_inputs[0] = state->input;
	return 0;
}

static void print_host(const struct margin_host *host, const char *path)
{
	printf("BLOCK_SIZE ");
	for (int i = 0; i < MARGIN_HOST_SIZES; i++) {
		printf(" %5d", MARGIN_HOST_BLOCK_SIZES[i]);
	}
	printf("\nGFLOP/S    ");
	for (int i = 0; i < MARGIN_HOST_SIZES; i++) {
		printf(" %5.0f", host->gflops[i]);
	}
	printf("\n\nOne core reads %.0f GB/s from cache and %.0f GB/s from memory; all %d read "
	       "%.0f "
	       "GB/s.\nHanding work to the threads takes %.2f us.\nSaved in %s, which margind "
	       "reads "
	       "when it starts or reloads its solver.\n",
	       host->cache_gb_s, host->core_gb_s, host->cores, host->memory_gb_s, host->handover_us,
	       path);
}

static bool open_host_file(const struct invocation *invocation, struct output_file *file)
{
	char directory[PATH_MAX], path[PATH_MAX + sizeof HOST_FILE_NAME + 1];
	command_state_dir(invocation, directory, sizeof directory);
	snprintf(path, sizeof path, "%s/%s", directory, HOST_FILE_NAME);
	bool opened = command_output_open(invocation, file, path, HOST_FILE_MARK);
	if (!opened && access(directory, F_OK) != 0) {
		command_fail("start margind once, or give its --state-dir");
	}
	return opened;
}

static int save(const struct invocation *invocation, struct output_file *file,
		const struct margin_host *host)
{
	json_t *object = host_to_json(host);
	json_dumpf(object, file->stream, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
	if (!command_output_commit(file)) {
		json_decref(object);
		return EXIT_REFUSED;
	}
	if (invocation->json) {
		json_print_line(stdout, json_incref(object));
	} else {
		print_host(host, file->path);
	}
	json_decref(object);
	return EXIT_STABLE;
}

int command_tune(struct invocation *invocation)
{
	const struct argp_child children[] = {{settings_solver_argp(), 0, NULL, 0}, {0}};
	const struct argp argp = {
		.parser = parse_option,
		.doc = "Measure this computer for the timing model, and save the result in the "
		       "state "
		       "directory.\vIt takes a few seconds; keep the computer quiet meanwhile. "
		       "Without "
		       "it, margind and 'marginctl plan' measure briefly each time that they "
		       "start.",
		.children = children,
	};
	struct settings settings;
	settings_default(&settings);
	command_parse(invocation, &argp, &settings);
	struct output_file file;
	if (!open_host_file(invocation, &file)) {
		return EXIT_REFUSED;
	}

	char why[MARGIN_DETAIL_SIZE];
	struct margin_solver *solver = command_create_node_solver(settings, why);
	bool measured = solver && margin_solver_calibrate(solver, NULL, true, why);
	struct margin_host host = measured ? margin_solver_host(solver) : (struct margin_host){0};
	margin_solver_destroy(solver);
	int status = measured ? save(invocation, &file, &host) : command_fail("%s", why);
	command_output_discard(&file);
	return status;
}
