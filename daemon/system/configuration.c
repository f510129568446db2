#include "daemon/system/configuration.h"

#include "protocol/codec/text.h"
#include "protocol/store/directories.h"

#include <math.h>
#include <stdlib.h>

const char *const socket_roles[WIRE_SOCKET_COUNT] = {"submit", "subscribe", "control"};

static error_t on_option(int key, char *value, struct argp_state *state)
{
	(void)value;
	if (key == 'V') {
		puts("margind " MARGIND_VERSION);
		exit(EXIT_SUCCESS);
	}
	if (key != ARGP_KEY_INIT) {
		return ARGP_ERR_UNKNOWN;
	}
	state->child_inputs[0] = state->child_inputs[1] = state->input;
	return 0;
}

static bool read_options(struct settings *settings, struct command_line command_line,
			 char why[MARGIN_DETAIL_SIZE])
{
	static const struct argp_option options[] = {
		{.name = "version", .key = 'V', .doc = "Print the version", .group = -1}, {0}};
	const struct argp_child children[] = {{.argp = settings_daemon_argp(), .group = 1},
					      {.argp = settings_solver_argp(), .group = 2},
					      {0}};
	const struct argp argp = {
		.options = options,
		.parser = on_option,
		.children = children,
		.doc = "Takes tokamak equilibria or raw magnetics over ZeroMQ, and publishes and "
		       "logs "
		       "an ideal-MHD stability verdict on each within a deadline. Runs in the "
		       "foreground, as any user.\v"
		       "Each option is also a key of the configuration file, which SIGHUP or "
		       "`marginctl reload` reads again. `marginctl submit FILE` sends a snapshot.",
	};
	error_t error = argp_parse(&argp, command_line.count, command_line.words, ARGP_IN_ORDER,
				   NULL, settings);
	return !error || text_fail(why, "cannot read the command line");
}

static bool complete(struct settings *settings, char why[MARGIN_DETAIL_SIZE])
{
	if (!*settings->runtime_dir) {
		directory_own(DIRECTORY_RUNTIME, settings->runtime_dir,
			      sizeof settings->runtime_dir);
	}
	if (!*settings->state_dir) {
		directory_own(DIRECTORY_STATE, settings->state_dir, sizeof settings->state_dir);
	}
	if (settings->stale_ms == 0) {
		settings->stale_ms = fmax(4 * settings->deadline_ms, 1000);
	}
	if (settings->stale_ms <= settings->deadline_ms) {
		return text_fail(
			why,
			"stale-ms (%g) must be more than deadline-ms (%g), or a verdict could "
			"expire before it is published",
			settings->stale_ms, settings->deadline_ms);
	}
	const struct alarm_settings *alarm = &settings->alarm;
	if (alarm->alarm_margin > alarm->warning_margin) {
		return text_fail(why, "alarm-margin (%g) must not be above warning-margin (%g)",
				 alarm->alarm_margin, alarm->warning_margin);
	}
	if (alarm->alarm_vertical_margin > alarm->warning_vertical_margin) {
		return text_fail(
			why,
			"alarm-vertical-margin (%g) must not be above warning-vertical-margin (%g)",
			alarm->alarm_vertical_margin, alarm->warning_vertical_margin);
	}
	return alarm->alarm_time_s <= alarm->warning_time_s ||
	       text_fail(why, "alarm-time-s (%g) must not be above warning-time-s (%g)",
			 alarm->alarm_time_s, alarm->warning_time_s);
}

static bool read_socket_keys(struct configuration *configuration, enum wire_socket socket,
			     char why[MARGIN_DETAIL_SIZE])
{
	const struct settings *settings = &configuration->settings;
	const char *role = socket_roles[socket], *address = settings->tcp[socket];
	const char *list = settings->client_keys[socket];
	if (*list && !*settings->secret_key) {
		return text_fail(why, "%s-keys needs secret-key; `marginctl keygen` makes one",
				 role);
	}
	bool needs_keys =
		*settings->secret_key || settings_address_reach(address) != ADDRESS_LOOPBACK;
	if (*address && needs_keys && !*list) {
		return text_fail(why,
				 "%s-tcp = %s needs CURVE: give secret-key and %s-keys, which "
				 "`marginctl keygen` makes",
				 role, address, role);
	}
	return !*list || keys_read_list(list, &configuration->client_keys[socket], why) ||
	       text_fail(why, "%s-keys: %s", role, why);
}

static bool read_keys(struct configuration *configuration, char why[MARGIN_DETAIL_SIZE])
{
	for (int socket = 0; socket < WIRE_SOCKET_COUNT; socket++) {
		configuration->client_keys[socket].count = 0;
		if (!read_socket_keys(configuration, socket, why)) {
			return false;
		}
	}
	const char *path = configuration->settings.secret_key;
	return !*path || keys_read_secret(path, &configuration->own_key, why) ||
	       text_fail(why, "secret-key: %s", why);
}

bool configuration_load(struct configuration *configuration, struct command_line command_line,
			char why[MARGIN_DETAIL_SIZE])
{
	/* The options are read twice: to find the file, and then to override it. */
	struct settings *settings = &configuration->settings;
	settings_default(settings);
	return read_options(settings, command_line, why) &&
	       (!*settings->config || settings_read_file(settings, settings->config, why)) &&
	       read_options(settings, command_line, why) && complete(settings, why) &&
	       read_keys(configuration, why);
}
