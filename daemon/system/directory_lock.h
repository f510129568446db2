/* Makes a directory this daemon's own, so that a second one cannot take its sockets or its log. */
#ifndef DAEMON_SYSTEM_DIRECTORY_LOCK_H
#define DAEMON_SYSTEM_DIRECTORY_LOCK_H

#include "solver/verdict.h"

#include <sys/stat.h>

/* All zero: not taken. */
struct directory_lock {
	struct stat file, directory;
	bool used_before; /* another daemon has run there */
};

/* Creates the directory and its parents, for the owner only, and locks a file in it until the
 * process ends, however it ends. `purpose` is "runtime" or "state". Taking it again mends a
 * directory that has been removed, which gets back its group and mode. */
bool directory_lock_take(struct directory_lock *lock, const char *directory, const char *purpose,
			 char why[MARGIN_DETAIL_SIZE]);

/* The path still names the file that stat() once described so. */
bool path_is_still(const char *path, const struct stat *then);

#endif
