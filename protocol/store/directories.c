#include "protocol/store/directories.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const system_directories[] = {"/run/margind", "/var/lib/margind"};

static const char *absolute_from(const char *variable)
{
	const char *value = getenv(variable);
	return value && value[0] == '/' ? value : NULL;
}

void directory_own(enum directory which, char *path, size_t size)
{
	const char *base =
		absolute_from(which == DIRECTORY_STATE ? "XDG_STATE_HOME" : "XDG_RUNTIME_DIR");
	const char *home = absolute_from("HOME");
	if (geteuid() == 0 || (!base && !home)) {
		snprintf(path, size, "%s", system_directories[which]);
	} else if (base) {
		snprintf(path, size, "%s/margind", base);
	} else {
		snprintf(path, size, "%s/.local/state/margind%s", home,
			 which == DIRECTORY_RUNTIME ? "/run" : "");
	}
}

void directory_find(enum directory which, char *path, size_t size)
{
	char socket[PATH_MAX];
	struct stat facts;
	directory_own(DIRECTORY_RUNTIME, path, size);
	snprintf(socket, sizeof socket, "%s/control.sock", path);
	bool own_is_running = stat(socket, &facts) == 0;
	if (!own_is_running && stat(system_directories[which], &facts) == 0) {
		snprintf(path, size, "%s", system_directories[which]);
	} else {
		directory_own(which, path, size);
	}
}
