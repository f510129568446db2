/* Where the sockets and the log are when nobody says. */
#ifndef PROTOCOL_STORE_DIRECTORIES_H
#define PROTOCOL_STORE_DIRECTORIES_H

#include <stddef.h>

enum directory { DIRECTORY_RUNTIME, DIRECTORY_STATE };

/* The daemon's: /run/margind and /var/lib/margind for root, and the XDG directories for others. */
void directory_own(enum directory which, char *path, size_t size);

/* A client's: those of this user's own daemon if it is running, else the system service's if they
 * exist, else this user's own. */
void directory_find(enum directory which, char *path, size_t size);

#endif
