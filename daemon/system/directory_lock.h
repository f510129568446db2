/* Makes a directory this daemon's own, so that a second one cannot take its sockets or its log. */
#ifndef DAEMON_SYSTEM_DIRECTORY_LOCK_H
#define DAEMON_SYSTEM_DIRECTORY_LOCK_H

#include "solver/verdict.h"

/* Creates the directory and its parents, for the owner only, and locks a file in it until the
 * process ends, however it ends. `purpose` is "runtime" or "state". */
bool directory_lock_take(const char *directory, const char *purpose, char why[MARGIN_DETAIL_SIZE]);

#endif
