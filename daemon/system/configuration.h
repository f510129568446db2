/* The settings in force, from the file and the command line, with the keys that they name. */
#ifndef DAEMON_SYSTEM_CONFIGURATION_H
#define DAEMON_SYSTEM_CONFIGURATION_H

#include "protocol/files/keys.h"
#include "protocol/settings/settings.h"

struct configuration {
	struct settings settings; /* with the directories and stale_ms worked out */
	struct key_pair own_key;
	struct key_list client_keys[WIRE_SOCKET_COUNT];
};

struct command_line {
	int count;
	char **words;
};

/* Exits on --help, --version or a bad option, and so only on the first call. Otherwise a failure
 * says why, with the file, line and key where it has them. */
bool configuration_load(struct configuration *configuration, struct command_line command_line,
			char why[MARGIN_DETAIL_SIZE]);

/* As in the settings' names: "submit" and so on. */
extern const char *const socket_roles[WIRE_SOCKET_COUNT];

#endif
